package word

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/ooxml"
	"winnow/internal/source/convert/ooxml/drawing"
	"winnow/internal/source/convert/symbol"
)

// inline collects the content of a paragraph, or of something in one, such as a link.
func (s story) inline(p *paragraph, parent *ooxml.Node) {
	for _, n := range parent.Children() {
		if s.Err() != nil {
			return
		}
		switch n.Name() {
		case "pPr", "del", "moveFrom":
		case "r":
			s.run(p, n)
		case "sdt":
			s.control(p, n)
		case "fldSimple":
			s.beginField(p, n).code.WriteString(n.Attr("instr"))
			s.separateField()
			s.inline(p, n)
			s.endField(p)
		case "oMath":
			if parent.Name() == "oMathPara" {
				p.add(s.newLine)
			}
			p.add(func() { s.Equation(ooxml.Equation(n)) })
		default:
			s.inline(p, n)
		}
	}
}

func (s story) newLine() { s.Separate(draft.LineGap) }

func (s story) run(p *paragraph, run *ooxml.Node) {
	format := s.runFormat(run.Child("rPr"), p.style)
	format.isPrompt = s.placeholders[run] && format.looksLikePrompt()
	isHidden := format.toggle("vanish")
	for _, n := range run.Children() {
		switch {
		case n.Name() == "fldChar":
			s.fieldCharacter(p, n, isHidden)
		case s.inFieldCode(p):
			s.addFieldCode(n.Text())
		case !isHidden:
			s.runContent(p, n, format)
		}
	}
}

func (s story) runContent(p *paragraph, n *ooxml.Node, format runFormat) {
	switch n.Name() {
	case "t":
		text, isBound := s.bound[n]
		if !isBound {
			text = n.Text()
		}
		p.addRun(format.draw(text), format)
	case "sym":
		code, _ := strconv.ParseUint(n.Attr("char"), 16, 16)
		p.addRun(inserted(n.Attr("font"), rune(code)), format)
	case "noBreakHyphen":
		p.addRun("-", format)
	case "tab", "ptab":
		p.addText(tab)
	case "br", "cr":
		p.add(s.newLine)
	case "footnoteReference", "endnoteReference":
		p.addText(s.notes[n.Name()].refer(n))
	case "ruby":
		s.ruby(p, n)
	case "drawing":
		s.drawing(p, n)
	case "pict", "object":
		s.legacyDrawing(p, n)
	}
}

func (p *paragraph) addRun(text string, format runFormat) {
	if !format.isLegible(p.ground) {
		p.addText(" ") // it still takes up room
		return
	}
	next := piece{text: text, shift: halfPoints(format.get("position"), 0), size: format.size(), isPrompt: format.isPrompt}
	if format.toggle("strike") || format.get("dstrike").On() {
		next.style = draft.Struck
	}
	switch format.get("vertAlign").Val() {
	case "superscript":
		next.style |= draft.Raised
	case "subscript":
		next.style |= draft.Lowered
	}
	p.pieces = append(p.pieces, next)
}

// draw returns the characters that a run's font and capitals make of its text.
func (f runFormat) draw(text string) string {
	font := f.font("ascii")
	if strings.ContainsFunc(text, symbol.IsCode) {
		font = cmp.Or(f.font("hAnsi"), font)
	}
	if drawn := symbol.Drawn(font, text); drawn != text || !f.toggle("caps") {
		return drawn
	}
	return drawing.Capitals(text)
}

// inserted returns the character that was inserted from a font by its code.
func inserted(font string, code rune) string {
	if code < ' ' {
		return string(symbol.Unknown)
	}
	return symbol.Drawn(font, string(code))
}

// ruby puts a reading in brackets after its word, which may be several annotated characters in a row.
func (s story) ruby(p *paragraph, n *ooxml.Node) {
	var reading strings.Builder
	if last := len(p.pieces) - 1; last >= 0 && p.readingEnd == last+1 {
		reading.WriteString(strings.Trim(p.pieces[last].text, "()"))
		p.pieces = slices.Delete(p.pieces, last, last+1)
	}
	s.inline(p, n.Child("rubyBase"))
	for t := range n.Child("rt").All("t") {
		reading.WriteString(t.Text())
	}
	const longestWord = 100 // in bytes
	if reading.Len() > 0 {
		p.addText("(" + reading.String() + ")")
	}
	if p.readingEnd = 0; reading.Len() > 0 && reading.Len() < longestWord {
		p.readingEnd = len(p.pieces)
	}
}
