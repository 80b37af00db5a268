package pdfium_test

import (
	"fmt"
	"strings"
	"testing"

	"winnow/internal/source/convert/pdf/drawn"
	"winnow/internal/source/convert/sample"
)

func TestShapes(t *testing.T) {
	kinds := map[drawn.ShapeKind]string{drawn.Line: "line", drawn.Rectangle: "rectangle", drawn.Slanted: "slanted", drawn.Curved: "curved"}
	tests := []struct{ name, content, want string }{ // the last two figures are the opacity of fill and stroke
		{"a rule", "10 700 m 90 700 l S", "line of 1 [10 100 90 100] 0 255"},
		{"a box", "10 700 20 30 re S", "rectangle of 4 [10 70 30 100] 0 255"},
		{"a thin box", "10 700 80 .2 re f", "rectangle of 4 [10 99.8 90 100] 255 0"},
		{"a box that filling closes", "10 700 m 30 700 l 30 730 l 10 730 l f", "rectangle of 3 [10 70 30 100] 255 0"},
		{"a grid in one path", "10 700 m 90 700 l 10 700 m 10 600 l S", "line of 1 [10 100 90 100] 0 255; line of 1 [10 100 10 200] 0 255"},
		{"a tick", "10 705 m 13 700 l 20 710 l S", "slanted of 2 [10 90 20 100] 0 255"},
		{"a curve", "10 700 m 10 710 20 710 20 700 c B", "curved of 1 [10 90 20 100] 255 255"},
		{"scaled and clipped", "0 0 25 800 re W n 2 0 0 2 0 0 cm 5 350 10 15 re f", "rectangle of 4 [10 70 25 100] 255 0"},
		{"a highlight", "/Multiply gs 10 700 20 30 re f", "rectangle of 4 [10 70 30 100] 127 0"},
		{"a gradient", "10 700 20 30 re W n /Ramp sh", "rectangle of 4 [10 70 30 100] 128 0"},
		{"not painted", "10 700 20 30 re n", ""},
		{"a map", "10 700 m " + strings.Repeat("20 710 l 10 700 l ", 300_000) + "f", "curved of 600001 [10 90 20 100] 255 0"},
	}
	const resources = "/ExtGState<</Multiply<</BM/Multiply>>>>" +
		"/Shading<</Ramp<</ShadingType 2/ColorSpace/DeviceGray/Coords[0 0 99 0]/Function<</FunctionType 2/Domain[0 1]/N 1>>>>>>"
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			var got []string
			for _, s := range read(t, file{content: test.content, resources: resources}).Shapes {
				got = append(got, fmt.Sprint(kinds[s.Kind], " of ", s.Segments, " ", sides(s.Rect), " ", s.Fill.A, " ", s.Stroke.A))
			}
			if strings.Join(got, "; ") != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestImagesAndTheOrderOfDrawing(t *testing.T) {
	page := read(t, file{content: text(20, 700, "ab") + sample.Scan + "0 0 9 9 re f " + text(20, 600, "c"), page: "/CropBox[0 0 300 800]"})
	image := page.Images[0]
	if got := fmt.Sprint(page.Width, page.Height, " ", sides(image.Rect), " ", image.PixelWidth, image.PixelHeight); got != "300 800 [0 0 300 800] 2 1" {
		t.Errorf("got %s", got)
	}
	if got := fmt.Sprint(page.Glyphs[1].Order, image.Order, page.Shapes[0].Order, page.Glyphs[2].Order); got != "1 2 3 4" {
		t.Errorf("got the order %s", got)
	}
}
