package layout

import (
	"strings"
	"unicode/utf8"

	"winnow/internal/source/convert/pdf/drawn"
)

// The marks that stand in the text for what is no text.
const (
	checked     = "[x]"
	unchecked   = "[ ]"
	pictureMark = "[Picture]"
)

// markSize is the size in points at which marks and typed values are taken to be printed.
const markSize = 10

// markOrder is the Order of a glyph that is a mark.
const markOrder = -1

func isMark(g *drawn.Glyph) bool { return g.Order == markOrder }

// markGlyph fills a rectangle of the page, for a reader of text at an angle.
func markGlyph(text string, r rect, angle float32) drawn.Glyph {
	toPage := turnOf(angle)
	upright := toPage.back().bounds(r)
	origin := toPage.apply(point{upright.Left, centre(upright).y + midline*markSize})
	return drawn.Glyph{Text: text, X: origin.x, Y: origin.y, Advance: width(upright), Size: markSize, Angle: angle, Order: markOrder}
}

// pictureGlyph stands at a picture's top edge.
func pictureGlyph(r rect, angle float32) drawn.Glyph {
	upright := turnOf(angle).back().bounds(r)
	upright.Bottom = upright.Top + markSize
	return markGlyph(pictureMark, turnOf(angle).bounds(upright), angle)
}

// typedGlyphs sets the values that the file leaves to the viewer to draw, each within its field.
func typedGlyphs(fields []drawn.Field) (glyphs []drawn.Glyph) {
	const advance, leading = 0.5, 1.2 // ems
	for _, field := range fields {
		if field.Kind != drawn.TextField {
			continue
		}
		lines := strings.Split(field.Text, "\n")
		size := max(min(markSize, height(field.Rect)/(leading*float32(len(lines)))), smallestPrint)
		g := drawn.Glyph{X: field.Left, Y: field.Top + size, Size: size}
		if len(lines) == 1 && height(field.Rect) < 3*markSize {
			g.Y = centre(field.Rect).y + midline*size
		}
		for _, text := range lines {
			// One glyph for the whole line keeps the order of right-to-left text.
			g.Text = strings.Join(strings.Fields(plainForm(text)), " ")
			g.Advance = min(advance*size*float32(utf8.RuneCountInString(g.Text)), width(field.Rect))
			if g.Text != "" {
				glyphs = append(glyphs, g)
			}
			g.Y += leading * size
		}
	}
	return glyphs
}
