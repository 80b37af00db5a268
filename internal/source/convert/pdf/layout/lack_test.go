package layout_test

import (
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"winnow/internal/source/convert/pdf/drawn"
	"winnow/internal/source/convert/pdf/layout"
)

func TestWhatTheTextLacks(t *testing.T) {
	const sentence = "Please pay the amount that is shown below within thirty days."
	prose := slices.Repeat([]string{sentence}, 5)
	letter, scan := all(lines(50, 200, prose...), lines(50, 600, prose...)), picture(0, 0, 600, 800)
	outlines := func(x, y float32) mark {
		return repeated(8, func(i float32) mark { return shape(rectOf(x+6*i, y, x+6*i+5, y+7), drawn.Curved, 14, black, white) })
	}
	icon := func(x, y float32, checksum uint32) mark {
		return all(picture(x, y-8, x+8, y), func(s *sheet) { s.Images[len(s.Images)-1].Checksum = checksum })
	}
	down := pen{size: 10, down: true, color: black}
	for name, c := range map[string]struct {
		page mark
		want layout.Lack
	}{
		"nothing":                    {fill(rectOf(0, 0, 600, 800), white), layout.None},
		"a logo":                     {all(letter, picture(200, 60, 400, 170)), layout.None},
		"a letterhead and a footer":  {all(letter, picture(0, 0, 600, 110), picture(0, 720, 600, 800)), layout.None},
		"a signature and a barcode":  {all(letter, picture(50, 400, 200, 450), picture(400, 400, 500, 500)), layout.None},
		"stationery":                 {all(scan, letter), layout.None},
		"a drawn logo":               {all(letter, outlines(50, 40)), layout.None},
		"a panel with round corners": {all(stroked(rectOf(40, 180, 500, 400), drawn.Curved, 20), letter), layout.None},
		"bullets with no name":       {all(letter, lines(50, 400, "\uF0B7 One", "\uF0B7 Two")), layout.None},

		"a table under two lines":       {all(lines(50, 50, sentence, sentence), picture(50, 70, 450, 120)), layout.Picture},
		"a picture on stationery":       {all(scan, letter, picture(50, 300, 450, 500)), layout.Picture},
		"a value as a picture":          {all(letter, at(50, 400, "Total:"), picture(90, 390, 160, 404)), layout.Picture},
		"a line chart":                  {all(letter, stroked(rectOf(50, 300, 450, 500), drawn.Slanted, 12)), layout.Picture},
		"a bar chart":                   {all(letter, repeated(3, func(i float32) mark { return fill(rectOf(50+100*i, 300+30*i, 100+100*i, 500), black) })), layout.Picture},
		"a value drawn as outlines":     {all(letter, outlines(50, 400)), layout.Picture},
		"a graph of three lines":        {all(letter, stroked(rectOf(100, 300, 450, 500), drawn.Slanted, 3)), layout.Picture},
		"a currency as a picture":       {all(letter, icon(50, 400, 1), at(60, 400, "1,600.60")), layout.Picture},
		"a tick as a picture":           {all(letter, at(50, 400, "Backup"), icon(200, 400, 1)), layout.Picture},
		"boxes as pictures":             {all(letter, icon(50, 400, 1), icon(50, 412, 2), lines(62, 400, "Fire", "Flood")), layout.Picture},
		"bullets as pictures":           {all(letter, icon(50, 400, 1), icon(50, 412, 1), lines(62, 400, "Fire", "Flood")), layout.None},
		"icons of an address":           {all(letter, icon(50, 400, 1), icon(50, 412, 2), lines(62, 400, "0113 496 0123", "ann@example.com")), layout.None},
		"a scan below a long stamp":     {all(lines(50, 110, prose...), picture(50, 180, 550, 700)), layout.Scan},
		"a figure above a long caption": {all(picture(50, 50, 550, 600), lines(50, 620, prose...)), layout.Picture},
		"a tick in a table":             {all(letter, at(50, 400, "Backup"), stroked(rectOf(200, 392, 208, 400), drawn.Slanted, 2)), layout.Marks},
		"a ring around an answer":       {all(letter, at(50, 400, "Yes / No"), stroked(rectOf(45, 389, 85, 405), drawn.Curved, 4)), layout.Marks},
		"ink":                           {all(letter, field(drawn.Field{Rect: rectOf(50, 400, 150, 450), Kind: drawn.Drawing})), layout.Marks},
		"ticks with no name":            {all(letter, at(50, 400, "Cover: \uE001 Fire \uE002 Flood")), layout.Characters},
		"digits with no name":           {all(letter, at(50, 400, "Total \uFFFD\uFFFD\uFFFD")), layout.Characters},
		"text over text":                {all(letter, lines(70, 200, "Printed across the other lines", "Printed across the other lines")), layout.Tangled},
		"turned headers":                {all(letter, down.at(200, 400, "Fire"), down.at(250, 400, "Flood"), down.at(300, 400, "Theft")), layout.Tangled},

		"a scan with an OCR layer":    {all(scan, pen{size: 10}.at(50, 200, sentence)), layout.Recognised},
		"fonts with no names":         {lines(50, 200, strings.Repeat("\uFFFD", 40), "Page 1"), layout.Garbled},
		"fonts with wrong names":      {at(50, 200, strings.Repeat(`!"#$% &'*+1 `, 8)), layout.Garbled},
		"a scan":                      {scan, layout.Scan},
		"a scan in strips":            {repeated(100, func(i float32) mark { return picture(0, 8*i, 600, 8*i+8) }), layout.Scan},
		"a scan under a fax's header": {all(scan, lines(50, 20, prose...), at(300, 400, "RECEIVED 3 MAY")), layout.Scan},
		"a receipt and a page number": {all(picture(200, 100, 400, 500), at(280, 780, "Page 2 of 2")), layout.Scan},
		"a page of outlines":          {repeated(20, func(i float32) mark { return outlines(50, 200+30*i) }), layout.Scan},
	} {
		t.Run(name, func(t *testing.T) {
			got := read(c.page)
			if got.Lack != c.want || strings.Contains(got.Text, "[Picture]") != (c.want == layout.Picture) {
				t.Errorf("got %d, want %d, with the text\n%s", got.Lack, c.want, got.Text)
			}
		})
	}
}

