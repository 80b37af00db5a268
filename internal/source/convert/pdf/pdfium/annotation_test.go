package pdfium_test

import (
	"bytes"
	"reflect"
	"strings"
	"testing"

	"winnow/internal/source/convert/pdf/drawn"
	"winnow/internal/source/convert/pdf/pdfium"
)

// annotated has one annotation, which may use object 4 as an appearance that shows some text.
func annotated(entries, shown, acroForm string) file {
	f := file{
		page:    "/Annots[null 3 0 R]",
		objects: []string{"<</Type/Annot/Rect[200 700 300 720]" + entries + ">>", form("", text(2, 5, shown))},
	}
	if strings.Contains(entries, "/Widget") {
		f.catalog = "/AcroForm<</Fields[3 0 R]/DA(/F 10 Tf)/DR<</Font<</F" + helvetica + ">>>>" + acroForm + ">>"
	}
	return f
}

func TestAnnotations(t *testing.T) {
	const (
		look   = "/AP<</N 4 0 R>>"
		states = "/AP<</N<</Yes 4 0 R>>>>"
		field  = "/Subtype/Widget/T(name)"
		radio  = field + "/FT/Btn/Ff 32768"
		choice = field + "/FT/Ch/Opt[[(de)(Germany)][(fr)(France)][(it)(Italy)]]"
	)
	tests := []struct{ name, entries, shown, acroForm, glyphs, fields string }{
		{name: "a formatted value", entries: field + "/FT/Tx/V(1200.504)" + look, shown: "$1,200.50", glyphs: "$1,200.50"},
		{name: "a rounded value", entries: field + "/FT/Tx/V(12.504)" + look, shown: "12.50", glyphs: "12.50"},
		{name: "no appearance", entries: field + "/FT/Tx/V<FEFF5408000D8A08>", fields: "合\n計"},
		{name: "an empty appearance", entries: field + "/FT/Tx/V(new)" + look, fields: "new"},
		{name: "a stale appearance", entries: field + "/FT/Tx/V(new)" + look, shown: "old", acroForm: "/NeedAppearances true", fields: "new"},
		{name: "text to scroll", entries: field + "/FT/Tx/V(one two)" + look, shown: "one", fields: "one two"},
		{name: "an empty field", entries: field + "/FT/Tx"},
		{name: "a password", entries: field + "/FT/Tx/Ff 8192/V(secret)"},
		{name: "a hidden field", entries: field + "/FT/Tx/F 2/V(x)" + look, shown: "x"},
		{name: "a field only for print", entries: field + "/FT/Tx/F 36/V(x)" + look, shown: "x"},
		{name: "a field off the page", entries: field + "/FT/Tx/V(x)/Rect[0 900 90 920]"},
		{name: "a drop-down", entries: choice + "/Ff 131072/V(fr)", fields: "France"},
		{name: "a drop-down typed into", entries: choice + "/Ff 393216/V(Peru)", fields: "Peru"},
		{name: "a list", entries: choice + "/Ff 2097152/V[(de)(it)]" + look, shown: "France", fields: "Germany, Italy"},
		{name: "a ticked box", entries: field + "/FT/Btn/V/Yes/AS/Yes" + states, shown: "4", fields: "[x]"},
		{name: "an empty box", entries: field + "/FT/Btn/V/Off/AS/Off" + states, shown: "4", fields: "[ ]"},
		{name: "a box with only a value", entries: field + "/FT/Btn/V/Yes", fields: "[x]"},
		{name: "a box with nothing", entries: field + "/FT/Btn", fields: "[ ]"},
		{name: "a chosen radio button", entries: radio + "/V/Yes/AS/Yes" + states, fields: "[x]"},
		{name: "a radio button given another's state", entries: radio + "/V/No/AS/No" + states, fields: "[ ]"},
		{name: "a signature", entries: field + "/FT/Sig" + look, shown: "Signed", glyphs: "Signed"},
		{name: "a text box", entries: "/Subtype/FreeText/Contents(Paid)" + look, shown: "Paid", glyphs: "Paid"},
		{name: "a text box with no appearance", entries: "/Subtype/FreeText/Contents(Paid)", fields: "Paid"},
		{name: "a stamp of text", entries: "/Subtype/Stamp" + look, shown: "VOID", glyphs: "VOID"},
		{name: "a stamp of no text", entries: "/Subtype/Stamp" + look, fields: "drawing"},
		{name: "ink", entries: "/Subtype/Ink/InkList[[200 700 300 720]]", fields: "drawing"},
		{name: "a highlight", entries: "/Subtype/Highlight" + look, shown: "x"},
		{
			name: "struck lines", entries: "/Subtype/StrikeOut/QuadPoints[200 720 300 720 200 710 300 710 200 710 250 710 200 700 250 700]",
			fields: "struck [200 80 300 90]; struck [200 90 250 100]",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			page := read(t, annotated(test.entries, test.shown, test.acroForm))
			var fields []string
			for _, field := range page.Fields {
				fields = append(fields, describe(field))
			}
			if glyphs := textOf(page, ""); glyphs != test.glyphs || strings.Join(fields, "; ") != test.fields {
				t.Errorf("got %q and %q, want %q and %q", glyphs, fields, test.glyphs, test.fields)
			}
		})
	}
}

func describe(field drawn.Field) string {
	switch {
	case field.Kind == drawn.TextField:
		return field.Text
	case field.Kind == drawn.StrikeOut:
		return "struck " + sides(field.Rect)
	case field.Kind == drawn.Drawing:
		return "drawing"
	case field.Checked:
		return "[x]"
	}
	return "[ ]"
}

func TestAValueStandsWhereItIsDrawn(t *testing.T) {
	f := annotated("/Subtype/Widget/T(a)/FT/Tx/V(7)/AP<</N 4 0 R>>", "7", "")
	f.content = "2 0 0 2 0 0 cm " + text(10, 350, "a") // the matrix is never restored
	f.page += "/Rotate 90"
	data := bytes.Replace(f.bytes(), []byte("/MediaBox[0 0 600 800]"), bytes.Repeat([]byte(" "), 22), 1)
	data = bytes.Replace(data, []byte("/Type/Pages"), []byte("/Type/Pages/MediaBox[0 0 600 800]"), 1)
	use(t, data, func(d *pdfium.Document) error {
		page, err := d.Page(0)
		if g := page.Glyphs[1]; numbers(page.Width, page.Height, g.X, g.Y, g.Size) != "[800 600 705 202 10]" {
			t.Errorf("got %+v", page)
		}
		return err
	})
}

func TestReadingAPageChangesNothing(t *testing.T) {
	f := annotated("/Subtype/FreeText/Contents(Paid)/AP<</N 4 0 R>>", "Paid", "")
	f.page = "/Annots[3 0 R<</Subtype/Square/C[1 0 0]/Rect[10 10 90 90]>>]"
	use(t, f.bytes(), func(d *pdfium.Document) error {
		before, _ := d.Draw(0, 400, 0)
		first, _ := d.Page(0)
		second, _ := d.Page(0)
		after, err := d.Draw(0, 400, 0)
		if len(first.Fields) != 1 || !reflect.DeepEqual(first, second) || !bytes.Equal(before.Data, after.Data) {
			t.Errorf("got %+v, then %+v, or another image", first, second)
		}
		return err
	})
}
