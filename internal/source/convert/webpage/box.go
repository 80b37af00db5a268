package webpage

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"winnow/internal/source/convert/webpage/style"
)

// A box is an element or a piece of text that is displayed.
type box struct {
	*style.Style
	node     *html.Node // nil for text
	text     string
	children []*box

	isFraction bool // whether its class says that it is the cents of an amount, which a linked sheet sets apart
	length     int  // of all the text that is seen in it, without the space around each piece
	holdsBlock bool // whether it has more than one line of text
	holdsGrid  bool // whether it is or holds a table with columns
}

func (b *box) is(tags ...atom.Atom) bool {
	return b.node != nil && slices.Contains(tags, b.node.DataAtom)
}

func (b *box) attribute(name string) string {
	if b.node == nil {
		return ""
	}
	return attribute(b.node, name)
}

func (b *box) add(child *box) {
	if child == nil {
		return
	}
	b.children = append(b.children, child)
	b.length += child.length
	b.holdsBlock = b.holdsBlock || child.holdsBlock || child.Display >= style.Block && child.length > 0
	b.holdsGrid = b.holdsGrid || child.holdsGrid
}

func (t builder) textBox(text string, s *style.Style) *box {
	own := *s
	own.Display = style.Inline
	if !s.ShowsText() {
		text = " "
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) { // the replacer copies any text
		text = unseen.Replace(text)
	}
	return &box{Style: t.shared(own), text: text, length: len(strings.Trim(text, " \t\r\n\u00a0"))}
}

var fractionClass = regexp.MustCompile(`(?i)cents|fraction|decimal`)

// unseen removes soft hyphens, and the characters of no width with which e-mails pad their previews.
var unseen = strings.NewReplacer("\u00ad", "", "\u200b", "", "\ufeff", "", "\u034f", "", "\u2060", "", "\u200c\u00a0", " ", "\u200c ", " ")

// boxesOf applies a page's styles to it.
func boxesOf(ctx context.Context, document *html.Node) (*box, error) {
	cascade := style.NewCascade(document)
	for n := range document.Descendants() {
		if n.DataAtom == atom.Script && !strings.Contains(attribute(n, "type"), "json") {
			cascade.HasScripts = true
		}
	}
	for n := range document.Descendants() {
		isInert := n.Parent.DataAtom == atom.Template || n.Parent.DataAtom == atom.Noscript && cascade.HasScripts
		if n.DataAtom == atom.Style && n.FirstChild != nil && !isInert && style.MatchesScreen(attribute(n, "media")) {
			cascade.Add(n.FirstChild.Data)
		}
	}
	root := &box{Style: style.Root(), node: document}
	return root, builder{cascade: cascade, styles: map[style.Style]*style.Style{}}.fill(ctx, root, style.Counters{}, nil, nil)
}

// A builder makes the boxes at some depth.
type builder struct {
	cascade *style.Cascade
	styles  map[style.Style]*style.Style
	depth   int
}

// shared returns the one copy of a style, which saves half the memory of a large page.
func (t builder) shared(s style.Style) *style.Style {
	found := t.styles[s]
	if found == nil {
		found = new(s)
		t.styles[s] = found
	}
	return found
}

// fill adds the boxes of an element's content. before and after are the styles of text that a sheet adds, or nil.
func (t builder) fill(ctx context.Context, b *box, counters style.Counters, before, after *style.Style) error {
	t.depth++
	generate := func(s *style.Style) {
		if s != nil && s.Display != style.None {
			counters = counters.Count(s, t.depth)
			added := &box{Style: s, node: &html.Node{}}
			added.add(t.textBox(s.Content(counters, b.attribute), s))
			b.add(added)
		}
	}
	generate(before)
	isFraction := fractionClass.MatchString(b.attribute("class"))
	for n := range b.node.ChildNodes() {
		if n.Type == html.TextNode {
			text := t.textBox(n.Data, b.Style)
			text.isFraction = isFraction
			b.add(text)
		}
		if n.Type != html.ElementNode {
			continue
		}
		own, before, after, err := t.cascade.Of(n, b.Style)
		if err != nil || ctx.Err() != nil {
			return cmp.Or(err, context.Cause(ctx))
		}
		if own.Display == style.None && !isDrawnByLabel(n) {
			continue
		}
		counters = counters.Count(own, t.depth)
		child := &box{Style: t.shared(*own), node: n}
		if err := t.fill(ctx, child, counters, before, after); err != nil {
			return err
		}
		b.add(t.finish(child))
	}
	generate(after)
	return nil
}

// finish returns nil for a notice to those whose browser runs no scripts. Longer text there stands in for what a script shows.
func (t builder) finish(b *box) *box {
	const longestNotice = 300
	if b.is(atom.Noscript) && t.cascade.HasScripts && b.length <= longestNotice {
		return nil
	}
	if b.Display == style.None {
		b.Display = style.Inline
	}
	b.holdsGrid = b.holdsGrid || b.isTable() && slices.ContainsFunc(b.rows(), func(row *box) bool { return row.filledCells() > 1 })
	return b
}

func hasAttribute(n *html.Node, name string) bool {
	return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
}

func attribute(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}
