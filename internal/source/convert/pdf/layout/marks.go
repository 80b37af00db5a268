package layout

import (
	"cmp"
	"slices"

	"winnow/internal/source/convert/pdf/drawn"
)

// isStroke reports whether a shape is what a pen does to a word: a tick, a slash through it, or a ring around it.
func isStroke(s drawn.Shape) bool {
	const tallestRing, oval = 1.5 * largestBox, 1.2
	w, h := width(s.Rect), height(s.Rect)
	isRing := s.Kind == drawn.Curved && s.Segments == 4 && h < tallestRing && w > oval*h
	return s.Fill.A == 0 && !isPale(s.Stroke) && h > thickestRule && (isRing || s.Kind == drawn.Slanted && s.Segments <= 2 && h < tallestRing)
}

// hasLooseMarks reports whether ticks or other small drawings stand among the words of the frame's lines.
func (f *frame) hasLooseMarks(loose []drawn.Shape) bool {
	count := 0
	for _, s := range loose {
		r := f.toPage.back().bounds(s.Rect)
		at, isTick := centre(r), isStroke(s) && s.Segments == 2
		if min(width(r), height(r)) < smallestBox-1 || !isTick && isInMargin(at.y, f.bounds.Top, f.bounds.Bottom) {
			continue
		}
		i, _ := slices.BinarySearchFunc(f.lines, at.y, func(l line, y float32) int { return cmp.Compare(l.base+descent*l.size, y) })
		switch {
		case i == len(f.lines) || at.y < f.lines[i].base-f.lines[i].size:
		case isStroke(s):
			return true
		case at.x > f.lines[i].words[0].left: // at the start of a line it is a bullet or an icon
			count++
		}
	}
	return count >= 2
}

// isInk reports whether an annotation is a drawing, and more than a speck.
func isInk(f drawn.Field) bool {
	return f.Kind == drawn.Drawing && max(width(f.Rect), height(f.Rect)) > smallestBox
}

// joinSides makes one shape of each small box that is drawn as four lines, one after another.
func joinSides(shapes []drawn.Shape) []drawn.Shape {
	joined := make([]drawn.Shape, 0, len(shapes))
	for len(shapes) > 0 {
		shape, count := shapes[0], 1
		if box, ok := boxOfSides(shapes[:min(len(shapes), 4)]); ok {
			shape, count = box, 4
		}
		joined, shapes = append(joined, shape), shapes[count:]
	}
	return joined
}

func boxOfSides(sides []drawn.Shape) (box drawn.Shape, ok bool) {
	const slack = 1.5 // points
	box = drawn.Shape{Rect: sides[0].Rect, Kind: drawn.Rectangle, Segments: 4, Stroke: cmp.Or(sides[0].Stroke, sides[0].Fill), Order: sides[0].Order}
	for _, side := range sides {
		box.Rect = drawn.Union(box.Rect, side.Rect)
	}
	if !hasShapeOfBox(box) {
		return box, false
	}
	for _, edge := range sidesOf(box.Rect) {
		if !slices.ContainsFunc(sides, func(s drawn.Shape) bool {
			return encloses(grown(edge, slack), s.Rect) && encloses(grown(s.Rect, slack), edge)
		}) {
			return box, false
		}
	}
	return box, true
}
