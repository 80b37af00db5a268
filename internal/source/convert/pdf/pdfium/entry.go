package pdfium

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"winnow/internal/source/convert/pdf/drawn"
)

// An entry is a field. If its appearance is merged, the field is needed only where that fails to show it.
type entry struct {
	drawn.Field
	isMerged bool
}

// addTo lists the fields that the page's glyphs do not show. The merged appearances begin at an Order.
func (a annotations) addTo(ctx context.Context, page *drawn.Page, firstMerged int32) {
	first, _ := slices.BinarySearchFunc(page.Glyphs, firstMerged, func(g drawn.Glyph, order int32) int { return int(g.Order - order) })
	for _, e := range a.entries {
		if e.isMerged && ctx.Err() == nil {
			var own []drawn.Glyph
			for _, g := range page.Glyphs[first:] {
				if e.holds(g) {
					own = append(own, g)
				}
			}
			if e.isShownBy(textOf(own)) {
				continue
			}
			page.Glyphs = page.Glyphs[:first+len(slices.DeleteFunc(page.Glyphs[first:], e.holds))]
		}
		page.Fields = append(page.Fields, e.Field)
	}
}

func (e entry) holds(g drawn.Glyph) bool {
	if reach := g.Advance + g.Size; g.Y < e.Top-reach || g.Y > e.Bottom+reach {
		return false // most are far away
	}
	direction := directionOf(g.Angle)
	middle := point{g.X, g.Y}.plus(direction.times(g.Advance / 2)).plus(direction.clockwise().times(-g.Size / 4))
	return meet(between(middle, middle), e.Rect)
}

// isShownBy reports whether the text of an appearance will do. It may differ from the
// value, as a formatted date does, but not be the first lines of one that has to be scrolled.
func (e entry) isShownBy(text string) bool {
	value := withoutBlanks(e.Text)
	_, notNumber := strconv.ParseFloat(value, 64)
	isCut := notNumber != nil && len(text) < len(value) && strings.HasPrefix(value, text)
	return text != "" && !strings.Contains(text, unknown) && !isCut
}

// textOf leaves out spaces, which a file need not draw.
func textOf(glyphs []drawn.Glyph) string {
	var text strings.Builder
	for _, g := range glyphs {
		text.WriteString(g.Text)
	}
	return withoutBlanks(text.String())
}
