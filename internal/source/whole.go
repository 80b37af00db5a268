package source

import (
	"bytes"
	"errors"
	"slices"

	"winnow/internal/display"
	xlsx "winnow/internal/source/convert/sheet"
)

// A table above either size is taken for an export whose --text-field was forgotten, never for one document.
const (
	maxWholeRows  = 1000
	maxWholeBytes = 200 << 10
)

const wholeFlag = "--whole-files"

func (o Options) hasRowFlags() bool {
	return o.TextField != "" || o.IDField != "" || o.MetaFields != nil || o.Delimiter != "" || o.Sheet != "" || o.HeaderRow != 0
}

// mayBeWhole reports whether a file of rows has failed only for want of a text field, and nobody has asked for rows.
func (s *settings) mayBeWhole(err error) bool {
	return !s.wantsRows && (errors.Is(err, errNoRows) || errors.As(err, new(*missingFieldError)) && !isOwnOutput(err))
}

// An outline is the size and shape of a file's tables, as far as it tells a document from an export.
type outline struct {
	rows, bytes int
	// isForm says that one of them is laid out for a reader.
	isForm bool
}

func (o outline) isSmall() bool { return o.rows <= maxWholeRows && o.bytes <= maxWholeBytes }

// takesWhole decides whether a file that has no text field is one document. A small one among PDFs and the like is.
// Any other is far more often an export, so it must also look like a form.
func (s *settings) takesWhole(f *file, o outline) bool {
	if isWhole := o.isSmall() && (o.isForm || f.listed && f.input.holdsDocuments()); !isWhole {
		return false
	}
	if s.takenWhole++; s.takenWhole == 1 {
		s.firstWhole = f.name
	}
	return true
}

func (s *settings) noteWholeFiles() {
	const advice = "To make each row a document, give --text-field."
	if s.takenWhole == 1 {
		s.note("%s has no field %q, so the whole file is one document. %s", s.firstWhole, defaultTextField, advice)
	} else if s.takenWhole > 1 {
		s.note("%s, such as %s, have no field %q, so each whole file is one document. %s",
			display.Count(s.takenWhole, "file"), s.firstWhole, defaultTextField, advice)
	}
}

// isForm takes how many cells are filled in each row of a table, and reports whether it is more than a
// list under a title: it has several lines above its widest row, or one and a total at the end.
func isForm(filled []int) bool {
	const linesOfLetterhead, cellsOfTotal = 3, 2
	if len(filled) == 0 {
		return false
	}
	widest := slices.Max(filled)
	// The header of a list may leave a column or two unnamed.
	above := slices.IndexFunc(filled, func(cells int) bool { return cells == widest || cells > max(widest/2, cellsOfTotal) })
	return above >= linesOfLetterhead || above > 0 && widest > cellsOfTotal && filled[len(filled)-1] <= cellsOfTotal
}

// add counts a row, and appends the number of its filled cells to filled if it has any.
func (o *outline) add(filled []int, cells []string) []int {
	o.bytes += int(sizeOf(cells))
	if count := len(tableRow{cells: cells}.asFields()); count > 0 {
		o.rows++
		return append(filled, count)
	}
	return filled
}

func outlineOfCSV(start []byte, delimiter string) outline {
	var o outline
	var filled []int
	reader := newCSVReader(bytes.NewReader(start), delimiter, maxWholeBytes)
	for row, ok := reader.next(); ok && o.isSmall(); row, ok = reader.next() {
		filled = o.add(filled, row.cells)
	}
	return outline{rows: o.rows, bytes: len(start), isForm: isForm(filled)}
}

func outlineOfWorkbook(book *xlsx.Workbook) (o outline) {
	for _, sheet := range book.Sheets {
		var filled []int
		for row, err := range sheet.Rows() {
			if err != nil || sheet.Hidden || !o.isSmall() { // an error is met again when the file is converted
				break
			}
			filled = o.add(filled, row.Plain)
		}
		o.isForm = o.isForm || isForm(filled)
	}
	return o
}
