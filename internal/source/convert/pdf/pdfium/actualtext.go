package pdfium

import (
	"slices"
	"strings"
	"unicode"

	"winnow/internal/source/convert/pdf/drawn"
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

// apply makes one glyph of those of the objects, unless they already say the same.
func (r replacement) apply(objects [][]drawn.Glyph) {
	glyphs := slices.Concat(objects...)
	text := strings.Join(strings.FieldsFunc(r.text, isBlank), " ")
	if len(glyphs) == 0 || text == "" || strings.Contains(text, unknown) || withoutBlanks(text) == textOf(glyphs) {
		return
	}
	whole := glyphs[0]
	direction := directionOf(whole.Angle)
	var from, to float32
	for _, g := range glyphs {
		if offset := (point{g.X - whole.X, g.Y - whole.Y}); abs(offset.dot(direction.clockwise())) < whole.Size {
			from, to = min(from, offset.dot(direction)), max(to, offset.dot(direction)+g.Advance)
		}
	}
	whole.Text, whole.X, whole.Y, whole.Advance = text, whole.X+from*direction.x, whole.Y+from*direction.y, to-from
	clear(objects)
	objects[0] = []drawn.Glyph{whole}
}

func isBlank(r rune) bool {
	return unicode.IsSpace(r) || unicode.IsControl(r) || r == '\u00AD' || r == '\uFEFF'
}

func withoutBlanks(text string) string { return strings.Join(strings.FieldsFunc(text, isBlank), "") }

// textOf leaves out spaces, which a file need not draw.
func textOf(glyphs []drawn.Glyph) string {
	var text strings.Builder
	for _, g := range glyphs {
		text.WriteString(g.Text)
	}
	return withoutBlanks(text.String())
}
