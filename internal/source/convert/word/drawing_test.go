package word_test

import (
	"fmt"
	"image"
	"testing"

	"winnow/internal/source/convert"
	"winnow/internal/source/convert/converttest"
	"winnow/internal/source/convert/raster"
	"winnow/internal/source/convert/sample"
)

const point = 12700

// textBox is written twice, as Word does.
func textBox(x, y int, content string) string {
	return fmt.Sprintf(`<r><AlternateContent><Choice Requires="wps"><drawing><anchor><positionH><posOffset>%d</posOffset></positionH>`+
		`<positionV><posOffset>%d</posOffset></positionV><extent cx="635000" cy="254000"/><graphic><graphicData><wsp><txbx><txbxContent>%s</txbxContent></txbx></wsp>`+
		`</graphicData></graphic></anchor></drawing></Choice><Fallback><pict><shape><txbxContent>%[3]s</txbxContent></shape></pict></Fallback></AlternateContent></r>`,
		x*point, y*point, content)
}

func graphic(side int, markup string) string {
	return fmt.Sprintf(`<r><drawing><inline><extent cx="%d" cy="%[1]d"/><graphic><graphicData>%s</graphicData></graphic></inline></drawing></r>`, side*point, markup)
}

func picture(side int, name string) string {
	return graphic(side, `<pic><blip r:embed="`+name+`"/></pic>`)
}

func TestDrawings(t *testing.T) {
	pictures := parts{"a.png": sample.PNG(900, 900), "a.emf": "drawing"}
	check(t, []example{
		{name: "a text box after its paragraph", body: p(text("12"), textBox(0, 0, line("Box")), text("50")), want: "1250\nBox"},
		{
			name: "text boxes by position", want: "| Net | 310 |\n| Tax | 62 |",
			body: p(textBox(100, 30, line("62")), textBox(100, 0, line("310")), textBox(0, 0, line("Net")), textBox(0, 30, line("Tax"))),
		},
		{name: "a watermark", body: p(`<r><pict><shape><textpath string="DRAFT"/></shape><shape style="visibility:hidden"><textpath string="OLD"/></shape></pict></r>`), want: "DRAFT"},
		{name: "pictures", body: p(text("See"), picture(300, "a.png"), text("here"), picture(12, "a.png")), parts: pictures, want: "See [Picture A] here"},
		{name: "an old-style picture", body: p(text("See"), `<r><pict><shape style="width:4in;height:300pt"><imagedata r:id="a.png"/></shape></pict></r>`), parts: pictures, want: "See [Picture A]"},
		{
			name: "pictures that cannot be shown", body: p(text("See"), picture(300, "a.emf"), picture(300, "linked")), parts: pictures,
			want: "See [Picture not shown] [Picture not shown]", unread: []string{"a picture: the format EMF is not supported", "a picture: it is not in the file"},
		},
		{
			name: "an embedded object", body: p(text("See"), `<r><object><shape><imagedata r:id="a.emf"/></shape><OLEObject ProgID="Equation.3"/></object></r>`), parts: pictures,
			want: "See [Embedded object not shown]", unread: []string{"an embedded object: only Equation.3 can show it"},
		},
		{name: "a missing chart", body: p(text("See"), graphic(300, `<chart r:id="a"/>`)), want: "See [Chart not shown]", unread: []string{"a chart: it is not in the file"}},
	})
}

func TestPastedScanIsRequired(t *testing.T) {
	got := converttest.Read(t, convert.Word, docx(p(picture(500, "a.png")), parts{"a.png": sample.PNG(900, 900)}))
	if len(got.Pictures) != 1 || got.Pictures[0].Optional {
		t.Errorf("got %d pictures, want one that is not optional", len(got.Pictures))
	}
}

func TestPictureIsCroppedAsDisplayed(t *testing.T) {
	cropped := graphic(300, `<pic><blip r:embed="a.png"/><srcRect t="50000" r="25%"/></pic>`)
	got := converttest.Read(t, convert.Word, docx(p(picture(300, "a.png"), cropped), parts{"a.png": sample.PNG(800, 800)}))
	converttest.Want(t, got, "[Picture A] [Picture B]", 2)
	if size := raster.Size(got.Pictures[1].Data); size != image.Pt(600, 400) {
		t.Errorf("got a picture of %v, want 600 by 400", size)
	}
}
