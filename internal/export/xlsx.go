package export

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"winnow/internal/jsonvalue"
)

const (
	// exactDigits is how many significant digits a spreadsheet keeps of a number.
	exactDigits = 15
	// generalDigits is the longest whole number that the format General shows in full.
	generalDigits = 11
	cutMark       = "…[cut]"
	// heldColor is the pale yellow that spreadsheets have for "neutral".
	heldColor = "FFEB9C"
)

type xlsxWriter struct {
	book    *excelize.File
	columns []Column
	// text, whole and header are styles.
	text, whole, header int
	// held has, for each style of a value, the same with the colour of a held cell. The default style is 0.
	held map[int]int

	sheet                 *excelize.StreamWriter
	sheets, rows, maxRows int
	cells                 []any
	altered               tally
}

// NewXLSX starts a workbook. Its rows gather in a temporary file until Finish.
func NewXLSX(out io.Writer, columns []Column) (Writer, error) {
	w := &xlsxWriter{book: excelize.NewFile(), columns: columns, maxRows: excelize.TotalRows, cells: make([]any, len(columns))}
	// Left to itself, the library packs the whole workbook in memory.
	w.book.SetZipWriter(func(io.Writer) excelize.ZipWriter { return zip.NewWriter(out) })

	const wholeFormat, textFormat = 1, 49 // built into every spreadsheet
	for id, style := range map[*int]*excelize.Style{
		&w.text: {NumFmt: textFormat}, &w.whole: {NumFmt: wholeFormat}, &w.header: {NumFmt: textFormat, Font: &excelize.Font{Bold: true}},
	} {
		var err error
		if *id, err = w.book.NewStyle(style); err != nil {
			return w, err
		}
	}
	w.held = map[int]int{}
	for id, format := range map[int]int{0: 0, w.text: textFormat, w.whole: wholeFormat} {
		var err error
		fill := excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{heldColor}}
		if w.held[id], err = w.book.NewStyle(&excelize.Style{NumFmt: format, Fill: fill}); err != nil {
			return w, err
		}
	}
	return w, w.nextSheet()
}

func (w *xlsxWriter) nextSheet() (err error) {
	name := "documents"
	if w.sheets++; w.sheets == 1 {
		err = w.book.SetSheetName(w.book.GetSheetName(0), name)
	} else if err = w.sheet.Flush(); err == nil {
		name += " " + strconv.Itoa(w.sheets)
		_, err = w.book.NewSheet(name)
	}
	if err != nil {
		return err
	}
	if w.sheet, err = w.book.NewStreamWriter(name); err != nil {
		return err
	}
	const width = 18
	err = errors.Join(w.sheet.SetColWidth(1, len(w.columns), width),
		w.sheet.SetPanes(&excelize.Panes{Freeze: true, XSplit: 1, YSplit: 1, TopLeftCell: "B2", ActivePane: "bottomRight"}))
	header := make([]any, len(w.columns))
	for i, c := range w.columns {
		header[i] = excelize.Cell{StyleID: w.header, Value: fitCell(c.Name)}
	}
	w.rows = 1
	return errors.Join(err, w.sheet.SetRow("A1", header))
}

func (w *xlsxWriter) Write(row Row) error {
	if w.rows == w.maxRows {
		if err := w.nextSheet(); err != nil {
			return err
		}
	}
	for i := range row.Cells {
		w.cells[i] = w.cell(row.Cells, i)
	}
	for _, i := range row.Held {
		cell, isStyled := w.cells[i].(excelize.Cell)
		if !isStyled {
			cell.Value = w.cells[i]
		}
		w.cells[i] = excelize.Cell{StyleID: w.held[cell.StyleID], Value: cell.Value}
	}
	w.rows++
	return w.sheet.SetRow("A"+strconv.Itoa(w.rows), w.cells)
}

func (w *xlsxWriter) cell(row []json.RawMessage, i int) any {
	text := jsonvalue.Text(row[i])
	switch kind := jsonvalue.KindOf(row[i]); kind {
	case jsonvalue.Null:
		if !w.columns[i].Text {
			return nil
		}
		return excelize.Cell{StyleID: w.text} // for what a person types here
	case jsonvalue.True, jsonvalue.False:
		return kind == jsonvalue.True
	case jsonvalue.Number:
		if d, ok := jsonvalue.ParseDecimal(text); ok && len(d.Digits) <= exactDigits && max(d.Point, -d.Point) <= exactDigits {
			number, _ := strconv.ParseFloat(text, 64) // so few digits come back from a float as they were
			if d.Point > generalDigits && len(d.Digits) <= d.Point {
				return excelize.Cell{StyleID: w.whole, Value: number}
			}
			return number
		}
	}
	fitted := fitCell(text)
	if fitted != text {
		w.altered.add(row, w.columns[i])
	}
	return excelize.Cell{StyleID: w.text, Value: fitted}
}

// fitCell replaces what XML cannot hold, and cuts what a cell cannot.
func fitCell(text string) string {
	text = strings.Map(func(r rune) rune {
		if r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF {
			return '\uFFFD'
		}
		return r
	}, text)
	if len(text) <= excelize.TotalCellChars {
		return text
	}
	units, end := 0, 0
	for at, r := range text {
		if units <= excelize.TotalCellChars-len(cutMark) {
			end = at
		}
		if units += utf16.RuneLen(r); units > excelize.TotalCellChars {
			return text[:end] + cutMark
		}
	}
	return text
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
