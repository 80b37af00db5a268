package export

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/xuri/excelize/v2"

	"winnow/internal/jsonvalue"
)

const (
	// exactDigits is how many significant digits a spreadsheet keeps of a number.
	exactDigits = 15
	// generalDigits is the longest whole number that the format General shows in full.
	generalDigits = 11
)

type xlsxWriter struct {
	book   *excelize.File
	styles map[look]int
	tables []*xlsxTable
	// isWrapped says that the rows are made tall enough to read.
	isWrapped, forReview bool
	maxRows              int
	// altered counts the cells that could not hold their value, apart from longLists, which their own sheets hold.
	altered, longLists tally
}

// An xlsxTable is the sheets of the records, or of one list.
type xlsxTable struct {
	*Layout
	// choices has, by column, the cells that list its choices.
	choices      map[int]string
	stream       *excelize.StreamWriter
	sheets, rows int
	cells        []any
}

// NewXLSX starts a workbook, with a sheet for each of the layout's lists. The rows gather in temporary files until Finish.
func NewXLSX(out io.Writer, layout *Layout) (_ Writer, err error) {
	w := &xlsxWriter{book: excelize.NewFile(), maxRows: excelize.TotalRows, forReview: layout.options.ForReview}
	w.isWrapped = w.forReview || layout.options.Documents
	// Left to itself, the library packs the whole workbook in memory.
	w.book.SetZipWriter(func(io.Writer) excelize.ZipWriter { return zip.NewWriter(out) })
	w.styles, err = addStyles(w.book, w.isWrapped)
	err = cmp.Or(err, w.book.SetSheetName(w.book.GetSheetName(0), string(layout.sheet)))
	for _, l := range layout.withLists() {
		w.tables = append(w.tables, &xlsxTable{Layout: l, cells: make([]any, len(l.Columns))})
	}
	err = cmp.Or(err, w.addChoices())
	for _, t := range w.tables {
		if err == nil {
			err = w.nextSheet(t)
		}
	}
	return w, err
}

func (w *xlsxWriter) nextSheet(t *xlsxTable) (err error) {
	if t.sheets++; t.sheets > 1 {
		err = t.stream.Flush()
	}
	name := t.sheet.numbered(t.sheets)
	if err == nil {
		_, err = w.book.NewSheet(name)
	}
	if err == nil {
		err = w.addHelp(t, name) // first, since a sheet cannot be changed once it is streamed
	}
	if err != nil {
		return err
	}
	if t.stream, err = w.book.NewStreamWriter(name); err != nil {
		return err
	}
	header := make([]any, len(t.Columns))
	for i, c := range t.Columns {
		header[i] = excelize.Cell{StyleID: w.styles[look{format: textFormat, isHeader: true}], Value: fitCell(c.Name)}
	}
	t.rows = 1
	frozen := t.indexOf(statusColumn)
	if t.list != nil {
		frozen = t.indexOf(positionColumn) + 1
	}
	panes := &excelize.Panes{Freeze: true, XSplit: frozen, YSplit: 1, TopLeftCell: cellName(frozen, 2), ActivePane: "bottomRight"}
	return errors.Join(t.setColumns(w.styles[look{format: textFormat}]), t.stream.SetPanes(panes), t.stream.SetRow("A1", header))
}

func (w *xlsxWriter) Write(row Row) error {
	t := w.tables[slices.IndexFunc(w.tables, func(t *xlsxTable) bool { return t.Layout == row.layout })]
	if t.rows == w.maxRows {
		if err := w.nextSheet(t); err != nil {
			return err
		}
	}
	var options excelize.RowOpts
	for i, c := range t.Columns {
		value, format := w.cell(row, i)
		t.cells[i] = nil
		if style := w.styles[look{format: format, isHeld: slices.Contains(row.Held, i)}]; value != nil || style != 0 {
			t.cells[i] = excelize.Cell{StyleID: style, Value: value}
		}
		if text, isText := value.(string); isText && w.isWrapped {
			options.Height = max(options.Height, heightOf(text, c))
		}
	}
	t.rows++
	return t.stream.SetRow("A"+strconv.Itoa(t.rows), t.cells, options)
}

func (w *xlsxWriter) cell(row Row, i int) (any, numberFormat) {
	c, text := row.layout.Columns[i], jsonvalue.Text(row.Cells[i])
	kind := c.kindOf(row.Cells[i])
	switch kind {
	case jsonvalue.Null:
		if c.Text {
			return nil, textFormat // for what a person types here
		}
		return nil, generalFormat
	case jsonvalue.True, jsonvalue.False:
		return kind == jsonvalue.True, generalFormat
	case jsonvalue.Number:
		if d, ok := jsonvalue.ParseDecimal(text); ok && len(d.Digits) <= exactDigits && max(d.Point, -d.Point) <= exactDigits {
			number, _ := strconv.ParseFloat(text, 64) // so few digits come back from a float as they were
			if d.Point > generalDigits && len(d.Digits) <= d.Point {
				return number, wholeFormat
			}
			return number, generalFormat
		}
	}
	fitted := fitCell(text)
	switch {
	case fitted == text:
	case kind == jsonvalue.Array && c.hasSheet:
		w.longLists.add(row.Cells, c)
	default:
		w.altered.add(row.Cells, c)
	}
	return fitted, textFormat
}

func (w *xlsxWriter) Finish() ([]string, error) {
	notes := slices.Concat(
		w.altered.notes("xlsx holds no control character and at most 32,767 characters in a cell, which altered %s. CSV and JSON Lines have them whole."),
		w.longLists.notes("A list is too long for %s. Its own sheet has it whole."))
	for _, t := range w.tables {
		if err := t.stream.Flush(); err != nil {
			return nil, err
		}
		if t.sheets > 1 {
			notes = append(notes, fmt.Sprintf("The rows of %s fill %d sheets.", t.sheet, t.sheets))
		}
	}
	return notes, w.book.Write(io.Discard) // the zip writer has the real destination
}

func (w *xlsxWriter) Close() error { return w.book.Close() }
