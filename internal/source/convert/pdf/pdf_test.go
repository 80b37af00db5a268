package pdf_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"winnow/internal/content"
	"winnow/internal/source/convert"
	"winnow/internal/source/convert/converttest"
	"winnow/internal/source/convert/sample"
)

var prose = slices.Repeat([]string{"Please pay the amount that is shown below within thirty days."}, 5)

// inBody is the content of a page with some lines in its middle.
func inBody(lines ...string) string { return "q 1 0 0 1 40 -300 cm " + sample.Text(lines...) + "Q\n" }

// pictureOf draws rows of grey pixels, in hexadecimal, over an area: "width 0 0 height left bottom".
func pictureOf(area string, rows ...string) string {
	return fmt.Sprintf("q %s cm BI /W %d /H %d /BPC 8 /CS /G /F /AHx ID %s> EI Q\n", area, len(rows[0])/2, len(rows), strings.Join(rows, ""))
}

// describe lists pictures as "name at place: what is unread", with ? if optional and * if drawn.
func describe(pictures []content.Picture) (described []string) {
	flag := map[bool]string{true: "?"}
	drawn := map[bool]string{true: "*"}
	for _, p := range pictures {
		described = append(described, fmt.Sprintf("%s at %d%s%s: %s", p.Name, p.At, flag[p.Optional], drawn[p.IsDrawn()], p.Unread))
	}
	return described
}

func TestWhichPagesAreShown(t *testing.T) {
	printed, blank := strings.Repeat("00FF", 60), strings.Repeat("FF", 120)
	file := sample.PDF(sample.Text("One"), inBody("Two")+pictureOf("400 0 0 200 50 100", printed), sample.Scan+sample.Text("Page 3"), "")
	const page, picture, scan = "600 0 0 800 0 0", "page 2 at 4?%s: page 2 has a picture", "page 3 at 19%s: page 3 is a scan"
	for name, c := range map[string]struct {
		file  string
		pages content.Pages
		blind bool
		want  []string
	}{
		"auto":                 {file: file, want: []string{fmt.Sprintf(picture, "*"), fmt.Sprintf(scan, "*")}},
		"no model sees images": {file: file, blind: true, want: []string{fmt.Sprintf(picture, ""), fmt.Sprintf(scan, "")}},
		"text":                 {file: file, pages: content.TextPages, want: []string{fmt.Sprintf(picture, ""), fmt.Sprintf(scan, "")}},
		"images": {
			file: file, pages: content.ImagePages,
			want: []string{"page 1 at 0?*: ", fmt.Sprintf(picture, "*"), fmt.Sprintf(scan, "*"), "page 4 at 26?*: "},
		},
		"stationery":                {file: sample.PDF(pictureOf(page, append([]string{printed}, slices.Repeat([]string{blank}, 9)...)...) + inBody(prose...))},
		"a scan under a long stamp": {file: sample.PDF(pictureOf(page, printed) + inBody(prose...)), want: []string{"page 1 at 0*: page 1 is a scan"}},
		"a picture that is typed on": {
			file: sample.PDF(pictureOf("400 0 0 200 50 350", printed) + inBody(prose...)), want: []string{"page 1 at 0?*: page 1 has a picture"},
		},
		"a small clipping": {
			file: sample.PDF(inBody(prose...) + pictureOf("150 0 0 40 50 500", blank, printed, blank, printed, blank)), want: []string{"page 1 at 0?*: page 1 has a picture"},
		},
		"a barcode":    {file: sample.PDF(inBody(prose...) + pictureOf("150 0 0 40 50 500", printed))},
		"a plain band": {file: sample.PDF(inBody(prose...) + pictureOf("400 0 0 60 50 500", "C0C0", "C0C0"))},
	} {
		t.Run(name, func(t *testing.T) {
			got := converttest.ReadWith(t, convert.PDF, c.file, convert.Options{MaxTextBytes: converttest.MaxText, SeesImages: !c.blind, Pages: c.pages})
			if !slices.Equal(describe(got.Pictures), c.want) {
				t.Errorf("got  %q\nwant %q\nfor the text %q", describe(got.Pictures), c.want, got.Text)
			}
		})
	}
}

