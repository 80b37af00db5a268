package layout_test

import (
	"image/color"
	"math"
	"slices"
	"testing"

	"winnow/internal/content"
	"winnow/internal/source/convert/pdf/drawn"
)

func TestWords(t *testing.T) {
	spaced := pen{size: 10, tracking: 0.35, color: black}
	textCases{
		"drawn in pieces, backwards":   {all(at(75, 100, "ice 7"), at(55, 100, "Invo")), "Invoice 7"},
		"a spaced heading":             {spaced.at(50, 100, "TAX INVOICE 2024"), "TAX INVOICE 2024"},
		"digits in tight columns":      {spaced.at(50, 100, "4712"), "4 7 1 2"},
		"figures with a rule between":  {all(at(50, 100, "12"), at(61, 100, "50"), rule(60.5, 90, 60.5, 104)), "12\t50"},
		"bold by drawing twice":        {all(at(50, 100, "Total 1100"), at(50.4, 100.3, "Total 1100")), "Total 1100"},
		"bold glyph by glyph":          {all(at(50, 100, "1"), at(50.3, 100, "1"), at(55, 100, "1"), at(55.3, 100, "1")), "11"},
		"accents drawn apart":          {all(at(50, 100, "caf"), at(65, 100, "´"), at(65, 100, "e u"), at(72.5, 99, "¨")), "café ü"},
		"ligatures and radicals":       {at(50, 100, "oﬃce ⽉"), "office 月"},
		"justified ideographs":         {pen{size: 10, tracking: 0.2, color: black}.at(50, 100, "合計金額です"), "合計金額です"},
		"a value on a blank":           {all(at(50, 100, "Name: ____________"), at(82, 99, "Ann")), "Name: Ann"},
		"dots that lead to a figure":   {at(50, 100, "Rent.........1.50"), "Rent\t1.50"},
		"a hyphen at the end":          {lines(50, 100, "It is un-", "safe"), "It is un-\nsafe"},
		"paragraphs":                   {all(at(50, 100, "One"), at(50, 130, "Two")), "One\n\nTwo"},
		"a list":                       {all(at(50, 100, "1."), at(70, 100, "One"), at(50, 112, "2."), at(70, 112, "Two")), "1. One\n2. Two"},
		"a power":                      {all(at(50, 100, "10"), small(60, 96, "-6"), at(69, 100, "g")), "10^(-6) g"},
		"cents that are drawn first":   {all(small(65, 96, "99"), at(50, 100, "$19")), "$19^99"},
		"an index":                     {all(at(50, 100, "x"), small(55, 102, "i")), "x_i"},
		"a note's number in front":     {all(small(47, 96, "1"), at(50, 100, "200 kg")), "^(1)200 kg"},
		"small cents on the baseline":  {all(at(50, 100, "19"), small(60, 100, "99")), "19 99"},
		"struck words":                 {all(at(50, 100, "was 1 200 900"), rule(67, 97, 90, 97)), "was ~~1 200~~ 900"},
		"struck and not spaced":        {all(at(50, 100, "1200900"), rule(50, 97, 70, 97)), "~~1200~~900"},
		"underlined":                   {all(at(50, 100, "900"), rule(50, 101, 65, 101)), "900"},
		"typed too low on a long rule": {all(rule(40, 97, 300, 97), at(50, 100, "900")), "900"},
		"a struck row":                 {all(row(100, "Hinge", "4"), rule(40, 97, 170, 97)), "~~Hinge~~\t~~4~~"},
		"struck by an annotation":      {all(at(50, 100, "old new"), field(drawn.Field{Rect: rectOf(49, 91, 66, 103), Kind: drawn.StrikeOut})), "~~old~~ new"},
		"a value that is not drawn":    {all(at(50, 100, "Weight:"), field(drawn.Field{Rect: rectOf(120, 90, 200, 104), Text: "1.6 kg"})), "Weight: 1.6 kg"},
	}.run(t)
}

func TestDirections(t *testing.T) {
	down := pen{size: 10, down: true, color: black}
	slanted := func(s *sheet) {
		for i, r := range "COPY" {
			step := float32(i) * 20 / math.Sqrt2
			s.Glyphs = append(s.Glyphs, drawn.Glyph{Text: string(r), X: 50 + step, Y: 125 - step, Advance: 20, Size: 40, Angle: 315, Color: black})
		}
	}
	column := func(x float32, text string) mark {
		return repeated(len([]rune(text)), func(i float32) mark { return at(x, 100+10*i, string([]rune(text)[int(i)])) })
	}
	textCases{
		"a turned page":      {all(down.at(88, 50, "Weight 240"), down.at(100, 50, "Crate 18")), "Crate 18\nWeight 240"},
		"text in the margin": {all(down.at(20, 95, "Form 7"), lines(50, 100, "First line", "Second line")), "First line\nSecond line\n\nForm 7"},
		"a watermark":        {all(slanted, lines(50, 100, "First line", "Second line")), "First line\nSecond line\n\nCOPY"},
		"vertical writing":   {all(column(100, "縦書きの文"), column(85, "章です")), "縦書きの文\n章です"},
	}.run(t)
}

