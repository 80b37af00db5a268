package export

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"

	"winnow/internal/display"
	"winnow/internal/jsonvalue"
)

// Writer writes a table's rows as they come.
type Writer interface {
	Write(row Row) error
	// Finish completes the file, and returns what its reader should be told.
	Finish() (notes []string, err error)
	// Close lets go of temporary files, finished or not.
	Close() error
}

type csvWriter struct {
	out     *csv.Writer
	columns []Column
	cells   []string
	fragile tally
	// document is the index of the text, which is not read back, or -1.
	document int
}

// NewCSV starts a CSV file. Its cells are exact, apart from an apostrophe before what would run as a formula.
func NewCSV(out io.Writer, layout *Layout) (Writer, error) {
	columns := layout.Columns
	w := &csvWriter{out: csv.NewWriter(out), columns: columns, cells: make([]string, len(columns)), document: layout.indexOf(documentColumn)}
	for i, c := range columns {
		w.cells[i] = display.SpreadsheetText(c.Name)
	}
	return w, w.out.Write(w.cells)
}

func (w *csvWriter) Write(row Row) error {
	for i, value := range row.Cells {
		text := jsonvalue.Text(value)
		if i != w.document && isFragile(text, jsonvalue.KindOf(value)) {
			w.fragile.add(row.Cells, w.columns[i])
		}
		w.cells[i] = display.SpreadsheetText(text)
	}
	return w.out.Write(w.cells)
}

func (w *csvWriter) Finish() ([]string, error) {
	w.out.Flush()
	return w.fragile.notes("A spreadsheet that opens this CSV would drop zeros or digits from %s. Export xlsx for a spreadsheet."), w.out.Error()
}

func (*csvWriter) Close() error { return nil }

// isFragile reports whether a cell loses something when it is read as a floating-point number.
func isFragile(text string, kind jsonvalue.Kind) bool {
	if len(text) < 2 || kind != jsonvalue.String && len(text) <= exactDigits {
		return false
	}
	if startsOddly := text[0] == '+' || text[0] == '0' && text[1] != '.'; startsOddly || len(text) > exactDigits && text[0] <= '9' {
		number, isNumber := jsonvalue.ParseDecimal(text)
		return isNumber && (startsOddly || len(number.Digits) > exactDigits)
	}
	return false
}

// A tally counts cells of some kind, and remembers the first.
type tally struct {
	cells int
	first string
}

func (t *tally) add(row []json.RawMessage, c Column) {
	if t.cells++; t.cells == 1 {
		t.first = fmt.Sprintf("%s of %s", c.Name, jsonvalue.Text(row[0]))
	}
}

func (t *tally) notes(format string) []string {
	if t.cells == 0 {
		return nil
	}
	return []string{fmt.Sprintf(format, display.Count(t.cells, "cell")+", such as "+t.first)}
}