func TestAScanGetsRoomBeforeOtherPages(t *testing.T) {
	const narrow = "/CropBox[0 0 600 6]" // quick to draw
	pages := append(slices.Repeat([]string{""}, content.MaxImages), sample.Scan)
	options := convert.Options{MaxTextBytes: converttest.MaxText, SeesImages: true, Pages: content.ImagePages}
	got := converttest.ReadWith(t, convert.PDF, sample.PDFExtras{Page: narrow}.PDF(pages...), options).Pictures
	if last := got[len(got)-1]; len(got) != content.MaxImages || last.Optional || !last.IsDrawn() {
		t.Errorf("got %q", describe(got))
	}
}

func TestWhiteTextIsReadOnlyWhereItShows(t *testing.T) {
	const gradient = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>/Pattern<</P<</PatternType 2/Shading" +
		"<</ShadingType 2/ColorSpace/DeviceGray/Coords[0 0 600 0]/Function<</FunctionType 2/Domain[0 1]/C0[0]/C1[0.3]/N 1>>>>>>>>>>"
	page := "1 g 0 0 600 800 re f /Pattern cs /P scn 0 750 600 30 re f 1 g " + sample.Text("Invoice", "", "", "Hidden")
	converttest.Want(t, converttest.Read(t, convert.PDF, sample.PDFExtras{Page: gradient}.PDF(page)), "Invoice", 0)
}

func TestWhatIsTypedOntoAPDFStandsInItsPlace(t *testing.T) {
	form := sample.PDFExtras{Catalog: "/AcroForm<</Fields[3 0 R]>>", Page: "/Annots[3 0 R 4 0 R]", Objects: []string{
		"<</Type/Annot/Subtype/Widget/FT/Tx/T(f1)/V(1.6 kg)/Rect[100 756 190 770]>>",
		"<</Type/Annot/Subtype/FreeText/Contents(Paid)/Rect[100 742 190 756]>>",
	}}
	converttest.Want(t, converttest.Read(t, convert.PDF, form.PDF(sample.Text("Weight:", "Status:"))), "Weight: 1.6 kg\nStatus: Paid", 0)
}

func TestWordsAreRangesOfTheWholeText(t *testing.T) {
	got := converttest.Read(t, convert.PDF, sample.PDF(sample.Text("One"), inBody("Two")))
	if w := got.Words[len(got.Words)-1]; got.Text[w.Start:w.End] != "Two" || w.Box[0] != 60./600 || w.Box[1] != 332./800 {
		t.Errorf("got %v in %q", got.Words, got.Text)
	}
}

func TestEmbeddedFilesAreListedAsUnread(t *testing.T) {
	file := sample.PDFExtras{
		Catalog: "/Names<</EmbeddedFiles<</Names[(a) 3 0 R (b) 4 0 R]>>>>",
		Objects: []string{"<</Type/Filespec/F(factur-x.xml)>>", "<</Type/Filespec/F(prices.xlsx)>>"},
	}.PDF(sample.Text("Invoice"))
	if got := converttest.Read(t, convert.PDF, file).Unread; !slices.Equal(got, []string{`the file "prices.xlsx", which is embedded in the PDF`}) {
		t.Errorf("got %q", got)
	}
}

func TestAnAttachedPDFHasNoPages(t *testing.T) {
	got := converttest.Read(t, convert.Email, sample.Email(sample.Attachment("a.pdf", sample.PDF(sample.Text("One"), sample.Text("Two")))))
	if !strings.HasSuffix(got.Text, "One\nTwo") {
		t.Errorf("got %q", got.Text)
	}
}

func TestBadPDFs(t *testing.T) {
	key := strings.Repeat("k", 32)
	locked := sample.PDFExtras{Trailer: "/Encrypt 3 0 R/ID[(a)(a)]", Objects: []string{"<</Filter/Standard/V 1/R 2/P -4/O(" + key + ")/U(" + key + ")>>"}}
	converttest.WantError(t, convert.PDF, locked.PDF(sample.Text("secret")), "encrypted", false)
	converttest.WantError(t, convert.PDF, "%PDF-1.4\nand no more", "damaged", false)
	converttest.WantError(t, convert.PDF, sample.PDF(""), "no text", false)
	converttest.WantError(t, convert.PDF, sample.PDFExtras{Catalog: "/NeedsRendering true/AcroForm<</Fields[]/XFA[]>>"}.PDF(sample.Text("Wait")), "XFA form", false)
	converttest.WantError(t, convert.PDF, sample.PDF(sample.Text("Please wait...", "If this message is not eventually replaced")), "XFA form", false)
	converttest.WantError(t, convert.PDF, sample.PDF(slices.Repeat([]string{sample.Scan}, content.MaxImages+1)...), "50 images", true)
}
