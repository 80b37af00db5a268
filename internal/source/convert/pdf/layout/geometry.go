package layout

import (
	"image/color"
	"math"

	"winnow/internal/source/convert/pdf/drawn"
)

type rect = drawn.Rect

// endless is longer than any page.
const endless = 1e9

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

func width(r rect) float32  { return r.Right - r.Left }
func height(r rect) float32 { return r.Bottom - r.Top }
func area(r rect) float32   { return width(r) * height(r) }

func centre(r rect) point { return point{(r.Left + r.Right) / 2, (r.Top + r.Bottom) / 2} }

func overlaps(a, b rect) bool {
	common := drawn.Intersection(a, b)
	return width(common) > 0 && height(common) > 0
}

func grown(r rect, by float32) rect {
	return rect{Left: r.Left - by, Top: r.Top - by, Right: r.Right + by, Bottom: r.Bottom + by}
}

func encloses(outer, inner rect) bool {
	return outer.Left <= inner.Left && inner.Right <= outer.Right && outer.Top <= inner.Top && inner.Bottom <= outer.Bottom
}

type point struct{ x, y float32 }

func (p point) rect() rect { return rect{Left: p.x, Top: p.y, Right: p.x, Bottom: p.y} }

func (p point) in(r rect) bool {
	return r.Left <= p.x && p.x <= r.Right && r.Top <= p.y && p.y <= r.Bottom
}

// A turn is a clockwise rotation about the page's top left corner.
type turn struct{ cos, sin float32 }

func turnOf(degrees float32) turn {
	if degrees == 0 {
		return turn{cos: 1}
	}
	sin, cos := math.Sincos(float64(degrees) * math.Pi / 180)
	return turn{float32(cos), float32(sin)}
}

func (t turn) back() turn { return turn{t.cos, -t.sin} }

func (t turn) apply(p point) point { return point{p.x*t.cos - p.y*t.sin, p.x*t.sin + p.y*t.cos} }

// bounds encloses a rectangle once it is turned.
func (t turn) bounds(r rect) rect {
	if t.cos == 1 {
		return r
	}
	one := drawn.Union(t.apply(point{r.Left, r.Top}).rect(), t.apply(point{r.Right, r.Bottom}).rect())
	return drawn.Union(one, drawn.Union(t.apply(point{r.Right, r.Top}).rect(), t.apply(point{r.Left, r.Bottom}).rect()))
}

// The parts of a line of type, in ems from its baseline.
const (
	ascent  = 0.8
	descent = 0.2
	midline = 0.3 // the middle of the small letters
)

// pointOf returns the point of a glyph that is a share of its advance along, and some ems above, its baseline.
func pointOf(g *drawn.Glyph, along, above float32) point {
	if g.Angle == 0 {
		return point{g.X + along*g.Advance, g.Y - above*g.Size}
	}
	offset := turnOf(g.Angle).apply(point{along * g.Advance, -above * g.Size})
	return point{g.X + offset.x, g.Y + offset.y}
}

func middleOf(g *drawn.Glyph) point { return pointOf(g, 0.5, midline) }

func extentOf(g *drawn.Glyph) rect {
	r := turnOf(g.Angle).bounds(rect{Top: -ascent * g.Size, Right: g.Advance, Bottom: descent * g.Size})
	return rect{Left: g.X + r.Left, Top: g.Y + r.Top, Right: g.X + r.Right, Bottom: g.Y + r.Bottom}
}

// A span is a stretch along a line.
type span struct{ left, right float32 }

func (s span) width() float32  { return s.right - s.left }
func (s span) middle() float32 { return (s.left + s.right) / 2 }

func (s span) union(other span) span { return span{min(s.left, other.left), max(s.right, other.right)} }

// overlap is negative if there is a gap between the two.
func (s span) overlap(other span) float32 { return min(s.right, other.right) - max(s.left, other.left) }

// bands finds the things at a height on the page, in a time that no page can make long.
type bands[T any] struct {
	top, height float32
	items       [bandCount][]T
	// isFull says that some things are left out.
	isFull bool
}

const (
	bandCount = 128
	bandRoom  = 256
)

func newBands[T any](within rect) *bands[T] {
	return &bands[T]{top: within.Top, height: height(within) / bandCount}
}

func (b *bands[T]) index(y float32) int { return min(max(int((y-b.top)/b.height), 0), bandCount-1) }

func (b *bands[T]) add(r rect, item T) {
	for i, last := b.index(r.Top), b.index(r.Bottom); i <= last; i++ {
		if len(b.items[i]) < bandRoom {
			b.items[i] = append(b.items[i], item)
		} else {
			b.isFull = true
		}
	}
}

// at returns the things at a height, and some near it, in the order in which they were added.
func (b *bands[T]) at(y float32) []T { return b.items[b.index(y)] }

func boundsOf(page drawn.Page) rect { return rect{Right: page.Width, Bottom: page.Height} }

const opaque = 255

// darkness is 0 for a colour that leaves white paper as it is, and 1 for black.
func darkness(c color.NRGBA) float32 {
	return (1 - (0.3*float32(c.R)+0.6*float32(c.G)+0.1*float32(c.B))/255) * float32(c.A) / opaque
}

// isPale reports whether a colour is that of a background or a watermark.
func isPale(c color.NRGBA) bool { return darkness(c) < 0.25 }

func isFinite(x float32) bool { return abs(x) <= math.MaxFloat32 }
