package export

import (
	"archive/zip"
	"encoding/json"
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
	book    *excelize.File
	columns []Column
	styles  map[look]int
	// choices has, by column, the cells that list its choices.
	choices map[int]string
	// frozen counts the columns that stay in view, and document is the index of the text's, or -1.
	frozen, document int
	forReview        bool

	sheet                 *excelize.StreamWriter
	sheets, rows, maxRows int
	cells                 []any
	altered               tally
}

// NewXLSX starts a workbook. Its rows gather in a temporary file until Finish.
func NewXLSX(out io.Writer, layout *Layout) (_ Writer, err error) {
	w := &xlsxWriter{
		book: excelize.NewFile(), columns: layout.Columns, maxRows: excelize.TotalRows, cells: make([]any, len(layout.Columns)),
		frozen: layout.indexOf(statusColumn), document: layout.indexOf(documentColumn), forReview: layout.options.ForReview,
	}
	// Left to itself, the library packs the whole workbook in memory.
	w.book.SetZipWriter(func(io.Writer) excelize.ZipWriter { return zip.NewWriter(out) })
	if w.styles, err = addStyles(w.book, w.isWrapped()); err != nil {
		return w, err
	}
	if w.choices, err = addChoices(w.book, w.columns); err != nil {
		return w, err
	}
	return w, w.nextSheet()
}

// isWrapped reports whether the rows are made tall enough to read.
func (w *xlsxWriter) isWrapped() bool { return w.document >= 0 || w.forReview }

func (w *xlsxWriter) nextSheet() (err error) {
	name := "documents"
	if w.sheets++; w.sheets == 1 {
		err = w.book.SetSheetName(w.book.GetSheetName(0), name)
	} else if err = w.sheet.Flush(); err == nil {
		name += " " + strconv.Itoa(w.sheets)
		_, err = w.book.NewSheet(name)
	}
	if err == nil {
		err = w.addHelp(name) // first, since a sheet cannot be changed once it is streamed
	}
	if err != nil {
		return err
	}
	if w.sheet, err = w.book.NewStreamWriter(name); err != nil {
		return err
	}
	header := make([]any, len(w.columns))
	for i, c := range w.columns {
		header[i] = excelize.Cell{StyleID: w.styles[look{format: textFormat, isHeader: true}], Value: fitCell(c.Name)}
	}
	w.rows = 1
	panes := &excelize.Panes{Freeze: true, XSplit: w.frozen, YSplit: 1, TopLeftCell: cellName(w.frozen, 2), ActivePane: "bottomRight"}
	return errors.Join(w.setWidths(), w.sheet.SetPanes(panes), w.sheet.SetRow("A1", header))
}

func (w *xlsxWriter) Write(row Row) error {
	if w.rows == w.maxRows {
		if err := w.nextSheet(); err != nil {
			return err
		}
	}
	var options excelize.RowOpts
	for i := range row.Cells {
		value, format := w.cell(row.Cells, i)
		w.cells[i] = nil
		if style := w.styles[look{format: format, isHeld: slices.Contains(row.Held, i)}]; value != nil || style != 0 {
			w.cells[i] = excelize.Cell{StyleID: style, Value: value}
		}
		if text, isText := value.(string); isText && w.isWrapped() {
			options.Height = max(options.Height, heightOf(text, w.columns[i]))
		}
	}
	w.rows++
	return w.sheet.SetRow("A"+strconv.Itoa(w.rows), w.cells, options)
}

func (w *xlsxWriter) cell(row []json.RawMessage, i int) (any, numberFormat) {
	text := jsonvalue.Text(row[i])
	switch kind := jsonvalue.KindOf(row[i]); kind {
	case jsonvalue.Null:
		if w.columns[i].Text {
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
	if fitted != text {
		w.altered.add(row, w.columns[i])
	}
	return fitted, textFormat
}

func (w *xlsxWriter) Finish() ([]string, error) {
	if err := w.sheet.Flush(); err != nil {
		return nil, err
	}
	notes := w.altered.notes("xlsx holds no control character and at most 32,767 characters in a cell, which altered %s. CSV and JSON Lines have them whole.")
	if w.sheets > 1 {
		notes = append(notes, fmt.Sprintf("The rows fill %d sheets.", w.sheets))
	}
	return notes, w.book.Write(io.Discard) // the zip writer has the real destination
}

func (w *xlsxWriter) Close() error { return w.book.Close() }
