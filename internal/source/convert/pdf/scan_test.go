package pdf_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"winnow/internal/source/convert"
	"winnow/internal/source/convert/converttest"
	"winnow/internal/source/convert/sample"
)

// paperWith is a picture of 300 by 400 pixels that fills a page, and has lines of print at some rows.
func paperWith(lines ...int) string {
	rows := slices.Repeat([]string{strings.Repeat("F8", 300)}, 400)
	rows[200] = strings.Repeat("F8", 4) + "00" + strings.Repeat("F8", 295) // dust
	for _, top := range lines {
		for y := range 4 {
			rows[top+y] = strings.Repeat("F8", 40) + strings.Repeat("00F8F8", 20) + strings.Repeat("F8", 200)
		}
	}
	return pictureOf("600 0 0 800 0 0", rows...)
}

func photograph() string {
	rows := make([]string, 400)
	for y := range rows {
		rows[y] = strings.Repeat(fmt.Sprintf("%02X", 20+y/4), 300)
	}
	return pictureOf("600 0 0 800 0 0", rows...)
}

func TestScansAndOtherPictures(t *testing.T) {
	const scan = "required: page %d is a scan"
	letter, stamp := inBody(slices.Repeat(prose, 3)...), inBody(prose[:3]...)
	printed, blank := strings.Repeat("00FFFF", 100), strings.Repeat("FF", 300)
	values := pictureOf("450 0 0 40 50 740", blank, printed, blank, printed, blank)
	for name, c := range map[string]struct {
		pages []string
		want  string
	}{
		"a photograph on the cover":       {[]string{photograph(), letter}, "optional: page 1 is a picture"},
		"nothing but a photograph":        {[]string{photograph()}, fmt.Sprintf(scan, 1)},
		"a blank sheet":                   {[]string{letter, paperWith()}, ""},
		"a drawing on a blank sheet":      {[]string{letter, paperWith() + "100 300 m 200 500 l 400 350 l S"}, "optional: page 2 has a picture"},
		"a sheet with one line":           {[]string{letter, paperWith(10)}, fmt.Sprintf(scan, 2)},
		"one line under a long stamp":     {[]string{paperWith(300) + stamp}, fmt.Sprintf(scan, 1)},
		"a top line under a long stamp":   {[]string{paperWith(50) + stamp}, fmt.Sprintf(scan, 1)},
		"a scan where stationery was":     {[]string{paperWith(20) + letter, paperWith(100, 110, 300) + stamp}, fmt.Sprintf(scan, 2)},
		"a short last page on stationery": {[]string{paperWith(20) + letter, paperWith(20) + inBody("Total 600.60")}, ""},
		"large values above the text":     {[]string{pictureOf("450 0 0 90 50 700", blank, printed, blank, printed, blank) + letter}, "optional: page 1 has a picture"},
		"values above the text":           {[]string{values + letter, values + letter}, "optional: page 1 has a picture"},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, p := range converttest.ReadWith(t, convert.PDF, sample.PDF(c.pages...), convert.Options{MaxTextBytes: converttest.MaxText}).Pictures {
				got = append(got, map[bool]string{true: "optional: ", false: "required: "}[p.Optional]+p.Unread)
			}
			if strings.Join(got, ", ") != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
