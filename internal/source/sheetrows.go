package source

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"winnow/internal/display"
	xlsx "winnow/internal/source/convert/sheet"
)

// A sheetReader turns the rows of a sheet into items. A row's text and metadata are its cells as a person sees
// them. Its id comes from its plain cells under the header's main row, so no change in what is shown can move it.
type sheetReader struct {
	sheet
	settings     *settings
	shown, plain *table
	sameNames    bool

	hiddenRows, concealedCells, unsavedCells int
	hiddenColumns                            map[int]bool // those in which anything was left out
}

func newSheetReader(sheet sheet, s *settings) *sheetReader {
	r := &sheetReader{sheet: sheet, settings: s, hiddenColumns: map[int]bool{}}
	r.shown, r.plain = newTable(sheet.header.names), newTable(sheet.header.main)
	for column := range r.shown.names {
		if r.leavesOut(column) {
			r.shown.names[column] = ""
		}
	}
	r.sameNames = slices.Equal(r.shown.names, r.plain.names)
	return r
}

// leavesOut reports whether a column is hidden, and is not one that holds the text.
func (r *sheetReader) leavesOut(column int) bool {
	return r.HidesColumn(column) && !r.settings.aboutDocuments && !r.settings.isTextField(cellAt(r.shown.names, column))
}

// read yields the sheet's rows, and reports whether to go on. name is for notes.
func (r *sheetReader) read(name string, yield func(item, error) bool) bool {
	r.header.note(name, r.settings)
	unit, line := fmt.Sprintf("sheet %q, row", r.Name), 0
	for row, err := range r.Rows() {
		if err != nil {
			return yield(item{line: line + 1, unit: unit, problem: unreadable("the sheet cannot be read from here on: %v", err), hidesRows: true}, nil)
		}
		line = row.Line
		if it, ok := r.item(row); ok {
			if it.line, it.unit, it.sheet = line, unit, r.Name; !yield(it, nil) {
				return false
			}
		}
	}
	r.noteLeftOut(name)
	return true
}

func (r *sheetReader) item(row xlsx.Row) (_ item, ok bool) {
	s, plain := r.settings, plainRow(row)
	if r.header.covers(plain) || plain.filledWidth() > 0 && !r.plain.isData(plain) {
		return item{}, false
	}
	if row.Hidden && !s.aboutDocuments {
		r.hiddenRows++
		return item{}, false
	}
	unsavedBefore := r.unsavedCells
	shown := r.shownRow(row)
	switch {
	case shown.filledWidth() == 0 || plain.filledWidth() == 0:
		return item{}, false
	case max(sizeOf(shown.cells), sizeOf(plain.cells)) > s.MaxFileBytes:
		return item{problem: tooLong("the row", s.MaxFileBytes)}, true
	}
	it := r.shown.item(shown, s)
	it.raw = []byte(strings.Join(plain.cells, "\t"))
	if r.unsavedCells > unsavedBefore && it.problem == nil && (s.aboutDocuments || string(it.text) == xlsx.Unsaved) {
		it.problem = unreadable("a formula has no saved result: %s", recalculate)
	}
	if !r.sameNames || !slices.Equal(shown.cells, plain.cells) {
		former := r.plain.item(plain, s)
		former.raw = it.raw
		if former.id == "" && it.id != "" && s.TextField != "*" { // under a merged id cell, whose value would be lost
			value, _ := jsontext.AppendQuote(nil, it.id)
			it.others = append(it.others, field{name: cmp.Or(s.IDField, defaultIDField), value: value})
		}
		it.identifyAs(former)
	}
	return it, true
}

// identifyAs gives an item the id that another reading of the same row has.
func (it *item) identifyAs(plain item) {
	if it.id = plain.id; it.id == "" {
		it.hash = contentID(plain.content(), plain.others)
	}
	if !bytes.Equal(plain.content(), it.content()) {
		it.formerText = plain.content()
	}
}

// shownRow returns the cells that are to be read, and counts what is missing from them.
func (r *sheetReader) shownRow(row xlsx.Row) tableRow {
	cells := make([]string, len(row.Cells))
	for column, cell := range row.Cells {
		if r.leavesOut(column) {
			if cell.Text != "" {
				r.hiddenColumns[column] = true
			}
			continue
		}
		if cells[column] = cell.Text; cell.Concealed {
			r.concealedCells++
		} else if cell.Text == xlsx.Unsaved {
			r.unsavedCells++
		}
	}
	return tableRow{row.Line, cells}
}

const recalculate = "open the workbook in a spreadsheet program, recalculate it and save it"

func (r *sheetReader) noteLeftOut(name string) {
	var hidden []string
	for i, count := range []int{r.hiddenRows, len(r.hiddenColumns), r.concealedCells} {
		if count > 0 {
			hidden = append(hidden, display.Count(count, [...]string{"hidden row", "hidden column", "hidden cell"}[i]))
		}
	}
	if len(hidden) > 0 {
		r.settings.note("%s: left out %s.", name, strings.Join(hidden, " and "))
	}
	if r.unsavedCells > 0 {
		r.settings.note("%s: found %s with no saved result: %s.", name, display.Count(r.unsavedCells, "formula"), recalculate)
	}
}

func sizeOf(cells []string) (size int64) {
	for _, cell := range cells {
		size += int64(len(cell))
	}
	return size
}
