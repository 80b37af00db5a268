package pdfium

import (
	"slices"
	"strings"
	"unicode"
)

// A replacement is the text that a file gives for the glyphs of some objects: their ActualText.
type replacement struct {
	text     string
	from, to int
}

// takeActualText removes the replacements from the page, since PDFium would apply them and lose their places.
func (p *page) takeActualText(runs []run) (replacements []replacement) {
	mark := 0
	for i, r := range runs {
		switch {
		case r.object == nil || r.actualText == 0:
		case r.actualText == mark:
			replacements[len(replacements)-1].to = i + 1
		default:
			mark = r.actualText
			replacements = append(replacements, replacement{p.parameter(mark, "ActualText"), i, i + 1})
		}
	}
	for _, r := range runs {
		if r.object != nil && r.actualText != 0 {
			for p.call("FPDFPageObj_CountMarks", r.handle) > 0 {
				p.call("FPDFPageObj_RemoveMark", r.handle, p.call("FPDFPageObj_GetMark", r.handle, 0))
			}
		}
	}
	return replacements
}

// apply makes one glyph of those of the runs, unless they say the same, or are legible and fill several lines.
func (r replacement) apply(runs []run) {
	first := slices.IndexFunc(runs, func(r run) bool { return len(r.glyphs) > 0 })
	text := strings.Join(strings.FieldsFunc(r.text, isBlank), " ")
	if first < 0 || text == "" || strings.Contains(text, unknown) {
		return
	}
	lead := &runs[first]
	origin, size := lead.glyphs[0].origin, lead.size*lead.font.scale()
	var said strings.Builder
	var from, to float32
	isOneLine := true
	for _, run := range runs {
		for _, g := range run.glyphs {
			said.WriteString(run.font.textOf(g))
			if offset := g.origin.minus(origin); abs(offset.dot(lead.direction.clockwise())) < size {
				from, to = min(from, offset.dot(lead.direction)), max(to, offset.dot(lead.direction)+g.advance)
			} else {
				isOneLine = false
			}
		}
	}
	if a, b := withoutBlanks(text), withoutBlanks(said.String()); a == b || isMirrored(a, b) || !isOneLine && !strings.Contains(said.String(), unknown) {
		return
	}
	for i := range runs {
		runs[i].glyphs = nil
	}
	lead.glyphs = []glyph{{text: text, origin: origin.plus(lead.direction.times(from)), advance: to - from}}
}

func isBlank(r rune) bool {
	return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\u00AD' || r == '\uFEFF'
}

func withoutBlanks(text string) string { return strings.Join(strings.FieldsFunc(text, isBlank), "") }
