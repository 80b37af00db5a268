package pdfium_test

import (
	"fmt"
	"image/color"
	"strings"
	"testing"

	"winnow/internal/source/convert/sample"
)

// mapped draws some codes in Helvetica, with a table that gives them other characters, in hexadecimal UTF-16.
func mapped(codes string, pairs ...string) file {
	table := fmt.Sprintf("1 begincodespacerange <00> <FF> endcodespacerange %d beginbfchar ", len(pairs))
	for _, pair := range pairs {
		table += fmt.Sprintf("<%X> <%s> ", pair[:1], pair[2:])
	}
	return file{
		content: "BT /M 10 Tf 20 700 Td (" + codes + ") Tj ET",
		fonts:   "/M<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 3 0 R>>",
		objects: []string{stream("", table+"endbfchar")},
	}
}

func renamed(f file, font string) file {
	f.fonts = strings.Replace(f.fonts, "Helvetica", font, 1)
	return f
}

// bitmapFont is a Type 3 font as TeX's drivers make it: its glyphs have no names that mean anything, and are measured in pixels.
func bitmapFont(words string) file {
	return file{
		content: "BT /T 0.1 Tf 20 700 Td (" + words + ") Tj ET",
		fonts: "/T<</Type/Font/Subtype/Type3/FontMatrix[1 0 0 1 0 0]/FontBBox[0 0 50 70]/CharProcs<</g0 3 0 R>>" +
			"/Encoding<</Differences[97" + strings.Repeat("/g0", 26) + "]>>/FirstChar 97/LastChar 122/Widths[" + strings.Repeat("50 ", 26) + "]>>",
		objects: []string{stream("", "50 0 0 0 40 70 d1 0 0 40 70 re f")},
	}
}

func cidFont(encoding, ordering, codes string) file {
	return file{
		content: "BT /C 10 Tf 100 700 Td <" + codes + "> Tj ET",
		fonts: "/C<</Type/Font/Subtype/Type0/BaseFont/X/Encoding/" + encoding + "/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/X" +
			"/CIDSystemInfo<</Registry(Adobe)/Ordering(" + ordering + ")/Supplement 0>>>>]>>",
	}
}

