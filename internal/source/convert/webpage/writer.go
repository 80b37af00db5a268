package webpage

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/atom"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/webpage/style"
)

// A writer sets boxes as text.
type writer struct {
	draft.Flow
	files Files

	last       *box // the last piece of text, unless white space follows it
	atEdge     bool // whether a box of its own has started or ended since
	unwritten  int  // how much of the page's text is still to come
	inBareCell bool // whether this cell of a row has no text
	list       list
}

// A list is the state of the innermost one.
type list struct{ next, step, depth int }

func (w *writer) children(b *box) {
	for _, child := range b.children {
		if w.Err() != nil {
			return
		}
		w.box(child)
	}
}

func (w *writer) box(b *box) {
	if b.node == nil {
		w.text(b)
		return
	}
	w.edge(b, b.SpaceBefore)
	w.Style = b.Marks
	switch {
	case b.is(atom.Img, atom.Iframe, atom.Embed, atom.Object, atom.Canvas, atom.Svg):
		w.embedded(b)
	case b.is(atom.Input, atom.Select):
		w.control(b)
	case b.is(atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6) && !w.InRow():
		w.prefixed(b, strings.Repeat("#", int(b.node.Data[1]-'0'))+" ")
	case b.is(atom.Ol, atom.Ul, atom.Menu):
		w.items(b)
	case b.Display == style.ListItem:
		w.item(b)
	case b.is(atom.Rt):
		w.enclosed("(", b, ")")
	case b.node.Namespace == "math":
		w.formula(b)
	case b.isTable():
		w.table(b)
	case b.isGrid():
		w.grid(b)
	default:
		w.children(b)
	}
	w.edge(b, b.SpaceAfter)
}

// edge asks for the gap at the start or the end of a box.
func (w *writer) edge(b *box, isSpaced bool) {
	switch {
	case b.Display >= style.Block && b.is(atom.P, atom.Title, atom.Blockquote, atom.Hr, atom.Dl, atom.Figure, atom.Section, atom.Article,
		atom.Pre, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6):
		w.Separate(draft.ParagraphGap)
	case b.Display >= style.Block, b.is(atom.Br):
		w.Separate(draft.LineGap)
	case b.Display == style.Boxed, isSpaced:
		w.atEdge = true
	}
}

func (w *writer) text(b *box) {
	if b.text == "" {
		return
	}
	if w.last != nil && standApart(w.last, b, w.atEdge) {
		w.Separate(draft.WordGap)
	}
	if w.Style = b.Marks; b.Preformatted {
		w.Verbatim(b.text)
	} else {
		w.Words(b.text)
	}
	w.last, w.atEdge, w.unwritten = b, false, w.unwritten-b.length
}

// standApart reports whether two pieces of text with no space between them are seen as two.
func standApart(a, b *box, atEdge bool) bool {
	last, _ := utf8.DecodeLastRuneInString(a.text)
	first, _ := utf8.DecodeRuneInString(b.text)
	switch {
	case a.Preformatted && (unicode.IsSpace(last) || unicode.IsSpace(first)),
		b.Marks&^a.Marks&(draft.Raised|draft.Lowered) != 0,           // it has its own mark
		first == '.' || first == ',', a.text == "." || a.text == ",": // parts of one amount
		return false
	case unicode.IsDigit(last) && unicode.IsDigit(first):
		return atEdge || a.FontSize != b.FontSize || b.isFraction && !a.isFraction
	default:
		return atEdge
	}
}

func (w *writer) prefixed(b *box, prefix string) {
	outer := w.Prefix
	w.Prefix += prefix
	if w.children(b); w.Prefix != "" { // it held no text
		w.Prefix = outer
	}
}

func (w *writer) enclosed(before string, b *box, after string) {
	w.Words(before)
	w.children(b)
	w.Words(after)
}

func (w *writer) items(b *box) {
	outer := w.list
	w.list = list{next: 1, step: 1, depth: outer.depth + 1}
	if hasAttribute(b.node, "reversed") {
		w.list.next, w.list.step = 0, -1
		for _, child := range b.children {
			if child.Display == style.ListItem {
				w.list.next++
			}
		}
	}
	w.list.numberFrom(b.attribute("start"))
	w.children(b)
	w.list = outer
}

func (l *list) numberFrom(attribute string) {
	if number, err := strconv.Atoi(strings.TrimSpace(attribute)); err == nil {
		l.next = number
	}
}

func (w *writer) item(b *box) {
	const deepestIndent = 8
	w.list.numberFrom(b.attribute("value"))
	marker := b.Marker(w.list.next)
	w.list.next += w.list.step
	if w.InRow() && marker == "- " {
		marker = "• " // a dash in the middle of a line could pass for a minus sign
	} else if !w.InRow() && w.Prefix == "" && marker != "" {
		marker = strings.Repeat("  ", min(max(w.list.depth-1, 0), deepestIndent)) + marker
	}
	w.prefixed(b, marker)
}
