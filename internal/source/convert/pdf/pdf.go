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
		wanted, err := writeText(d, document)
		if err != nil {
			return err
		}
		return addImages(d, document, wanted)
	})
}

// DrawPage returns a page as it is displayed, which is the frame of the words' boxes. The first page is 1.
func DrawPage(ctx context.Context, data []byte, page int) (drawn llm.Image, err error) {
	err = pdfium.Read(ctx, data, func(document *pdfium.Document) error {
		if page < 1 || page > document.PageCount() {
			return fmt.Errorf("the PDF has no page %d", page)
		}
		drawn, err = document.Draw(page-1, imageSide, 0)
		return err
	})
	return drawn, err
}

// noteAttachments passes over the files that are for programs: an e-invoice's XML repeats its pages.
func noteAttachments(d *draft.Draft, names []string) {
	for _, name := range names {
		if ext := strings.ToLower(path.Ext(name)); ext != ".xml" && ext != ".joboptions" {
			d.NoteUnread(fmt.Sprintf("the file %.100q, which is embedded in the PDF", name))
		}
	}
}

// A wantedPage is one to show as an image.
type wantedPage struct {
	index, start, length, quarterTurns int
	lack                               layout.Lack
}

// writeText takes all the text first, so that too many scans are refused before any is drawn.
func writeText(d *draft.Draft, document *pdfium.Document) (wanted []wantedPage, err error) {
	var reader layout.Reader
	scans, hasText := 0, false
	for i := range document.PageCount() {
		drawing, err := document.Page(i)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			if err := d.Write("\f"); err != nil {
				return nil, err
			}
		}
		page := reader.Read(drawing, func(part image.Rectangle, onlyImages bool) *image.RGBA {
			return document.Pixels(i, layout.PixelSide, part, onlyImages)
		})
		if document.PageCount() == 1 && xfaPlaceholder.MatchString(page.Text) {
			return nil, errXFA
		}
		if page.Lack != layout.None || d.Pages == content.ImagePages {
			wanted = append(wanted, wantedPage{i, d.Len(), len(page.Text), page.QuarterTurns, page.Lack})
		}
		hasText = hasText || page.Lack != layout.Photograph && !page.Lack.IsTotal() && len(page.Text) > longestFolio
		if page.Lack.IsTotal() {
			scans++
		}
		if err := cmp.Or(d.WriteWords(page.Text, page.Words), d.RoomForImages(scans)); err != nil {
			return nil, err
		}
	}
	for i := range wanted {
		if wanted[i].lack == layout.Photograph && !hasText {
			wanted[i].lack = layout.Scan // the document has nothing else to be read by
		}
	}
	return wanted, nil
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
func addImages(d *draft.Draft, document *pdfium.Document, wanted []wantedPage) error {
	slices.SortStableFunc(wanted, func(a, b wantedPage) int { return cmp.Compare(b.lack, a.lack) })
	for _, page := range wanted {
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