func TestRightToLeft(t *testing.T) {
	backwards := func(text string) string {
		runes := []rune(text)
		slices.Reverse(runes)
		return string(runes)
	}
	sum, tax, date := "סכום", "מעמ", "תאריך"
	textCases{
		"a number":              {at(50, 100, "1,250.50 "+backwards(sum)), sum + " 1,250.50"},
		"two numbers":           {at(50, 100, "17% 03/05/2024 "+backwards(date)), date + " 03/05/2024 17%"},
		"brackets":              {at(50, 100, "("+backwards(tax)+") "+backwards(sum)), sum + " (" + tax + ")"},
		"Latin words":           {at(50, 100, backwards(tax)+" ISO 9001 "+backwards(sum)), sum + " ISO 9001 " + tax},
		"within English":        {at(50, 100, "The firm "+backwards(sum+" "+tax)+" paid 300."), "The firm " + sum + " " + tax + " paid 300."},
		"joined Arabic letters": {at(50, 100, "\uFEA1\uFEFC\uFEBB"), "صلاح"},
		"a table": {
			all(row(100, backwards(tax), backwards(sum), backwards(date)), row(112, "17", "", "03/05")),
			"|" + date + "|" + sum + "|" + tax + "|\n|03/05| |17|",
		},
	}.run(t)
}

func TestWhatIsNotSeenIsLeftOut(t *testing.T) {
	seen, over := at(50, 100, "Seen"), rectOf(45, 190, 200, 204)
	inWhite, unpainted := pen{size: 10, color: white}.at(50, 200, "Other"), pen{size: 10}.at(50, 200, "Other")
	textCases{
		"white on white":          {all(seen, inWhite), "Seen"},
		"white on black":          {all(seen, fill(over, black), inWhite), "Seen\n\nOther"},
		"black on black":          {all(seen, fill(over, black), at(50, 200, "Other")), "Seen"},
		"white on a picture":      {all(seen, picture(45, 190, 200, 204), inWhite), "Seen\n\nOther"},
		"redacted":                {all(seen, at(50, 200, "Other"), fill(over, black)), "Seen"},
		"corrected":               {all(at(50, 200, "1200"), fill(over, white), at(50, 200, "900")), "900"},
		"highlighted":             {all(at(50, 200, "Other"), fill(over, color.NRGBA{R: 255, G: 255, A: 128})), "Other"},
		"inside a frame":          {all(seen, fill(rectOf(10, 10, 590, 790), black), fill(rectOf(11, 11, 589, 789), black)), "Seen"},
		"unpainted":               {all(seen, unpainted), "Seen"},
		"recognised in a scan":    {all(picture(0, 0, 600, 800), unpainted), "Other"},
		"unpainted on stationery": {all(picture(0, 0, 600, 800), at(50, 100, "Seen by all"), unpainted), "Seen by all"},
		"tiny":                    {all(seen, pen{size: 1, color: black}.at(50, 200, "Other")), "Seen"},
	}.run(t)
}

func TestCheckBoxes(t *testing.T) {
	first, second := rectOf(50, 91, 59, 100), rectOf(90, 91, 99, 100)
	labels := all(at(62, 100, "Yes"), at(102, 100, "No"))
	squares := all(labels, stroked(first, drawn.Rectangle, 4), stroked(second, drawn.Rectangle, 4))
	const no = "[ ] Yes [x] No"
	textCases{
		"filled":       {all(squares, fill(second, black)), no},
		"ticked":       {all(squares, stroked(rectOf(91, 89, 101, 99), drawn.Slanted, 2)), no},
		"crossed":      {all(squares, stroked(second, drawn.Slanted, 1), stroked(second, drawn.Slanted, 1)), no},
		"with an X":    {all(squares, at(92, 99, "X")), no},
		"round":        {all(labels, stroked(first, drawn.Curved, 4), stroked(second, drawn.Curved, 4), shape(rectOf(92, 93, 97, 98), drawn.Curved, 4, black, black)), no},
		"form fields":  {all(squares, field(drawn.Field{Rect: second, Kind: drawn.CheckBox, Checked: true})), no},
		"characters":   {at(50, 100, "☐ Yes ☒ No"), "[ ] Yes [x] No"},
		"only bullets": {all(labels, fill(first, black), fill(second, black)), "Yes\tNo"},
	}.run(t)
}

func TestWordsHaveBoxes(t *testing.T) {
	upright, turned := read(at(60, 88, "ab cd")), read(pen{size: 10, down: true, color: black}.at(62, 80, "ab"))
	want := content.Words{
		{Start: 0, End: 2, Box: content.Box{60. / 600, 80. / 800, 70. / 600, 90. / 800}},
		{Start: 3, End: 5, Box: content.Box{72.5 / 600, 80. / 800, 82.5 / 600, 90. / 800}},
	}
	if !slices.Equal(upright.Words, want) || !slices.Equal(turned.Words, want[:1]) || turned.QuarterTurns != 3 {
		t.Errorf("got %v, and %v after %d turns; want %v", upright.Words, turned.Words, turned.QuarterTurns, want)
	}
}
