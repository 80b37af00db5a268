package pdfium_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"winnow/internal/source/convert/pdf/drawn"
	"winnow/internal/source/convert/pdf/pdfium"
	"winnow/internal/source/convert/sample"
)

// A file is a PDF of one page, 600 by 800 points. Its font F is Helvetica, and its objects are numbered from 3.
type file struct {
	content, fonts, resources, page, catalog string
	objects                                  []string
}

func (f file) bytes() []byte {
	page := "/Resources<</Font<</F" + helvetica + f.fonts + ">>" + f.resources + ">>" + f.page // the last entry of a name counts
	return []byte(sample.PDFExtras{Catalog: f.catalog, Page: page, Objects: f.objects}.PDF(f.content))
}

const helvetica = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"

func stream(entries, content string) string {
	return fmt.Sprintf("<<%s/Length %d>>\nstream\n%s\nendstream", entries, len(content), content)
}

// form is a form XObject of 100 by 20 points.
func form(entries, content string) string {
	return stream("/Subtype/Form/BBox[0 0 100 20]/Resources<</Font<</F"+helvetica+">>>>"+entries, content)
}

func text(x, y int, words string) string {
	return fmt.Sprintf("BT /F 10 Tf %d %d Td (%s) Tj ET ", x, y, words)
}

func use(t *testing.T, data []byte, use func(*pdfium.Document) error) {
	t.Helper()
	if err := pdfium.Read(t.Context(), data, use); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, f file) (page drawn.Page) {
	t.Helper()
	use(t, f.bytes(), func(d *pdfium.Document) (err error) {
		page, err = d.Page(0)
		return err
	})
	return page
}

func textOf(page drawn.Page, between string) string {
	var texts []string
	for _, g := range page.Glyphs {
		texts = append(texts, g.Text)
	}
	return strings.Join(texts, between)
}

// numbers writes lengths to a tenth of a point.
func numbers(values ...float32) string {
	rounded := make([]float64, len(values))
	for i, value := range values {
		rounded[i] = math.Round(float64(value)*10)/10 + 0 // adding 0 takes the sign from -0
	}
	return fmt.Sprint(rounded)
}

func sides(r drawn.Rect) string { return numbers(r.Left, r.Top, r.Right, r.Bottom) }
