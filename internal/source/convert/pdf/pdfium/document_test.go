package pdfium_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"runtime"
	"strings"
	"testing"
	"time"

	"winnow/internal/source/convert/pdf/pdfium"
	"winnow/internal/source/convert/sample"
)

func firstPage(d *pdfium.Document) error {
	_, err := d.Page(0)
	return err
}

// endless has forms that each draw the next a hundred times.
func endless() []byte {
	f := file{content: "/X Do", resources: "/XObject<</X 3 0 R>>"}
	for next := 4; next < 12; next++ {
		f.objects = append(f.objects, form(fmt.Sprintf("/Resources<</XObject<</X %d 0 R>>>>", next), strings.Repeat("/X Do ", 100)))
	}
	return f.bytes()
}

func TestAPDFThatNeverFinishes(t *testing.T) {
	err := pdfium.ReadWithin(t.Context(), endless(), 100*time.Millisecond, firstPage)
	if err == nil || !strings.Contains(err.Error(), "not read within") {
		t.Errorf("got %v", err)
	}
	if got := textOf(read(t, file{content: sample.Text("Next")}), ""); got != "Next" {
		t.Errorf("the next file gave %q", got)
	}
}

func TestTheGarbageCollectorRunsWhileAPageIsRead(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := pdfium.Read(ctx, endless(), func(d *pdfium.Document) error {
		go func() {
			for range 3 {
				runtime.GC()
			}
			cancel()
		}()
		return firstPage(d)
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestBadFiles(t *testing.T) {
	key := strings.Repeat("k", 32)
	locked := sample.PDFExtras{Trailer: "/Encrypt 3 0 R/ID[(a)(a)]", Objects: []string{"<</Filter/Standard/V 1/R 2/P -4/O(" + key + ")/U(" + key + ")>>"}}
	sharedValue := file{
		page:    "/Annots[" + strings.Repeat("<</Subtype/FreeText/Rect[0 0 9 9]/AP<</N 3 0 R>>>>", 20) + "]",
		objects: []string{form("", strings.Repeat(" ", 4<<20))},
	}
	tests := []struct{ name, data, want string }{
		{"a password", locked.PDF(sample.Text("secret")), "encrypted"},
		{"cut short", "%PDF-1.4\nand no more", "damaged PDF"},
		{"a missing page", strings.Replace(sample.PDF(""), "Kids[3", "Kids[9", 1), "page 1 of the PDF is damaged"},
		{"one long text used many times", string(sharedValue.bytes()), "512 MiB"},
	}
	for _, test := range tests {
		if err := pdfium.Read(t.Context(), []byte(test.data), firstPage); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", test.name, err, test.want)
		}
	}
}

func TestAnImageLargerThanTheMemory(t *testing.T) {
	err := pdfium.Read(t.Context(), file{}.bytes(), func(d *pdfium.Document) error {
		_, err := d.Draw(0, 16_000, 0)
		return err
	})
	if err == nil || !strings.Contains(err.Error(), "512 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestEachPageHasItsOwnFont(t *testing.T) {
	const pages = 150 // more than are kept
	var contents []string
	for i := range pages {
		contents = append(contents, sample.Text(fmt.Sprint(i)))
	}
	use(t, []byte(sample.PDF(contents...)), func(d *pdfium.Document) error {
		for i := range max(d.PageCount(), pages) {
			if page, err := d.Page(i); err != nil || textOf(page, "") != fmt.Sprint(i) {
				t.Fatalf("page %d: got %q, %v", i, textOf(page, ""), err)
			}
		}
		return nil
	})
}

func TestDynamicXFA(t *testing.T) {
	const hybrid = "/AcroForm<</Fields[]/XFA 3 0 R>>"
	for catalog, want := range map[string]bool{"": false, hybrid: false, hybrid + "/NeedsRendering true": true} {
		use(t, file{catalog: catalog, objects: []string{stream("", "<xdp/>")}}.bytes(), func(d *pdfium.Document) error {
			if got := d.IsDynamicXFA(); got != want {
				t.Errorf("%q: got %v", catalog, got)
			}
			return nil
		})
	}
}

func TestDraw(t *testing.T) {
	const corner = "0 700 100 100 re f" // at the top left
	filled := file{
		page: "/Annots[3 0 R]", catalog: "/AcroForm<</Fields[3 0 R]>>",
		objects: []string{"<</Subtype/Widget/T(a)/FT/Tx/Rect[0 700 100 800]/AP<</N 4 0 R>>>>", form("", "0 0 100 20 re f")},
	}
	tests := []struct {
		name  string
		file  file
		turns int
		at    image.Point
		want  string // the kind of image, its size, and the colour at that point
	}{
		{"the paper", file{}, 0, image.Pt(150, 200), "*image.Gray (300,400) fff"},
		{"black", file{content: corner}, 0, image.Pt(20, 20), "*image.Gray (300,400) 000"},
		{"red", file{content: "1 0 0 rg " + corner}, 0, image.Pt(20, 20), "*image.YCbCr (300,400) f00"},
		{"turned", file{content: corner}, 1, image.Pt(380, 20), "*image.Gray (400,300) 000"},
		{"turned back", file{content: corner, page: "/Rotate 90"}, -1, image.Pt(20, 20), "*image.Gray (300,400) 000"},
		{"a form field", filled, 0, image.Pt(20, 20), "*image.Gray (300,400) 000"},
		{"an annotation", file{page: "/Annots[<</Subtype/Square/IC[0 0 1]/Rect[0 700 100 800]>>]"}, 0, image.Pt(20, 20), "*image.YCbCr (300,400) 00f"},
	}
	for _, test := range tests {
		use(t, test.file.bytes(), func(d *pdfium.Document) error {
			encoded, err := d.Draw(0, 400, test.turns)
			if err != nil {
				return err
			}
			picture, err := jpeg.Decode(bytes.NewReader(encoded.Data))
			if err != nil {
				return err
			}
			r, g, b, _ := picture.At(test.at.X, test.at.Y).RGBA()
			if got := fmt.Sprintf("%T %v %x%x%x", picture, picture.Bounds().Size(), r>>12, g>>12, b>>12); got != test.want {
				t.Errorf("%s: got %s, want %s", test.name, got, test.want)
			}
			return nil
		})
	}
}

func TestPixels(t *testing.T) {
	const content = "1 .2 0 rg 0 700 100 100 re f q 100 0 0 100 100 700 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q"
	use(t, file{content: content}.bytes(), func(d *pdfium.Document) error {
		for _, onlyImages := range []bool{true, false} {
			picture := d.Pixels(0, 400, image.Rect(10, 10, 500, 100), onlyImages)
			want := map[bool]string{true: "{255 255 255 255}", false: "{255 51 0 255}"}[onlyImages]
			if got := fmt.Sprint(picture.Rect, picture.At(20, 20), picture.At(70, 20)); got != "(10,10)-(300,100) "+want+" {128 128 128 255}" {
				t.Errorf("only images %v: got %s", onlyImages, got)
			}
		}
		return nil
	})
}
