package export

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/store/report"
)

const (
	// maxDocumentChars is how much of a document's text a row holds. A spreadsheet's cell takes little more.
	maxDocumentChars = 32_000
	// DocumentCharsNeeded is enough of a text to tell whether it must be cut, even if it is all line ends of two characters.
	DocumentCharsNeeded = 2*maxDocumentChars + 2
)

// Row is one outcome, or one item of its record, in a table.
type Row struct {
	// Cells has a value for each column, or nil where there is none.
	Cells []json.RawMessage
	// Held lists the columns in which a value is held.
	Held []int
	// IsCut says that the row has only the start of its document's text.
	IsCut  bool
	layout *Layout
}

// Rows lays an outcome out, in this table and in those of its lists.
func (l *Layout) Rows(o report.Outcome) (rows []Row) {
	for _, table := range l.withLists() {
		for _, e := range table.list.entriesOf(o, l.options) {
			rows = append(rows, table.row(e))
		}
	}
	return rows
}

func (l *Layout) row(e entry) Row {
	o, row := e.outcome, Row{Cells: l.fieldCells(e.value), layout: l}
	if l.list == nil {
		l.meta.fill(row.Cells, o.Meta)
	}
	if o.Held != nil {
		whole, without := l.fieldCells(e.whole), l.fieldCells(e.without)
		l.record.eachColumn(func(p *place) {
			if !bytes.Equal(whole[p.index], without[p.index]) {
				row.Held = append(row.Held, p.index)
			}
		})
	}
	for _, c := range l.own {
		switch {
		case c.isBlankIn(o):
		case c.Name == checksumColumn:
			row.Cells[c.index] = text(l.checksum(func(p *place) string { return jsonvalue.Text(row.Cells[p.index]) }))
		case c.Name == documentColumn:
			whole := printable(strings.ReplaceAll(lineEnds.Replace(o.Document), "\f", "\n"))
			shown := cutAt(whole, maxDocumentChars)
			row.Cells[c.index], row.IsCut = text(shown), shown != whole
		default:
			row.Cells[c.index] = c.of(e)
		}
	}
	return row
}

func (l *Layout) fieldCells(value json.RawMessage) []json.RawMessage {
	row := make([]json.RawMessage, len(l.Columns))
	l.record.fill(row, value)
	return row
}

func (p *place) fill(row []json.RawMessage, value json.RawMessage) {
	if !p.spreads(value) {
		if p.whole {
			row[p.index] = value
		}
		return
	}
	for _, m := range jsonvalue.Members(value) {
		p.byName[m.Name].fill(row, m.Value)
	}
}

// checksum stands for the cells of a row's record, however a spreadsheet spells their numbers and truth values.
// The ledger does not keep a candidate that has been replaced, so nothing else tells that an old row of one is unedited.
func (l *Layout) checksum(cellOf func(*place) string) string {
	var cells []string
	l.record.eachColumn(func(p *place) {
		cell := strings.TrimSpace(lineEnds.Replace(fitCell(Unescape(cellOf(p)))))
		if number, isNumber := jsonvalue.ParseDecimal(cell); isNumber {
			cell = fmt.Sprint(number)
		} else if word := fold(cell); word == "true" || word == "false" {
			cell = word
		}
		if cell != "" {
			cells = append(cells, fold(p.column.Name)+"\x00"+cell)
		}
	})
	slices.Sort(cells)
	return fmt.Sprintf("c%.4x", sha256.Sum256([]byte(strings.Join(cells, "\x00"))))
}
