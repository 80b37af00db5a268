package layout_test

import (
	"testing"

	"winnow/internal/source/convert/pdf/drawn"
)

func TestCombFields(t *testing.T) {
	// Each character has a place of 16 points, from 150 on.
	spread := func(y float32, text string) mark {
		return repeated(len(text), func(i float32) mark { return at(155+16*i, y, text[int(i):][:1]) })
	}
	boxes := func(y, side float32) mark {
		return repeated(8, func(i float32) mark { return stroked(rectOf(150+16*i, y-11, 150+16*i+side, y+3), drawn.Rectangle, 4) })
	}
	teeth := repeated(9, func(i float32) mark { return rule(150+16*i, 99, 150+16*i, 103) })
	textCases{
		"boxes that touch":     {all(at(50, 100, "Account:"), boxes(100, 16), spread(100, "401276")), "Account: 401276"},
		"boxes that are apart": {all(boxes(100, 13), spread(100, "GB29")), "GB29"},
		"teeth":                {all(teeth, spread(100, "VAN DYKE")), "VAN DYKE"},
		"one below another":    {all(boxes(100, 16), spread(100, "ANNA"), boxes(120, 16), spread(120, "1984")), "ANNA\n\n1984"},
		"under a label":        {all(at(150, 85, "Number of the account"), boxes(100, 16), spread(100, "4012")), "Number of the account\n4012"},
		"groups of boxes": {
			repeated(6, func(i float32) mark {
				x := 150 + 14*i + 10*float32(int(i)/2)
				return all(stroked(rectOf(x, 89, x+14, 103), drawn.Rectangle, 4), at(x+4, 100, "040584"[int(i):][:1]))
			}),
			"04 05 84",
		},
		"an unused field":      {all(at(50, 100, "Account:"), boxes(100, 16)), "Account:"},
		"no boxes":             {spread(100, "4012"), "4 0 1 2"},
		"rows of a table":      {all(boxes(100, 16), spread(100, "88764000"), boxes(114, 16), spread(114, "80884000")), "8 8 7 6 4 0 0 0\n8 0 8 8 4 0 0 0"},
		"a row under a header": {all(spread(85, "MTWTFSSM"), boxes(100, 16), spread(100, "88764008")), "M T W T F S S M\n8 8 7 6 4 0 0 8"},
	}.run(t)
}

func TestBoxesAndStrikesThatAreDrawnLoosely(t *testing.T) {
	sides := func(x float32) mark {
		return all(rule(x, 92, x+9, 92), rule(x, 101, x+9, 101), rule(x, 92, x, 101), rule(x+9, 92, x+9, 101))
	}
	large := pen{size: 40, color: black}
	textCases{
		"boxes of four lines": {all(sides(50), at(62, 100, "Yes"), sides(82), at(84, 100, "X"), at(94, 100, "No")), "[ ] Yes [x] No"},
		"a tick that leaves its box": {
			all(stroked(rectOf(50, 92, 59, 101), drawn.Rectangle, 4), stroked(rectOf(50, 80, 71, 100), drawn.Slanted, 2), at(62, 100, "Soy")), "[x] Soy",
		},
		"a slash through a price": {all(at(50, 100, "1200 900"), stroked(rectOf(49, 92, 71, 101), drawn.Slanted, 1)), "~~1200~~ 900"},
		"a thick strike":          {all(large.at(50, 100, "1200 900"), fill(rectOf(50, 86, 130, 89), black)), "~~1200~~ 900"},
	}.run(t)
}
