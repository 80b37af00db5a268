package draft

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"

	"winnow/internal/content"
	"winnow/internal/source/convert/limit"
)

var (
	blue   = color.RGBA{R: 10, G: 70, B: 190, A: 255}
	yellow = color.RGBA{R: 255, G: 255, A: 255}
)

// printed returns a PNG file with lines of text.
func printed(t *testing.T, width, height int, ink, ground color.Color, text string) []byte {
	t.Helper()
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(picture, picture.Rect, image.NewUniform(ground), image.Point{}, draw.Src)
	for i, line := range strings.Split(text, "\n") {
		(&font.Drawer{Dst: picture, Src: image.NewUniform(ink), Face: basicfont.Face7x13, Dot: fixed.P(4, 14+20*i)}).DrawString(line)
	}
	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestPictureLeavesOutDecoration(t *testing.T) {
	strip := printed(t, 140, 20, color.Black, color.White, "Total 412.50")
	banner := printed(t, 600, 150, color.White, blue, "Meet us at the fair")
	card := printed(t, 500, 120, color.White, blue, "Payment sent\nAmount 412.50")
	tick, logo := printed(t, 16, 20, color.Black, color.White, "X"), printed(t, 40, 20, color.Black, color.White, "Acme")
	for name, c := range map[string]struct {
		before  string
		picture Embedded
		marked  bool
	}{
		"a strip of a screen":     {"Pay", Embedded{Data: strip, Aside: true}, true},
		"a strip of a dark one":   {"Pay", Embedded{Data: printed(t, 140, 20, color.White, color.Black, "412.50"), Aside: true}, true},
		"a highlighted cell":      {"Pay", Embedded{Data: printed(t, 90, 20, blue, yellow, "412.50"), Aside: true}, true},
		"artwork among text":      {"Pay", Embedded{Data: banner}, true},
		"artwork after a colon":   {"Pay:", Embedded{Data: banner, Aside: true}, true},
		"a large one named logo":  {"Pay", Embedded{Data: strip, Name: "logo.png", Width: 400, Height: 300}, true},
		"logout is no logo":       {"Pay", Embedded{Data: strip, Name: "logout.png"}, true},
		"a drawing":               {"Pay", Embedded{Data: []byte("EMF"), Width: 200, Height: 30}, true},
		"a remote photo":          {"Pay", Embedded{Missing: "remote", Width: 300}, true},
		"a remote one of no size": {"Pay", Embedded{Missing: "remote"}, true},
		"a signature banner":      {"Ann", Embedded{Data: banner, Aside: true}, false},
		"a card from an app":      {"Paid", Embedded{Data: card, Aside: true}, true},
		"a card in a signature":   {"Ann", Embedded{Data: card, InSignature: true}, true},
		"a letterhead":            {"", Embedded{Data: banner}, false},
		"a fill":                  {"Pay:", Embedded{Data: printed(t, 650, 200, blue, blue, "")}, false},
		"a named logo":            {"Pay", Embedded{Data: strip, Name: "AcmeLogo_2.png"}, false},
		"a tick beside a label":   {"Paid", Embedded{Data: tick, Width: 12, Height: 12}, true},
		"a tick named as an icon": {"Paid", Embedded{Missing: "remote", Name: "icon-check.png", Width: 12}, true},
		"a linked one in a cell":  {"Paid", Embedded{Missing: "remote", FillsCell: true, Width: 12}, true},
		"a linked icon":           {"Paid", Embedded{Missing: "remote", Width: 12}, false},
		"an icon in a signature":  {"Paid\nKind regards,\nAnn", Embedded{Data: tick, Width: 12, Height: 12}, false},
		"a coloured strip":        {"", Embedded{Data: printed(t, 300, 24, color.White, blue, "Sent 412.50")}, true},
		"a whole amount":          {"", Embedded{Data: printed(t, 300, 24, color.White, blue, "$293")}, true},
		"a large amount":          {"", Embedded{Data: printed(t, 60, 20, color.Black, color.White, "412.50"), Width: 180}, true},
		"a black logo":            {"", Embedded{Data: logo, Width: 180}, false},
		"a logo after a sign-off": {"Paid\nMit freundlichen Grüßen\nAnn", Embedded{Data: logo, Width: 180}, false},
		"in a quoted message":     {"Paid\nThanks\nFrom: Bo\nHere", Embedded{Data: logo, Width: 180}, true},
		"called a screenshot":     {"See the screenshot.", Embedded{Data: logo, Width: 180, Aside: true}, true},
		"a rule":                  {"Pay", Embedded{Data: []byte("EMF"), Width: 400, Height: 2}, false},
		"in a header":             {"Pay", Embedded{Data: strip, InMargin: true}, false},
		"a tracking pixel":        {"Pay", Embedded{Missing: "remote", Width: 1}, false},
	} {
		d := New(Options{MaxTextBytes: 100})
		f := NewFlow(d)
		f.Verbatim(c.before)
		f.Picture(c.picture)
		if marked, listed := strings.Contains(d.text.String(), "[Picture"), len(d.pictures)+len(d.unread) == 1; marked != c.marked || listed != c.marked {
			t.Errorf("%s: marked %v and listed %v, want %v", name, marked, listed, c.marked)
		}
	}
}

func TestDocumentOfScansCannotDoWithoutThem(t *testing.T) {
	scan, strip := printed(t, 600, 800, color.Black, color.White, "Invoice"), printed(t, 140, 20, color.Black, color.White, "412.50")
	for text, wantOptional := range map[string][]bool{
		"":                                  {false, false},
		"See the scan":                      {false, true},
		strings.Repeat("A real letter ", 9): {true, true},
	} {
		d := New(Options{MaxTextBytes: 1000, SeesImages: true})
		inner := d.Inner()
		f := NewFlow(inner)
		f.Label(strings.Repeat("Subject: long ", 20))
		f.Words(text)
		for _, data := range [][]byte{scan, strip, scan} {
			f.Picture(Embedded{Data: data})
		}
		err := d.Append(inner, "")
		got, contentErr := d.Content()
		var optional []bool
		for _, p := range got.Pictures {
			optional = append(optional, p.Optional)
		}
		if err != nil || contentErr != nil || !slices.Equal(optional, wantOptional) || !strings.HasSuffix(got.Text, "[Picture A] [Picture B] [Picture A]") {
			t.Errorf("%q: got %q, optional %v, errors %v, %v", text, got.Text, optional, err, contentErr)
		}
	}
}

func TestTooManyScansAreRefused(t *testing.T) {
	d := New(Options{MaxTextBytes: 1000, SeesImages: true})
	f := NewFlow(d)
	for i := range content.MaxImages + 1 {
		f.Picture(Embedded{Data: printed(t, 100+i, 20, color.Black, color.White, "412.50")})
	}
	if _, err := d.Content(); !errors.Is(err, limit.ErrTooLong) {
		t.Errorf("got %v", err)
	}
}

func TestAnIconInACellIsShownUnlessItIsALogo(t *testing.T) {
	for name, want := range map[string]string{"status-icon.png": "| Brakes | [Picture A] |", "logo.png": "| Brakes | |"} {
		d := New(Options{MaxTextBytes: 100})
		f := NewFlow(d)
		f.StartRow()
		f.StartCell()
		f.Words("Brakes")
		f.StartCell()
		f.Picture(Embedded{Data: printed(t, 16, 16, blue, blue, ""), Name: name})
		if f.EndRow(); d.text.String() != want {
			t.Errorf("%s: got %q", name, d.text.String())
		}
	}
}
