package word

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/ooxml"
	"winnow/internal/source/convert/ooxml/drawing"
)

// A paragraph is what is seen of one or more p elements, collected before it is written.
type paragraph struct {
	properties *ooxml.Node
	style      chain
	ground     colour
	pieces     []piece
	floats     []float
	// isShown says that it has a visible mark, and so counts in a list even if it is empty.
	isShown bool
	// readingEnd is the number of pieces up to and including the last ruby text.
	readingEnd int
}

// A piece is text, or else something that writes itself.
type piece struct {
	text  string
	style draft.Style
	// shift is how far it is raised, and size that of its letters, in half-points.
	shift, size float64
	isPrompt    bool
	write       func()
}

const tab = "\t"

func (p *paragraph) addText(text string) { p.pieces = append(p.pieces, piece{text: text}) }
func (p *paragraph) add(write func())    { p.pieces = append(p.pieces, piece{write: write}) }

func (p piece) hasText() bool { return strings.TrimSpace(p.text) != "" }

func (p *paragraph) isEmpty() bool {
	return !slices.ContainsFunc(p.pieces, func(p piece) bool { return p.hasText() || p.write != nil })
}

// collect adds a p element, and reports whether the next one continues it
// because its mark is deleted or hidden, or because it is a drop cap.
func (s story) collect(p *paragraph, n *ooxml.Node) (isContinued bool) {
	properties := n.Child("pPr")
	style := s.styles.chain("paragraph", properties.Val("pStyle"))
	own := paragraph{properties: properties, style: style, ground: s.ground.under(cmp.Or(properties.Child("shd"), style.get("pPr", "shd")))}
	s.inline(&own, n)
	if len(p.pieces) == 0 {
		p.properties, p.style = properties, style
	}
	p.pieces, p.floats = append(p.pieces, own.pieces...), append(p.floats, own.floats...)
	mark := properties.Child("rPr")
	p.isShown = !isDeleted(mark) && !s.runFormat(mark, style).toggle("vanish")
	dropCap := properties.Child("framePr").Attr("dropCap")
	return !p.isShown || dropCap == "drop" || dropCap == "margin"
}

func (s story) writeParagraph(p *paragraph) {
	isEmpty := p.isEmpty()
	if !isEmpty || p.isShown && p.properties.Child("sectPr") == nil {
		s.Separate(draft.LineGap)
		if level := headingLevel(p.properties, p.style); level > 0 && !isEmpty && !s.InRow() {
			s.Separate(draft.ParagraphGap)
			s.Prefix += strings.Repeat("#", level) + " "
		}
		if item := s.numbering.next(p.properties, p.style); !isEmpty || item.mark != "-" {
			s.listMark(p, item)
		}
		s.writePieces(markPrompts(p.pieces))
		if strings.HasSuffix(s.Prefix, "# ") { // the heading held only a logo
			s.Prefix = ""
		}
		s.Separate(draft.LineGap)
	}
	s.writeFloats(p.floats)
}

func (s story) listMark(p *paragraph, item item) {
	if s.runFormat(p.properties.Child("rPr"), p.style).toggle("caps") && !item.isBullet {
		item.mark = drawing.Capitals(item.mark)
	}
	s.Item(item.level, item.mark)
}

func (s story) writePieces(pieces []piece) {
	baseline, tabs, waitingTabs := baselineOf(pieces), 0, 0
	for _, p := range pieces {
		if p.text == tab {
			tabs++
		}
	}
	// Several tabs set out columns, where two in a row mean an empty one. Those that only indent are left out.
	keepsTabs, hasStarted := tabs > 1 && !s.InRow(), false
	for i, p := range pieces {
		switch {
		case p.write != nil:
			if waitingTabs > 0 {
				s.Separate(draft.WordGap)
			}
			p.write()
			waitingTabs = 0
		case p.text == tab && hasStarted && (keepsTabs || isBetweenDigits(pieces, i)):
			waitingTabs++
		case waitingTabs > 0 && p.hasText():
			s.Verbatim(strings.Repeat(tab, waitingTabs))
			s.Text(strings.TrimLeft(p.text, " "), p.styleOn(baseline))
			waitingTabs = 0
		default:
			s.Text(p.text, p.styleOn(baseline))
			hasStarted = hasStarted || p.hasText()
		}
	}
}

// isBetweenDigits reports whether a space in the place of a piece would make one number of two, as in 5 120.
func isBetweenDigits(pieces []piece, at int) bool {
	if at+1 == len(pieces) {
		return false
	}
	before, _ := utf8.DecodeLastRuneInString(pieces[at-1].text)
	after, _ := utf8.DecodeRuneInString(pieces[at+1].text)
	return unicode.IsDigit(before) && unicode.IsDigit(after)
}

// baselineOf returns the shift of ordinary text. Programs that convert PDFs often shift all of a line.
func baselineOf(pieces []piece) float64 {
	longest := piece{}
	for _, p := range pieces {
		if p.hasText() && p.size > 0 && p.shift == 0 {
			return 0
		} else if p.hasText() && (p.size > longest.size || p.size == longest.size && len(p.text) > len(longest.text)) {
			longest = p
		}
	}
	return longest.shift
}

// styleOn counts text as raised or lowered if it is shifted by more than alignment would need.
func (p piece) styleOn(baseline float64) draft.Style {
	const leastShift, longestScript = 1.0 / 6, 30 // of the letters' size; in bytes
	switch shift := p.shift - baseline; {
	case p.size == 0 || math.Abs(shift) < leastShift*p.size || len(p.text) > longestScript || p.style&^draft.Struck != 0:
		return p.style
	case shift > 0:
		return p.style | draft.Raised
	}
	return p.style | draft.Lowered
}
