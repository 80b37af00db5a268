// Package layout reads a page of a PDF as a person does: by where things stand, and not by the order in
// which they are drawn. It is pure.
//
// What cannot be seen is left out, and the rest is turned upright. Glyphs are joined into words, words into
// lines, and lines are cut into cells at wide gaps. Columns of prose are then read in turn, and the cells
// that line up become tables. Distances within text are in ems, which are multiples of the font's size.
package layout

import (
	"slices"

	"winnow/internal/content"
	"winnow/internal/source/convert/pdf/drawn"
)

// A Page is the reading of a page.
type Page struct {
	Text string
	// Words are ranges of Text.
	Words content.Words
	// Lack says what a person sees on the page and cannot learn from Text.
	Lack Lack
	// LookCloser, if not nil, tells a Scan from a Photograph and from a blank sheet, which lacks None. It is slow.
	LookCloser func() Lack
	// QuarterTurns is how far the page must be turned clockwise for its text to be upright.
	QuarterTurns int
}

// A Lack is a reason to look at a page itself. Of several, the greatest counts.
type Lack uint8

// The reasons.
const (
	None Lack = iota
	// Tangled text overlaps, or is arranged in a way that lines and cells do not convey.
	Tangled
	// Marks are ticks, ink or stamps that are not in the text.
	Marks
	// Characters are some that a font does not name.
	Characters
	Picture
	// Photograph is a picture that fills the page and is not of a sheet of paper, as on a cover.
	Photograph
	// Recognised text is what OCR has made of a scan.
	Recognised
	Garbled
	Scan
)

// IsTotal reports whether the page cannot be read from its text at all.
func (l Lack) IsTotal() bool { return l >= Garbled }

// A Reader reads the pages of one document, in order. Its zero value is ready for use.
type Reader struct {
	// carried is the last page's longest table, which this page may continue.
	carried    lead
	stationery stationery
}

// Read reads the next page, and overwrites its glyphs.
func (r *Reader) Read(page drawn.Page, pixels Pixels) Page {
	seen := look(page, canvasOf(boundsOf(page), pixels, boundsOf(page), false))
	glyphs, spelling := spell(seen.glyphs, boundsOf(page))
	glyphs = append(glyphs, typedGlyphs(page.Fields)...)
	angle := mainAngle(glyphs)
	toPage := turnOf(90 * float32(quarterOf(angle)))
	page.Shapes = joinSides(joinCombs(page.Shapes, glyphs, toPage.back()))
	glyphs, loose := markBoxes(page, glyphs, angle)
	s := survey{page: page, pixels: pixels, toPage: toPage, stationery: &r.stationery}
	pictures, shown := s.findPictures(glyphs, seen.isRecognised)
	for _, picture := range pictures {
		glyphs = append(glyphs, pictureGlyph(picture, angle))
	}

	w := writer{page: &page, text: make([]byte, 0, 2*len(glyphs)), words: make(content.Words, 0, len(glyphs)/4), carried: r.carried}
	lack := max(seen.lack, spelling)
	if slices.ContainsFunc(page.Fields, isInk) {
		lack = max(lack, Marks)
	}
	for _, f := range frames(page, glyphs, angle) {
		lack = max(lack, w.writeFrame(f))
		if f.isMain && f.hasLooseMarks(loose) {
			lack = max(lack, Marks)
		}
	}
	r.carried = w.next
	read := Page{Text: string(w.text), Words: w.words, Lack: max(lack, shown)}
	if shown == Scan {
		read.LookCloser = closerLook(page, pixels, lack)
	}
	// A stamp says nothing of the scan under it, and vertical writing is upright as it is.
	if !read.Lack.IsTotal() && !slices.ContainsFunc(glyphs, func(g drawn.Glyph) bool { return g.Vertical }) {
		read.QuarterTurns = (4 - quarterOf(angle)) % 4
	}
	return read
}
