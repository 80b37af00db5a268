package pdf_test

import (
	"slices"
	"strings"
	"testing"

	"winnow/internal/content"
	"winnow/internal/source/convert"
	"winnow/internal/source/convert/converttest"
	"winnow/internal/source/convert/sample"
)

func TestAStampDoesNotHideAScan(t *testing.T) {
	stamped, prose := sample.Scan+sample.Text("Page 1"), strings.Repeat("word ", 21)+"end"
	converttest.Want(t, converttest.Read(t, convert.PDF, sample.PDF(stamped)), "Page 1", 1)
	converttest.Want(t, converttest.Read(t, convert.PDF, sample.PDF(stamped, sample.Text(prose))), "Page 1\f"+prose, 1)
}

func TestWhatIsTypedOntoAPDF(t *testing.T) {
	form := sample.PDFExtras{Catalog: "/AcroForm<</Fields[3 0 R]>>", Page: "/Annots[3 0 R 4 0 R]", Objects: []string{
		"<</Type/Annot/Subtype/Widget/FT/Tx/T(weight)/V(1.6 kg)/Rect[0 0 90 20]>>",
		"<</Type/Annot/Subtype/FreeText/Contents(Paid)/Rect[0 30 90 50]>>",
	}}
	converttest.Want(t, converttest.Read(t, convert.PDF, form.PDF(sample.Text("Order"))), "Order\n\nPaid\n\n1.6 kg", 0)
}

func TestAnAttachedPDFHasNoPages(t *testing.T) {
	content := converttest.Read(t, convert.Email, sample.Email(sample.Attachment("a.pdf", sample.PDF(sample.Text("One"), sample.Text("Two")))))
	if !strings.HasSuffix(content.Text, "One\nTwo") {
		t.Errorf("got %q", content.Text)
	}
}

func TestBadPDFs(t *testing.T) {
	key := strings.Repeat("k", 32)
	locked := sample.PDFExtras{Trailer: "/Encrypt 3 0 R/ID[(a)(a)]", Objects: []string{"<</Filter/Standard/V 1/R 2/P -4/O(" + key + ")/U(" + key + ")>>"}}
	converttest.WantError(t, convert.PDF, locked.PDF(sample.Text("secret")), "encrypted", false)
	converttest.WantError(t, convert.PDF, "%PDF-1.4\nand no more", "damaged", false)
	converttest.WantError(t, convert.PDF, sample.PDF(""), "no text", false)
	converttest.WantError(t, convert.PDF, sample.PDF(slices.Repeat([]string{sample.Scan}, content.MaxImages+1)...), "50 images", true)
}