// randomPage has things of every kind in any place, on a coarse grid so that many of them meet.
func randomPage(random *rand.Rand, count int) drawn.Page {
	texts := []string{"a", "B", "7", ".", ":", " ", "|", "$", "_", "´", "\u0301", "ש", "ل", "(", "合", "☐", "x", "-"}
	length := func(most int) float32 {
		if random.IntN(500) == 0 {
			return []float32{0, 1e30, float32(math.NaN())}[random.IntN(3)]
		}
		return float32(random.IntN(most/5) * 5)
	}
	return pageOf(repeated(count, func(float32) mark {
		x, y := length(600), length(800)
		r := rectOf(x, y, x+length(20)*length(20), y+length(20)*length(20))
		switch random.IntN(12) {
		case 0:
			return shape(r, drawn.ShapeKind(random.IntN(4)), random.Int32N(12), white, black)
		case 1:
			return field(drawn.Field{Rect: r, Kind: drawn.FieldKind(random.IntN(4)), Text: "a b"})
		case 2:
			return picture(r.Left, r.Top, r.Right, r.Bottom)
		}
		var text strings.Builder
		for range random.IntN(30) {
			text.WriteString(texts[random.IntN(1+random.IntN(len(texts)))] + " "[:random.IntN(5)/4])
		}
		return pen{size: 5 + length(10), down: random.IntN(9) == 0, color: black}.at(x, y, text.String())
	}))
}

func TestAnyPageGivesValidTextAndWords(t *testing.T) {
	var reader layout.Reader
	pixels := image.NewRGBA(image.Rect(0, 0, 60, 80))
	for seed := range uint64(300) {
		got := reader.Read(randomPage(rand.New(rand.NewPCG(seed, 0)), int(seed)), func(image.Rectangle, bool) *image.RGBA { return pixels })
		end := 0
		for _, word := range got.Words {
			if word.Start < end || word.End <= word.Start || word.End > len(got.Text) || !(word.Box[0] <= word.Box[2]) {
				t.Fatalf("seed %d: the word %v follows the byte %d", seed, word, end)
			}
			end = word.End
		}
		if !utf8.ValidString(got.Text) {
			t.Fatalf("seed %d: the text %q is not valid", seed, got.Text)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	tiny := pen{size: 1.5, color: black}
	for name, page := range map[string]drawn.Page{
		"prose": pageOf(lines(50, 50, slices.Repeat([]string{strings.Repeat("words of prose ", 6)}, 55)...)),
		"table": pageOf(repeated(55, func(i float32) mark { return row(50+12*i, "03 May", "Card payment", "250.00", "", "1,750.00") })),
		"200,000 glyphs in cells": pageOf(repeated(400, func(y float32) mark {
			return repeated(100, func(x float32) mark { return tiny.at(6*x, 2*y, "12345") })
		})),
		"200,000 glyphs at random": randomPage(rand.New(rand.NewPCG(0, 0)), 20_000),
		"200,000 shapes": pageOf(lines(50, 50, slices.Repeat([]string{strings.Repeat("words of prose ", 6)}, 55)...), repeated(200_000, func(i float32) mark {
			return shape(rectOf(i/1000, i/500, 300+i/700, 400+i/500), drawn.ShapeKind(int(i)%4), 8, white, black)
		})),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				page := page
				page.Glyphs = slices.Clone(page.Glyphs)
				new(layout.Reader).Read(page, noPixels)
			}
		})
	}
}