func TestTheTextOfGlyphs(t *testing.T) {
	const prose = "thequickbrownfoxjumpsoveralazyoldhound"
	tests := []struct {
		name string
		file file
		want string
	}{
		{"no space is made up", file{content: "BT /F 10 Tf 20 700 Td [(a b)-900(c)] TJ 0 -20 Td (d) Tj ET"}, "a| |b|c|d"},
		{"drawing order", file{content: text(90, 700, "b") + text(20, 700, "a")}, "b|a"},
		{"a hyphen at the end of a line", file{content: sample.Text("un-", "do")}, "u|n|-|d|o"},
		{"a soft hyphen that is drawn", mapped("ab", "b=00AD"), "a|-"},
		{"a ligature spelt out", mapped("aXb", "X=006600660069"), "a|ffi|b"},
		{"a dot named with a space", mapped("aX", "X=0020002E"), "a|."},
		{"a ligature of Unicode", mapped("aXb", "X=FB01"), "a|fi|b"},
		{"a surrogate pair", mapped("XXa", "X=D842DFB7"), "𠮷|𠮷|a"},
		{"Hebrew stays as it is drawn", mapped("ab 12 c", "a=05D0", "b=05D1", "c=05D2"), "א|ב| |1|2| |ג"},
		{"lam-alef spelt out", mapped("aXb", "a=062D", "X=06440627", "b=0635"), "ح|لا|ص"},
		{"lam-alef as a presentation form", mapped("aXb", "a=062D", "X=FEFC", "b=0635"), "ح|لا|ص"},
		{"lam-alef spelt from the left", mapped("X", "X=06270644"), "لا"},
		{"another Arabic ligature spelt out", mapped("aX", "a=062D", "X=06440645"), "ح|لم"},
		{"another presentation form", mapped("aX", "a=062D", "X=FC42"), "ح|لم"},
		{"a letter and its vowel", mapped("X abc", "X=0628064E"), "بَ| |a|b|c"},
		{"brackets in a Hebrew line", mapped("[1] a [b]", "a=05D0", "b=05D1"), "[|1|]| |א| |[|ב|]"},
		{"brackets in a Latin line", mapped("[x] [a] [y]", "a=05D0"), "[|x|]| |[|א|]| |[|y|]"},
		{"brackets named as they were typed", mapped("[a]", "a=05D0", "[=005D", "]=005B"), "[|א|]"},
		{"a ticked box in Wingdings", renamed(mapped("ab", "a=F0FE", "b=00A8"), "ABCDEF+Wingdings-Regular"), "☑|☐"},
		{"Symbol", renamed(mapped("ab", "a=F06D", "b=00D7"), "SymbolMT"), "μ|×"},
		{"a font that names nothing", cidFont("Identity-H", "Identity", "00410042"), "\uFFFD|\uFFFD"},
		{"one character of a missing font", cidFont("UniJIS-UCS2-H", "Japan1", "5186"), "円"},
		{"a space drawn alone", file{content: text(20, 700, "a") + text(26, 700, " ") + text(29, 700, "b")}, "a| |b"},
		{"made bold by drawing it again", file{content: text(20, 700, "12") + text(90, 700, "x") + "1 0 0 1 .3 .3 cm " + text(20, 700, "12")}, "x|1|2"},
		{"narrow letters drawn one by one", file{content: "BT /F 10 Tf 20 700 Td -.5 Tc (l) Tj (l) Tj (1) Tj (1) Tj ET"}, "l|l|1|1"},
		{"the same figure on the next line", file{content: sample.Text("12", "12")}, "1|2|1|2"},
		{"a few codes of a bitmap font", bitmapFont("ab"), "\uFFFD|\uFFFD"},
		{"codes that read as prose", bitmapFont(prose), strings.Join(strings.Split(prose, ""), "|")},
		{"actual text", file{content: text(10, 700, "a") + "/Span<</ActualText<FEFF0915093F>>>BDC " + text(20, 700, "x") + text(25, 700, "y") + "EMC"}, "a|कि"},
		{"actual text in PDFDocEncoding", file{content: "/Span<</ActualText(\\240\\204)>>BDC " + text(20, 700, "x") + "EMC"}, "€—"},
		{"actual text that says the same", file{content: "/Span<</ActualText(a b)>>BDC " + text(20, 700, "a") + text(90, 700, "b") + "EMC"}, "a|b"},
		{"empty actual text", file{content: "/Span<</ActualText()>>BDC " + text(20, 700, "7") + "EMC"}, "7"},
		{"actual text for several lines", file{content: "/Span<</ActualText(other)>>BDC " + sample.Text("a", "b") + "EMC"}, "a|b"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if got := textOf(read(t, test.file), "|"); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestThePlaceOfAGlyph(t *testing.T) {
	digit := text(20, 700, "1")
	tests := []struct {
		name string
		file file
		want string // x, y, advance, size and angle
	}{
		{"plain", file{content: digit}, "[20 100 5.6 10 0]"},
		{"size from the matrix", file{content: "BT /F 1 Tf 20 0 0 20 20 700 Tm (1) Tj ET"}, "[20 100 11.1 20 0]"},
		{"negative size", file{content: "BT /F -10 Tf -1 0 0 -1 20 700 Tm (1) Tj ET"}, "[20 100 5.6 10 0]"},
		{"narrowed", file{content: "50 Tz " + digit}, "[20 100 2.8 10 0]"},
		{"upwards", file{content: "BT /F 10 Tf 0 1 -1 0 20 700 Tm (1) Tj ET"}, "[20 100 5.6 10 270]"},
		{"slanting", file{content: "BT /F 10 Tf .7071 .7071 -.7071 .7071 20 700 Tm (1) Tj ET"}, "[20 100 5.6 10 315]"},
		{"ink that overhangs", file{content: "BT /I 10 Tf 20 700 Td (f) Tj ET", fonts: "/I<</Type/Font/Subtype/Type1/BaseFont/Times-Italic>>"}, "[20 100 2.8 10 0]"},
		{"cropped", file{content: digit, page: "/CropBox[10 100 500 750]"}, "[10 50 5.6 10 0]"},
		{"a quarter turn", file{content: digit, page: "/CropBox[10 100 500 750]/Rotate 90"}, "[600 10 5.6 10 90]"},
		{"a half turn", file{content: digit, page: "/CropBox[10 100 500 750]/Rotate 180"}, "[480 600 5.6 10 180]"},
		{"a quarter turn back", file{content: digit, page: "/CropBox[10 100 500 750]/Rotate -90"}, "[50 480 5.6 10 270]"},
		{"nested forms", file{content: "1 0 0 1 100 600 cm /A Do", resources: "/XObject<</A 3 0 R>>", objects: []string{
			stream("/Subtype/Form/BBox[0 0 99 99]/Matrix[2 0 0 2 0 0]/Resources<</XObject<</B 4 0 R>>>>", "1 0 0 1 5 5 cm /B Do"),
			form("/Matrix[1 0 0 1 3 0]", text(2, 5, "1")),
		}}, "[120 180 11.1 20 0]"},
		{"a bitmap font", bitmapFont("a"), "[20 100 5 10 0]"},
		{"vertical writing", cidFont("UniJIS-UCS2-V", "Japan1", "54088A08"), "[96.2 100 10 10 90]"},
		{"actual text", file{content: "/Span<</ActualText(x)>>BDC " + text(20, 700, "12") + "EMC"}, "[20 100 11.1 10 0]"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			glyphs := read(t, test.file).Glyphs
			if len(glyphs) == 0 {
				t.Fatal("there are no glyphs")
			}
			if g := glyphs[0]; numbers(g.X, g.Y, g.Advance, g.Size, g.Angle) != test.want || g.Vertical != (test.name == "vertical writing") {
				t.Errorf("got %+v, want %s", g, test.want)
			}
		})
	}
}

func TestTheColorOfAGlyph(t *testing.T) {
	for state, want := range map[string]color.NRGBA{
		"":                        {A: 255},
		"1 0 0 rg":                {R: 255, A: 255},
		"1 g 0 0 1 RG 1 Tr":       {B: 255, A: 255},
		"1 g 0 0 1 RG 2 Tr":       {B: 255, A: 255},
		"1 0 0 rg 0 G 2 Tr":       {R: 255, A: 255},
		"3 Tr":                    {},
		"/Clear gs 0 0 0 rg 0 Tr": {},
	} {
		g := read(t, file{content: state + " " + text(20, 700, "1"), resources: "/ExtGState<</Clear<</ca 0>>>>"}).Glyphs[0]
		if g.Color != want || g.Invisible != (want.A == 0) {
			t.Errorf("%q: got %+v, want %v", state, g, want)
		}
	}
}

func TestWhatIsOutOfSight(t *testing.T) {
	layered := func(content string, forms ...string) file {
		return file{
			content: content, resources: "/Properties<</On 3 0 R/Off 4 0 R>>/XObject<</A 5 0 R/B 6 0 R>>",
			catalog: "/OCProperties<</OCGs[3 0 R 4 0 R]/D<</OFF[4 0 R]>>>>",
			objects: append([]string{"<</Type/OCG/Name(On)>>", "<</Type/OCG/Name(Off)>>"}, forms...),
		}
	}
	missingFont := cidFont("UniJIS-UCS2-H", "Japan1", "54088A08")
	missingFont.content, missingFont.resources = "/OC/On BDC "+missingFont.content+" EMC", "/Properties<</On<</Type/OCG/Name(On)>>>>"
	tests := []struct {
		name string
		file file
		want string
	}{
		{"off the page", file{content: text(20, 900, "out") + text(589, 700, "1234")}, "12"},
		{"cropped away", file{content: text(20, 700, "out") + text(20, 100, "in"), page: "/CropBox[0 0 600 400]"}, "in"},
		{"clipped", file{content: "q 0 690 31 20 re W n " + text(20, 700, "1234") + text(20, 600, "out") + "Q " + text(20, 500, "in")}, "12in"},
		{"clipped to nothing", file{content: "22 702 0 0 re W n " + text(20, 700, "out")}, ""},
		{"outside its form", file{content: "/A Do", resources: "/XObject<</A 3 0 R>>", objects: []string{form("", text(5, 5, "in")+text(5, 50, "out"))}}, "in"},
		{"a copy in sight", file{content: "q 0 0 9 9 re W n " + text(20, 700, "in") + "Q " + text(20, 700, "in")}, "in"},
		{"drawn once for each cell", file{content: "q 0 0 31 800 re W n " + text(20, 700, "1234") + "Q 31 0 99 800 re W n " + text(20, 700, "1234")}, "1234"},
		{"a hidden layer", layered("/OC/Off BDC " + text(20, 700, "in") + text(20, 600, "out") + "EMC /OC/On BDC " + text(20, 700, "in") + "EMC"), "in"},
		{"a layer in a hidden one", layered("/OC/Off BDC /OC/On BDC " + text(20, 700, "out") + "EMC EMC /OC/On BDC " + text(20, 600, "in") + "EMC"), "in"},
		{"a form in a hidden layer", layered("/A Do 1 0 0 1 0 50 cm /B Do", form("/OC 4 0 R", text(5, 5, "out")), form("/OC 3 0 R", text(5, 5, "in"))), "in"},
		{"recognised text in a layer", layered("/OC/On BDC 3 Tr " + text(20, 700, "in") + "EMC"), "in"},
		{"a layer of text in a missing font", missingFont, "合計"},
		{"a layer of long small print", layered("/OC/On BDC BT /F 2 Tf 9 9 Td (" + strings.Repeat("in", 300) + ") Tj ET EMC"), strings.Repeat("in", 300)},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if got := textOf(read(t, test.file), ""); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
