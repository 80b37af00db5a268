package layout_test

import (
	"image"
	"image/color"
	"strings"
	"testing"

	"winnow/internal/source/convert/pdf/drawn"
	"winnow/internal/source/convert/pdf/layout"
)

var (
	black = color.NRGBA{A: 255}
	white = color.NRGBA{R: 255, G: 255, B: 255, A: 255}
)

// A sheet is a page of 600 by 800 points that a test draws on.
type sheet struct {
	drawn.Page
	order int32
}

// A mark draws something.
type mark func(*sheet)

func pageOf(marks ...mark) drawn.Page {
	s := sheet{Page: drawn.Page{Width: 600, Height: 800}}
	all(marks...)(&s)
	return s.Page
}

func read(marks ...mark) layout.Page {
	return new(layout.Reader).Read(pageOf(marks...), noPixels)
}

func all(marks ...mark) mark {
	return func(s *sheet) {
		for _, m := range marks {
			m(s)
		}
	}
}

func (s *sheet) next() int32 {
	s.order++
	return s.order
}

// A pen writes text. Its letters are half an em wide, and its spaces a quarter and not drawn.
type pen struct {
	size, tracking float32
	// down writes from the top of the page to the bottom.
	down  bool
	color color.NRGBA
}

var plain = pen{size: 10, color: black}

func (p pen) width(text string) float32 {
	spaces := float32(strings.Count(text, " "))
	return p.size * ((float32(len([]rune(text)))-spaces)/2 + spaces/4)
}

func (p pen) at(x, y float32, text string) mark {
	return func(s *sheet) {
		g := drawn.Glyph{X: x, Y: y, Size: p.size, Color: p.color, Invisible: p.color.A == 0}
		along := &g.X
		if p.down {
			g.Angle, along = 90, &g.Y
		}
		for _, r := range text {
			g.Text, g.Advance, g.Order = string(r), p.width(string(r)), s.next()
			if r != ' ' {
				s.Glyphs = append(s.Glyphs, g)
			}
			*along += g.Advance + p.tracking*p.size
		}
	}
}

func at(x, y float32, text string) mark { return plain.at(x, y, text) }

func small(x, y float32, text string) mark { return pen{size: 6, color: black}.at(x, y, text) }

func endingAt(x, y float32, text string) mark { return at(x-plain.width(text), y, text) }

// lines writes each text 12 points below the last.
func lines(x, y float32, texts ...string) mark {
	return func(s *sheet) {
		for i, text := range texts {
			at(x, y+12*float32(i), text)(s)
		}
	}
}

// row writes cells that start 100 points apart.
func row(y float32, cells ...string) mark {
	return func(s *sheet) {
		for i, text := range cells {
			at(50+100*float32(i), y, text)(s)
		}
	}
}

func rectOf(left, top, right, bottom float32) drawn.Rect {
	return drawn.Rect{Left: left, Top: top, Right: right, Bottom: bottom}
}

func shape(r drawn.Rect, kind drawn.ShapeKind, segments int32, fill, stroke color.NRGBA) mark {
	return func(s *sheet) {
		s.Shapes = append(s.Shapes, drawn.Shape{Rect: r, Kind: kind, Segments: segments, Fill: fill, Stroke: stroke, Order: s.next()})
	}
}

func stroked(r drawn.Rect, kind drawn.ShapeKind, segments int32) mark {
	return shape(r, kind, segments, color.NRGBA{}, black)
}

func rule(left, top, right, bottom float32) mark {
	return stroked(rectOf(left, top, right, bottom), drawn.Line, 1)
}

func fill(r drawn.Rect, c color.NRGBA) mark { return shape(r, drawn.Rectangle, 4, c, color.NRGBA{}) }

func picture(left, top, right, bottom float32) mark {
	return func(s *sheet) {
		s.Images = append(s.Images, drawn.Image{Rect: rectOf(left, top, right, bottom), PixelWidth: 500, PixelHeight: 500, Order: s.next()})
	}
}

func field(f drawn.Field) mark { return func(s *sheet) { s.Fields = append(s.Fields, f) } }

// repeated draws something a number of times.
func repeated(count int, draw func(i float32) mark) mark {
	return func(s *sheet) {
		for i := range count {
			draw(float32(i))(s)
		}
	}
}

// textCases has pages by the name of what is on them, with their text.
type textCases map[string]struct {
	page mark
	want string
}

func (cases textCases) run(t *testing.T) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			if got := read(c.page).Text; got != c.want {
				t.Errorf("got\n%s\nwant\n%s", got, c.want)
			}
		})
	}
}

func noPixels(image.Rectangle, bool) *image.RGBA { return nil }
