package drawing

import (
	"strconv"
	"strings"

	"winnow/internal/source/convert/ooxml"
)

// A Rect is a place on a page or a slide, in points.
type Rect struct{ X, Y, Width, Height float64 }

// Points converts a length in DrawingML's unit, the EMU.
func Points(emu string) float64 {
	const perPoint = 12700
	n, _ := strconv.ParseInt(emu, 10, 64)
	return float64(n) / perPoint
}

// fraction reads a percentage, which Strict files write as 30% and others as 30000.
func fraction(percentage string) float64 {
	number, hasSign := strings.CutSuffix(percentage, "%")
	value, _ := strconv.ParseFloat(number, 64)
	if hasSign {
		return value / 100
	}
	return value / 100_000
}

// RectOf reads the elements that give a position and a size.
func RectOf(offset, extent *ooxml.Node) Rect {
	return Rect{Points(offset.Attr("x")), Points(offset.Attr("y")), Points(extent.Attr("cx")), Points(extent.Attr("cy"))}
}

// A Transform takes a place from a group's own coordinates to those of the page or slide.
type Transform func(Rect) Rect

// Identity is the transform of what is in no group.
func Identity(r Rect) Rect { return r }

// Place returns where a shape with the given xfrm element is displayed.
func (t Transform) Place(xfrm *ooxml.Node) Rect {
	const degree = 60000
	r := RectOf(xfrm.Child("off"), xfrm.Child("ext"))
	if angle := (xfrm.Int("rot", 0)/degree%180 + 180) % 180; angle > 45 && angle < 135 {
		r = Rect{r.X + (r.Width-r.Height)/2, r.Y + (r.Height-r.Width)/2, r.Height, r.Width}
	}
	return t(r)
}

// Group returns the transform inside a group with the given xfrm element.
func (t Transform) Group(xfrm *ooxml.Node) Transform {
	return t.Within(RectOf(xfrm.Child("off"), xfrm.Child("ext")), RectOf(xfrm.Child("chOff"), xfrm.Child("chExt")))
}

// Within returns the transform inside a group whose place is outer, and inner in its own coordinates.
func (t Transform) Within(outer, inner Rect) Transform {
	if inner.Width <= 0 || inner.Height <= 0 {
		return t
	}
	x, y := outer.Width/inner.Width, outer.Height/inner.Height
	return func(r Rect) Rect {
		return t(Rect{outer.X + (r.X-inner.X)*x, outer.Y + (r.Y-inner.Y)*y, r.Width * x, r.Height * y})
	}
}
