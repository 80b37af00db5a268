// Package pdf reads PDFs. Package pdfium finds what is drawn on each page, and package layout reads it.
package pdf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"path"
	"regexp"
	"slices"
	"strings"

	"winnow/internal/content"
	"winnow/internal/llm"
	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/pdf/layout"
	"winnow/internal/source/convert/pdf/pdfium"
)

// imageSide is the longer side of a drawn page in pixels: 170 dpi for A4, and
// about the most that providers take without shrinking it.
const imageSide = 2000

// longestFolio is the most bytes of a page that has only its number.
const longestFolio = 30

var errXFA = errors.New("the PDF is an XFA form, whose pages are only a placeholder: open it in Adobe Reader, and print it to a new PDF")

// xfaPlaceholder is the page that Adobe's programs write, for the forms that do not say that they are dynamic.
var xfaPlaceholder = regexp.MustCompile(`^Please wait\.*\s+If this message is not eventually replaced`)

// Read is the [draft.Reader] of PDFs.
func Read(ctx context.Context, d *draft.Draft, data []byte, _ string) error {
	return pdfium.Read(ctx, data, func(document *pdfium.Document) error {
		if document.IsDynamicXFA() {
			return errXFA
		}
		noteAttachments(d, document.Attachments())
		pages, err := writeText(d, document)
		if err != nil {
			return err
		}
		if err := confirmScans(d, pages); err != nil {
			return err
		}
		return addImages(d, document, pages)
	})
}

// Pages is a PDF that is open for drawing. It is not safe for concurrent use, and of no use after an error.
type Pages struct{ document *pdfium.Document }

// OpenPages opens a PDF until it is closed or ctx ends.
func OpenPages(ctx context.Context, data []byte) (Pages, error) {
	document, err := pdfium.Open(ctx, data)
	return Pages{document}, err
}

// Count is the number of pages.
func (p Pages) Count() int { return p.document.PageCount() }

// Sizes has the proportions of each page, or zeros for one that is damaged.
func (p Pages) Sizes() ([]image.Point, error) {
	sizes, err := p.document.PageSizes()
	return sizes, p.document.Cause(err)
}

// Draw returns a page as it is displayed, which is the frame of the words' boxes. The first has the index 0.
func (p Pages) Draw(index int) (llm.Image, error) {
	drawn, err := p.document.Draw(index, imageSide, 0)
	return drawn, p.document.Cause(err)
}

// Close frees the PDF's memory.
func (p Pages) Close() { p.document.Close() }

// noteAttachments passes over the files that are for programs: an e-invoice's XML repeats its pages.
func noteAttachments(d *draft.Draft, names []string) {
	for _, name := range names {
		if ext := strings.ToLower(path.Ext(name)); ext != ".xml" && ext != ".joboptions" {
			d.NoteUnread(fmt.Sprintf("the file %.100q, which is embedded in the PDF", name))
		}
	}
}

// A page is one that has been written, and may be shown as an image.
type page struct {
	index, start, length, quarterTurns int
	lack                               layout.Lack
	lookCloser                         func() layout.Lack
}

// writeText takes all the text first, so that too many scans are refused before any is drawn.
func writeText(d *draft.Draft, document *pdfium.Document) (pages []page, err error) {
	var reader layout.Reader
	for i := range document.PageCount() {
		drawing, err := document.Page(i)
		if err == nil && i > 0 {
			err = d.Write("\f")
		}
		if err != nil {
			return nil, err
		}
		read := reader.Read(drawing, func(part image.Rectangle, onlyImages bool) *image.RGBA {
			return document.Pixels(i, layout.PixelSide, part, onlyImages)
		})
		if document.PageCount() == 1 && xfaPlaceholder.MatchString(read.Text) {
			return nil, errXFA
		}
		pages = append(pages, page{i, d.Len(), len(read.Text), read.QuarterTurns, read.Lack, read.LookCloser})
		if err := d.WriteWords(read.Text, read.Words); err != nil {
			return nil, err
		}
	}
	return pages, nil
}

// confirmScans finds the photographs and blank sheets among pages of text. A document with no text needs all its pages.
func confirmScans(d *draft.Draft, pages []page) error {
	hasText := slices.ContainsFunc(pages, func(p page) bool { return !p.lack.IsTotal() && p.length > longestFolio })
	scans := 0
	for i := range pages {
		p := &pages[i]
		if hasText && p.lookCloser != nil && (scans == 0 || d.Draws()) { // else it is rejected already
			p.lack = p.lookCloser()
		}
		if p.lack.IsTotal() {
			scans++
		}
		if err := d.RoomForImages(scans); err != nil {
			return err
		}
	}
	return nil
}

// lacks says of a page what a model misses without its image.
var lacks = map[layout.Lack]string{
	layout.Tangled:    "has a layout that its text may not convey",
	layout.Marks:      "has drawn ticks or other marks",
	layout.Characters: "has characters that its fonts do not name",
	layout.Picture:    "has a picture",
	layout.Photograph: "is a picture",
	layout.Recognised: "is a scan, of which only the recognised text is read",
	layout.Garbled:    "has fonts that do not name their characters",
	layout.Scan:       "is a scan",
}

// addImages starts with the pages that lack most, since the last may find no room.
func addImages(d *draft.Draft, document *pdfium.Document, pages []page) error {
	pages = slices.DeleteFunc(pages, func(p page) bool { return p.lack == layout.None && d.Pages != content.ImagePages })
	slices.SortStableFunc(pages, func(a, b page) int { return cmp.Compare(b.lack, a.lack) })
	for _, page := range pages {
		p := content.Picture{Name: fmt.Sprint("page ", page.index+1), At: page.start, Length: page.length, Optional: !page.lack.IsTotal()}
		if page.lack != layout.None {
			p.Unread = p.Name + " " + lacks[page.lack]
		}
		if err := d.AddPicture(p, func() (llm.Image, error) { return document.Draw(page.index, imageSide, page.quarterTurns) }); err != nil {
			return err
		}
	}
	return nil
}
