package layout

import (
	"cmp"
	"slices"

	"winnow/internal/source/convert/pdf/drawn"
)

// A part is an image or a shape.
type part struct {
	rect
	segments int
	isFilled bool
}

// A group is parts that touch, such as the strips of a scan or the pieces of a chart.
type group struct {
	rect
	parts []part
	area  float32
}

// groupsOf returns the largest groups, by joining the parts that reach into the same squares of a grid.
func groupsOf(parts []part, bounds rect) (groups []group) {
	const side = 64
	if len(parts) == 0 {
		return nil
	}
	leaders, owners := make([]int, len(parts)), make([]int, side*side) // an owner counts from 1
	leader := func(i int) int {
		for leaders[i] != i {
			leaders[i], i = leaders[leaders[i]], leaders[i]
		}
		return i
	}
	square := func(at, from, length float32) int { return min(max(int((at-from)/length*side), 0), side-1) }
	for i, p := range parts {
		leaders[i] = i
		r := grown(p.rect, thickestRule)
		left, right := square(r.Left, bounds.Left, width(bounds)), square(r.Right, bounds.Left, width(bounds))
		for y := square(r.Top, bounds.Top, height(bounds)); y <= square(r.Bottom, bounds.Top, height(bounds)); y++ {
			for x, last := left, 0; x <= right; x++ {
				if owner := owners[y*side+x]; owner > 0 && owner != last {
					leaders[leader(owner-1)], last = i, owner
				}
				owners[y*side+x] = i + 1
			}
		}
	}
	at := map[int]int{}
	for i, p := range parts {
		if _, known := at[leader(i)]; !known {
			at[leader(i)], groups = len(groups), append(groups, group{rect: p.rect})
		}
		g := &groups[at[leader(i)]]
		g.rect, g.parts, g.area = drawn.Union(g.rect, p.rect), append(g.parts, p), g.area+area(p.rect)
	}
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(area(b.rect), area(a.rect)) })
	return groups[:min(len(groups), mostPictures)]
}

// mayBeDrawing reports whether a shape is dark, and no rule.
func mayBeDrawing(s drawn.Shape) bool {
	short, long := min(width(s.Rect), height(s.Rect)), max(width(s.Rect), height(s.Rect))
	if s.Kind == drawn.Line || s.Kind == drawn.Rectangle {
		return !isPale(s.Fill) && short > 2*thickestRule
	}
	return (!isPale(s.Fill) || !isPale(s.Stroke)) && (short > 2*thickestRule || long <= largestBox)
}

// drawings groups the shapes that are no rules, frames or backgrounds.
func (s survey) drawings() []group {
	var parts, bars []part
	for _, shape := range s.page.Shapes {
		p := part{rect: s.upright(shape.Rect), segments: int(shape.Segments), isFilled: !isPale(shape.Fill)}
		switch {
		case !mayBeDrawing(shape):
		case shape.Kind == drawn.Rectangle:
			bars = append(bars, p)
		case shape.Kind != drawn.Curved || !s.isPanel(p):
			parts = append(parts, p)
		}
	}
	charts := slices.DeleteFunc(barCharts(bars), func(g group) bool {
		return !slices.ContainsFunc(g.parts[1:], func(p part) bool { return s.within(p.rect) == 0 }) // they are headings
	})
	return append(groupsOf(parts, s.bounds), charts...)
}

// isGraph reports whether a shape is a long line with bends.
func (s survey) isGraph(shape drawn.Shape) bool {
	r := s.upright(shape.Rect)
	return shape.Kind == drawn.Slanted && shape.Fill.A == 0 && !isPale(shape.Stroke) && shape.Segments > 1 &&
		width(r) > widestLogo && height(r) > 2*tallestValue && encloses(s.body(), r)
}

// mostPanelSegments is how many curves a browser takes for a box with round corners.
const mostPanelSegments = 40

// isPanel reports whether a curved shape is a box with round corners: it holds text, or has room for one line.
func (s survey) isPanel(p part) bool {
	const fewest = 6 // segments
	return width(p.rect) > 2*largestBox && fewest <= p.segments && p.segments <= mostPanelSegments &&
		(height(p.rect) < 2*largestBox || s.within(p.rect) > 0)
}

// barCharts finds bars of one thickness that stand apart on one line, and differ in length.
func barCharts(bars []part) (charts []group) {
	const fewest, weight = 3, 20 // a bar counts as so many segments
	type kind struct {
		isUpright       bool
		foot, thickness int
	}
	at := map[kind]int{}
	for _, b := range bars {
		b.segments = weight
		for _, k := range [...]kind{{true, int(b.Bottom), int(width(b.rect))}, {false, int(b.Left), int(height(b.rect))}} {
			i, known := at[k]
			if !known {
				at[k], charts = len(charts), append(charts, group{rect: b.rect, parts: []part{b}})
			} else if c := &charts[i]; len(c.parts) < mostPictures && !centre(b.rect).in(c.rect) &&
				!slices.ContainsFunc(c.parts, func(p part) bool { return int(area(p.rect)) == int(area(b.rect)) }) {
				c.rect, c.parts = drawn.Union(c.rect, b.rect), append(c.parts, b)
			}
		}
	}
	charts = slices.DeleteFunc(charts, func(c group) bool { return len(c.parts) < fewest })
	return charts[:min(len(charts), mostPictures)]
}

// isFigure reports whether a drawing is a chart, a diagram, or words that are drawn as outlines.
func (s survey) isFigure(g group) bool {
	const fewestSegments = 10                 // a pie of three slices
	const shortestWord, tallestLetter = 4, 16 // letters, and points; a logo's are often taller
	segments, letters := 0, 0
	for _, part := range g.parts {
		if segments += part.segments; part.isFilled && part.segments > 4 && max(width(part.rect), height(part.rect)) < tallestLetter {
			letters++
		}
	}
	at := centre(g.rect)
	isWriting := letters >= shortestWord && height(g.rect) < tallestLetter && 2*letters > len(g.parts) &&
		!isInMargin(at.y, s.bounds.Top, s.bounds.Bottom) && (s.above(g.Top) > 0 || len(s.middles) == 0) && s.within(g.rect) == 0
	isArtwork := segments < 4*fewestSegments && !encloses(grown(s.bounds, -1), g.rect) // it runs off the page
	return isWriting || segments >= fewestSegments && !isArtwork && s.isContent(g.rect)
}
