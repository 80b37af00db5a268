package convert

import (
	"fmt"
	"image"
	"slices"
	"strings"
	"testing"
	"time"

	"winnow/internal/source/convert/sample"
)

func TestPDFPages(t *testing.T) {
	const white = "1 g 0 0 600 800 re f"
	content := read(t, PDF, sample.PDF(sample.Text("One", "a light-", "weight case"), "", white, sample.Scan, sample.Text("Five")))
	want(t, content, "One\na light-\nweight case\f\f\f\fFive", 1)
	scan := decoded(t, content.Images[0])
	if scan.Bounds().Size() != image.Pt(1500, 2000) || isLight(scan, 100, 100) || !isLight(scan, 1400, 100) {
		t.Errorf("the scan is not black beside white, at 1500 by 2000: %v", scan.Bounds())
	}
}

func TestAStampDoesNotHideAScan(t *testing.T) {
	stamped, prose := sample.Scan+sample.Text("Page 1"), strings.Repeat("word ", 21)+"end"
	want(t, read(t, PDF, sample.PDF(stamped)), "Page 1", 1)
	want(t, read(t, PDF, sample.PDF(stamped, sample.Text(prose))), "Page 1\f"+prose, 0)
}

func TestWhatIsTypedOntoAPDF(t *testing.T) {
	form := sample.PDFExtras{Catalog: "/AcroForm<</Fields[3 0 R]>>", Page: "/Annots[3 0 R 4 0 R]", Objects: []string{
		"<</Type/Annot/Subtype/Widget/FT/Tx/T(weight)/V(1.6 kg)/Rect[0 0 90 20]>>",
		"<</Type/Annot/Subtype/FreeText/Contents(Paid)/Rect[0 30 90 50]>>",
	}}
	want(t, read(t, PDF, form.PDF(sample.Text("Order"))), "Order\nPaid\nweight: 1.6 kg", 0)
}

func TestAnAttachedPDFHasNoPages(t *testing.T) {
	content := read(t, Email, sample.Email(sample.Attachment("a.pdf", sample.PDF(sample.Text("One"), sample.Text("Two")))))
	if !strings.HasSuffix(content.Text, "One\n\nTwo") {
		t.Errorf("got %q", content.Text)
	}
}

func TestNoiseIsNotText(t *testing.T) {
	if got := tidyPageText("\x01\x03 \ue001\ue002 a"); got != "" {
		t.Errorf("got %q", got)
	}
}

func TestBadPDFs(t *testing.T) {
	key := strings.Repeat("k", 32)
	locked := sample.PDFExtras{Trailer: "/Encrypt 3 0 R/ID[(a)(a)]", Objects: []string{"<</Filter/Standard/V 1/R 2/P -4/O(" + key + ")/U(" + key + ")>>"}}
	wantError(t, PDF, locked.PDF(sample.Text("secret")), "encrypted", false)
	wantError(t, PDF, "%PDF-1.4\nand no more", "damaged", false)
	wantError(t, PDF, sample.PDF(""), "no text", false)
	wantError(t, PDF, sample.PDF(slices.Repeat([]string{sample.Scan}, MaxImages+1)...), "50 images", true)
}

func TestAPDFThatNeverFinishes(t *testing.T) {
	// Each of these forms draws the next a hundred times.
	var forms []string
	for next := 4; next < 12; next++ {
		content := strings.Repeat("/X Do ", 100)
		forms = append(forms, fmt.Sprintf("<</Subtype/Form/BBox[0 0 9 9]/Resources<</XObject<</X %d 0 R>>>>/Length %d>>\nstream\n%s\nendstream", next, len(content), content))
	}
	file := strings.Replace(sample.PDFExtras{Objects: forms}.PDF("/X Do"), "/Resources<</Font", "/Resources<</XObject<</X 3 0 R>>/Font", 1)
	err := readPDFWithin(t.Context(), &draft{maxText: roomy}, []byte(file), 100*time.Millisecond)
	if err == nil || !strings.Contains(err.Error(), "not read within") {
		t.Errorf("got %v", err)
	}
	want(t, read(t, PDF, sample.PDF(sample.Text("Next"))), "Next", 0)
}
