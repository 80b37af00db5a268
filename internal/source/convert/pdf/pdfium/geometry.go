package pdfium

import (
	"math"

	"winnow/internal/source/convert/pdf/drawn"
)

type point struct{ x, y float32 }

func (p point) minus(q point) point   { return point{p.x - q.x, p.y - q.y} }
func (p point) plus(q point) point    { return point{p.x + q.x, p.y + q.y} }
func (p point) times(f float32) point { return point{p.x * f, p.y * f} }
func (p point) dot(q point) float32   { return p.x*q.x + p.y*q.y }
func (p point) length() float32       { return float32(math.Sqrt(float64(p.dot(p)))) }

// clockwise turns a direction on the displayed page by a quarter.
func (p point) clockwise() point { return point{-p.y, p.x} }

// degrees is the angle of a direction, to a hundredth, so that noise does not make 0 into 359.999.
func (p point) degrees() float32 {
	if p.y == 0 && p.x > 0 {
		return 0
	}
	hundredths := math.Round(math.Atan2(float64(p.y), float64(p.x)) * 18000 / math.Pi)
	return float32(math.Mod(hundredths+36000, 36000) / 100)
}

// A matrix is an affine transformation, in PDF's notation.
type matrix struct{ a, b, c, d, e, f float32 }

func (m matrix) apply(p point) point {
	return point{m.a*p.x + m.c*p.y + m.e, m.b*p.x + m.d*p.y + m.f}
}

// then is m followed by n.
func (m matrix) then(n matrix) matrix {
	shift := n.apply(point{m.e, m.f})
	return matrix{m.a*n.a + m.b*n.c, m.a*n.b + m.b*n.d, m.c*n.a + m.d*n.c, m.c*n.b + m.d*n.d, shift.x, shift.y}
}

// bounds encloses a transformed rectangle.
func (m matrix) bounds(r drawn.Rect) drawn.Rect {
	return drawn.Union(
		between(m.apply(point{r.Left, r.Top}), m.apply(point{r.Right, r.Bottom})),
		between(m.apply(point{r.Left, r.Bottom}), m.apply(point{r.Right, r.Top})))
}

// displayMatrix maps the space of a page to the page as displayed. The box is its visible part, with the least y as Top.
func displayMatrix(box drawn.Rect, quarterTurns int) matrix {
	switch quarterTurns {
	case 1:
		return matrix{0, 1, 1, 0, -box.Top, -box.Left}
	case 2:
		return matrix{-1, 0, 0, 1, box.Right, -box.Top}
	case 3:
		return matrix{0, -1, -1, 0, box.Bottom, box.Right}
	default:
		return matrix{1, 0, 0, -1, -box.Left, box.Bottom}
	}
}

func between(p, q point) drawn.Rect {
	return drawn.Rect{Left: min(p.x, q.x), Top: min(p.y, q.y), Right: max(p.x, q.x), Bottom: max(p.y, q.y)}
}

// meet reports whether two rectangles, of which either may be a line, have a point in common. It is false for NaN.
func meet(r, s drawn.Rect) bool {
	common := drawn.Intersection(r, s)
	return common.Left <= common.Right && common.Top <= common.Bottom
}

func abs(f float32) float32 { return max(f, -f) }

func directionOf(degrees float32) point {
	sin, cos := math.Sincos(float64(degrees) * math.Pi / 180)
	return point{float32(cos), float32(sin)}
}
