package sheet

import (
	"encoding/xml"
	"errors"
	"iter"

	"github.com/xuri/excelize/v2"

	"winnow/internal/source/convert/limit"
	"winnow/internal/source/convert/ooxml"
)

// A Row is one row of a sheet.
type Row struct {
	Line   int
	Hidden bool
	Cells  []Cell
	// Plain is the row's cells with no regard to what is hidden, merged or struck, and with numbers
	// as the library formats them. It identifies the row, so that better Cells never make it another.
	Plain []string
}

var errStopped = errors.New("no more rows are wanted")

// Rows yields the rows that hold anything of their own, from the top.
//
// The library's stream of rows tells only their text, and all else that it tells needs the whole sheet
// in memory. So the sheet is read twice side by side: by the library for its text, and here for the rest.
func (s *Sheet) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		library, err := s.book.file.Rows(s.Name)
		if err == nil {
			defer library.Close()
			r := rowReader{sheet: s, library: library, merger: merger{sheet: s, waiting: s.merges}, yield: yield}
			err = s.book.walk(s.markup, r.visit)
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(Row{}, err)
		}
	}
}

type rowReader struct {
	sheet       *Sheet
	library     *excelize.Rows
	libraryLine int
	merger      merger
	yield       func(Row, error) bool

	cells  cellReader
	row    Row
	stored []storedCell
}

func (r *rowReader) visit(token xml.Token, _ int) error {
	if c, isComplete := r.cells.visit(token); isComplete && (c.value != "" || c.isFormula || c.kind == "inlineStr") {
		if r.stored = append(r.stored, c); len(r.stored) > excelize.MaxColumns || c.column >= excelize.MaxColumns {
			return excelize.ErrColumnNumber
		}
	}
	if end, ends := token.(xml.EndElement); ends && end.Name.Local == "sheetData" {
		return r.flush()
	}
	start, starts := token.(xml.StartElement)
	if !starts || start.Name.Local != "row" {
		return nil
	}
	line := integer(start, "r")
	if line == 0 {
		line = r.row.Line + 1
	} else if line <= r.row.Line {
		return nil // to the library, a row that is out of order goes on the one before
	}
	err := r.flush()
	r.row, r.stored = Row{Line: line, Hidden: isHidden(start, "ht")}, r.stored[:0]
	return err
}

// flush yields the row that has been collected.
func (r *rowReader) flush() error {
	if len(r.stored) == 0 {
		return nil
	}
	formatted, err := r.formatted()
	if err != nil {
		return err
	}
	// The library puts a cell that is out of order after the others.
	for i := 1; i < len(r.stored); i++ {
		r.stored[i].column = max(r.stored[i].column, r.stored[i-1].column+1)
	}
	row := r.row
	row.Plain = r.sheet.book.plainRow(formatted, r.stored)
	row.Cells = make([]Cell, r.stored[len(r.stored)-1].column+1)
	for _, c := range r.stored {
		plain := ""
		if c.column < len(row.Plain) {
			plain = row.Plain[c.column]
		}
		row.Cells[c.column] = r.sheet.cell(c, plain)
	}
	if row.Cells = r.merger.apply(row.Line, row.Cells); !r.yield(row, nil) {
		return errStopped
	}
	return nil
}

// formatted brings the library to the current row, and returns its cells.
func (r *rowReader) formatted() (cells []string, err error) {
	defer limit.Recover(&err)
	for ; r.libraryLine < r.row.Line && err == nil; r.libraryLine++ {
		if !r.library.Next() {
			return nil, r.library.Error()
		}
		cells, err = r.library.Columns()
	}
	return cells, err
}

// A cellReader collects the cells of a sheet from its markup.
type cellReader struct {
	cell    storedCell
	text    richText
	next    int // the column of a cell that does not name its own
	inValue bool
}

func (r *cellReader) visit(token xml.Token) (cell storedCell, isComplete bool) {
	r.text.visit(token)
	switch t := token.(type) {
	case xml.StartElement:
		switch t.Name.Local {
		case "row":
			r.next = 0
		case "c":
			if column, _, err := excelize.CellNameToCoordinates(ooxml.Attribute(t, "r")); err == nil {
				r.next = column - 1
			}
			r.cell = storedCell{column: r.next, style: integer(t, "s"), kind: ooxml.Attribute(t, "t"), isRichData: ooxml.Attribute(t, "vm") != ""}
			r.next, r.text = r.next+1, richText{}
		case "f":
			r.cell.isFormula = true
		case "v":
			r.cell.hasValue, r.inValue = true, true
		}
	case xml.CharData:
		if r.inValue {
			r.cell.value += string(t)
		}
	case xml.EndElement:
		if r.inValue = false; t.Name.Local == "c" {
			r.cell.runs = r.text.runs
			return r.cell, true
		}
	}
	return storedCell{}, false
}
