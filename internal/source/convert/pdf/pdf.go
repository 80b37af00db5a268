// Package pdf reads PDFs.
package pdf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"winnow/internal/content"
	"winnow/internal/llm"
	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/limit"
	"winnow/internal/source/convert/raster"

	"github.com/klippa-app/go-pdfium"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
)

const (
	pageTime   = 10 * time.Second // for its text; drawing it may take drawFactor times as long
	drawFactor = 3

	// stampLength is the most characters that a scanner or a registry is taken to print on a scan.
	stampLength = 100
)

// Read is the [draft.Reader] of PDFs.
func Read(ctx context.Context, d *draft.Draft, data []byte, _ string) error {
	return readPDFWithin(ctx, d, data, pageTime)
}

func readPDFWithin(ctx context.Context, d *draft.Draft, data []byte, perPage time.Duration) error {
	instance, err := newPDFium(ctx)
	if err != nil {
		return err
	}
	ctx, stop := context.WithTimeoutCause(ctx, limit.Time, fmt.Errorf("the PDF was not read within %s", limit.Time))
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(perPage, func() { cancel(errors.New("a page of the PDF was not read within the time limit")) })
	defer watchdog.Stop()

	return useUntil(ctx, instance, func() error {
		pages, err := openPDF(instance, data)
		if err != nil {
			return err
		}
		return readPages(d, pages, func(factor time.Duration) { watchdog.Reset(factor * perPage) })
	})
}

func openPDF(instance pdfium.Pdfium, data []byte) ([]pdfPage, error) {
	opened, err := instance.OpenDocument(&requests.OpenDocument{File: &data})
	switch {
	case errors.Is(err, pdfiumerrors.ErrPassword), errors.Is(err, pdfiumerrors.ErrSecurity):
		return nil, errors.New("the PDF is encrypted: save a copy that needs no password")
	case err != nil:
		return nil, errors.New("the file is a damaged PDF, or no PDF at all")
	}
	count, err := instance.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return nil, damagedPage(0, err)
	}
	form, err := instance.FPDF_GetFormType(&requests.FPDF_GetFormType{Document: opened.Document})
	if err != nil {
		return nil, damagedPage(0, err)
	}
	pages := make([]pdfPage, count.PageCount) // PDFium allows about a million
	for i := range pages {
		pages[i] = pdfPage{instance, requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: i}}, form.FormType}
	}
	return pages, nil
}

// readPages takes all the text first, so that too many scans are refused before any is drawn.
func readPages(d *draft.Draft, pages []pdfPage, allowTime func(factor time.Duration)) error {
	var scans, stamped, starts []int
	hasProse := false
	for i, page := range pages {
		allowTime(1)
		text, isScan, isStamped, err := inspectPage(page, !hasProse)
		if err != nil {
			return damagedPage(i, err)
		}
		hasProse = hasProse || utf8.RuneCountInString(text) > stampLength
		if isScan {
			scans = append(scans, i)
		} else if isStamped {
			stamped = append(stamped, i)
		}
		starts = append(starts, d.Len()+min(i, 1))
		if i > 0 {
			text = "\f" + text
		}
		if err := cmp.Or(d.Write(text), d.RoomForImages(len(scans))); err != nil {
			return err
		}
	}
	// Among pages of prose, a few words on a picture are a cover or a figure.
	if !hasProse {
		scans = slices.Sorted(slices.Values(append(scans, stamped...)))
	}
	if err := d.RoomForImages(len(scans)); err != nil {
		return err
	}
	for _, i := range scans {
		allowTime(drawFactor)
		name := fmt.Sprint("page ", i+1)
		err := d.AddPicture(content.Picture{Name: name, At: starts[i], Unread: name + " is a scan"}, func() (llm.Image, error) {
			picture, err := pages[i].draw()
			if err != nil {
				return llm.Image{}, damagedPage(i, err)
			}
			return raster.JPEG(picture)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// inspectPage returns a page's text, and whether it is a scan or may be one under a stamp.
func inspectPage(page pdfPage, lookForStamp bool) (text string, isScan, isStamped bool, err error) {
	if text, err = page.text(); err != nil {
		return "", false, false, err
	}
	switch text = tidyPageText(text); {
	case text == "":
		isScan, err = page.hasContent()
	case lookForStamp && utf8.RuneCountInString(text) <= stampLength:
		isStamped, err = page.isMostlyPicture()
	}
	if err != nil {
		return "", false, false, err
	}
	entries, err := page.entries()
	return strings.TrimSpace(text + "\n" + tidyPageText(strings.Join(entries, "\n"))), isScan, isStamped, err
}

// PDFium puts one of these for a hyphen at the end of a line, and joins the lines.
var pageSpelling = strings.NewReplacer("\x02", "-\n", "\ufffe", "-\n", "\r\n", "\n", "\r", "\n", "\f", "\n")

// tidyPageText returns "" for the noise that comes of fonts which do not say what their letters are.
func tidyPageText(text string) string {
	letters, noise := 0, 0
	text = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return r
		}
		letters++
		if unicode.IsControl(r) {
			r = utf8.RuneError
		}
		if r == utf8.RuneError || unicode.Is(unicode.Co, r) {
			noise++
		}
		return r
	}, pageSpelling.Replace(text))
	if 4*noise > letters {
		return ""
	}
	return strings.TrimSpace(text)
}

func damagedPage(index int, err error) error {
	cause, _, _ := strings.Cut(err.Error(), "\n") // a stack trace may follow
	return fmt.Errorf("page %d of the PDF is damaged, or needs more than %s of memory (%s)", index+1, limit.Size(pdfiumMemory), cause)
}
