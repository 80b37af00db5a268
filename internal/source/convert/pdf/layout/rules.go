package layout

import (
	"cmp"
	"slices"
	"sort"

	"winnow/internal/source/convert/pdf/drawn"
)

// Sizes of a rule, in points.
const (
	thickestRule   = 2.5
	shortestRule   = 3
	thickestStrike = 5 // through a large price
)

// rules are the straight lines of a frame.
type rules struct {
	// level ones are sorted from the top.
	level   []levelRule
	upright *bands[rect]
}

type levelRule struct {
	span
	y     float32
	order int32
	// isFaint says that it is too pale to strike text, and isStrike that the file says it does.
	isFaint, isStrike, isSlash bool
}

func rulesOf(page drawn.Page, f *frame) rules {
	r, fromPage := rules{upright: newBands[rect](f.bounds)}, f.toPage.back()
	for _, s := range page.Shapes {
		if s.Kind != drawn.Line && s.Kind != drawn.Rectangle && s.Segments > 1 {
			continue
		}
		b, ink := fromPage.bounds(s.Rect), max(darkness(s.Fill), darkness(s.Stroke))
		switch {
		case min(width(b), height(b)) <= thickestRule:
			r.add(b, s.Order, ink)
		case s.Kind == drawn.Rectangle && height(b) <= thickestStrike && width(b) > largestBox:
			r.add(b, s.Order, ink)
		case isSlash(s, b):
			r.level = append(r.level, levelRule{span: span{b.Left, b.Right}, y: centre(b).y, order: s.Order, isSlash: true})
		case s.Kind == drawn.Rectangle && max(width(b), height(b)) > largestBox:
			for _, side := range sidesOf(b) {
				r.add(side, -1, darkness(s.Stroke))
			}
		}
	}
	for _, field := range page.Fields {
		if b := fromPage.bounds(field.Rect); field.Kind == drawn.StrikeOut {
			r.level = append(r.level, levelRule{span: span{b.Left, b.Right}, y: centre(b).y, isStrike: true})
		}
	}
	slices.SortStableFunc(r.level, func(a, b levelRule) int { return cmp.Compare(a.y, b.y) })
	return r
}

// isSlash reports whether a slanted line may be one through a price.
func isSlash(s drawn.Shape, upright rect) bool {
	return s.Kind == drawn.Slanted && !isPale(s.Stroke) && height(upright) <= tallestValue && width(upright) > 1.5*height(upright)
}

func sidesOf(r rect) [4]rect {
	sides := [4]rect{r, r, r, r}
	sides[0].Bottom, sides[1].Top, sides[2].Right, sides[3].Left = r.Top, r.Bottom, r.Left, r.Right
	return sides
}

func (r *rules) add(b rect, order int32, ink float32) {
	const faint = 0.2
	switch {
	case ink == 0, max(width(b), height(b)) < shortestRule:
	case width(b) > height(b):
		r.level = append(r.level, levelRule{span: span{b.Left, b.Right}, y: centre(b).y, order: order, isFaint: ink < faint})
	default:
		r.upright.add(b, b)
	}
}

// levelWithin returns the level rules between two heights.
func (r *rules) levelWithin(top, bottom float32) []levelRule {
	from := sort.Search(len(r.level), func(i int) bool { return r.level[i].y >= top })
	rest := r.level[from:min(from+bandRoom, len(r.level))]
	return rest[:sort.Search(len(rest), func(i int) bool { return rest[i].y > bottom })]
}

// around returns the stretch between the upright rules that are nearest to a point. It is endless where there is none.
func (r *rules) around(p point) span {
	s := span{-endless, endless}
	if r.upright == nil {
		return s
	}
	for _, b := range r.upright.at(p.y) {
		switch x := centre(b).x; {
		case p.y < b.Top || p.y > b.Bottom:
		case x <= p.x:
			s.left = max(s.left, x)
		default:
			s.right = min(s.right, x)
		}
	}
	return s
}

// parts reports whether an upright rule stands in the gap between two glyphs.
func (r *rules) parts(a, b *glyph) bool {
	const bearing = 0.1 // ems of a glyph's side that have no ink
	slack := bearing * a.Size
	return r.around(point{a.right - slack, a.base - midline*a.Size}).right < b.left+slack
}

// separates reports whether a level rule runs between two lines, across a place.
func (r *rules) separates(upper, lower *line, x float32) bool {
	return slices.ContainsFunc(r.levelWithin(upper.base+descent*upper.size/2, lower.base-lower.size/2), func(l levelRule) bool {
		return l.left <= x && x <= l.right
	})
}

// strike marks the glyphs of a line that have a rule through them.
func (r *rules) strike(l *line) {
	const lowest, highest = 0.12, 0.52 // ems above the baseline
	for _, rule := range r.levelWithin(l.base-ascent*l.size, l.base+descent*l.size) {
		var crossed []*glyph
		from := sort.Search(len(l.words), func(i int) bool { return l.words[i].right > rule.left })
		for _, w := range l.words[from:] {
			if w.left > rule.right || rule.isFaint {
				break
			}
			for i := range w.glyphs {
				g := &w.glyphs[i]
				above := (g.base - rule.y) / g.Size
				if lowest < above && above < highest && rule.left < g.middle() && g.middle() < rule.right && !isMark(g.Glyph) {
					crossed = append(crossed, g)
				}
			}
		}
		if len(crossed) > 0 && rule.strikes(crossed[0], crossed[len(crossed)-1]) {
			for _, g := range crossed {
				g.isStruck = true
			}
		}
	}
}

// strikes tells a stroke through some text from a table's rule, or a form's blank, on which the text happens to lie.
// A stroke ends with the text, or is drawn over a whole row.
func (l levelRule) strikes(first, last *glyph) bool {
	const overhang, rowShare = 0.75, 0.6
	text := first.union(last.span)
	fits := max(text.left-l.left, l.right-text.right) < overhang*first.Size && l.order >= 0
	if l.isSlash {
		return fits && (isDigit(first.Text) || isDigit(last.Text))
	}
	return l.isStrike || !first.Invisible && (fits || l.order > last.Order && text.width() > rowShare*l.width())
}
