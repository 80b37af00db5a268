package pdfium

import (
	"slices"
	"strings"
	"unicode"
)

// applyActualText takes the text that a file gives for glyphs that do not spell it, such as the syllables of Indian scripts.
func (p *page) applyActualText(runs []run) {
	for len(runs) > 0 {
		mark, n := runs[0].actualText, 1
		for mark != 0 && n < len(runs) && runs[n].actualText == mark {
			n++
		}
		if mark != 0 {
			replace(runs[:n], strings.Join(strings.FieldsFunc(p.parameter(mark, "ActualText"), isBlank), " "))
		}
		runs = runs[n:]
	}
}

// replace makes one glyph of those of the runs, unless they say the same, or are legible and fill several lines.
func replace(runs []run, text string) {
	first := slices.IndexFunc(runs, func(r run) bool { return len(r.glyphs) > 0 })
	if first < 0 || text == "" || strings.Contains(text, unknown) {
		return
	}
	lead := &runs[first]
	var spelt strings.Builder
	var from, to float32
	isOneLine := true
	for _, r := range runs {
		for _, g := range r.glyphs {
			spelt.WriteString(r.font.textOf(g.character))
			if offset := r.originOf(g).minus(lead.origin); abs(offset.dot(lead.direction.clockwise())) < lead.size*lead.font.scale() {
				from, to = min(from, offset.dot(lead.direction)), max(to, offset.dot(lead.direction)+r.advanceOf(g))
			} else {
				isOneLine = false
			}
		}
	}
	if a, b := withoutBlanks(text), withoutBlanks(spelt.String()); a == b || isMirrored(a, b) || !isOneLine && !strings.Contains(b, unknown) {
		return
	}
	for i := range runs {
		runs[i].glyphs = nil
	}
	lead.glyphs = []glyph{{&character{text: text, width: (to - from) / lead.width}, from}}
}

func isBlank(r rune) bool {
	return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\u00AD' || r == '\uFEFF'
}

func withoutBlanks(text string) string { return strings.Join(strings.FieldsFunc(text, isBlank), "") }
