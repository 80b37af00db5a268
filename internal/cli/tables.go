package cli

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"

	"winnow/internal/app"
	"winnow/internal/display"
	"winnow/internal/jsonvalue"
)

// terminalCell is the widest cell of a table on a terminal. Elsewhere cells are whole.
const terminalCell = 100

type textTable struct {
	out   *bufio.Writer
	cut   bool
	table display.Table
}

func (t *textTable) Start(columns []string) error {
	t.table = display.Table{Header: columns, Right: map[int]bool{}}
	if t.cut {
		t.table.MaxCell = terminalCell
	}
	return nil
}

func (t *textTable) Row(cells []app.Cell) error {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i], t.table.Right[i] = string(cell.Text), cell.IsNumber()
	}
	t.table.Add(row...)
	return nil
}

func (t *textTable) End() error { return t.table.Write(t.out) }

type csvTable struct{ out *csv.Writer }

func (t csvTable) Start(columns []string) error { return t.out.Write(columns) }

func (t csvTable) Row(cells []app.Cell) error {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = display.SpreadsheetText(string(cell.Text))
	}
	return t.out.Write(row)
}

func (t csvTable) End() error {
	t.out.Flush()
	return t.out.Error()
}

// jsonTable writes an array with one object on each line, keys in the query's order.
type jsonTable struct {
	out  *bufio.Writer
	keys []json.RawMessage
	rows int
}

func (t *jsonTable) Start(columns []string) error {
	t.keys, t.rows = make([]json.RawMessage, len(columns)), 0
	seen := map[string]int{}
	for i, name := range columns {
		if seen[name]++; seen[name] > 1 { // a parser would keep only one of two equal keys
			name = fmt.Sprintf("%s_%d", name, seen[name])
		}
		t.keys[i] = jsonvalue.Encode(name)
	}
	return t.out.WriteByte('[')
}

func (t *jsonTable) Row(cells []app.Cell) error {
	var line bytes.Buffer
	if t.rows++; t.rows > 1 {
		line.WriteByte(',')
	}
	line.WriteString("\n{")
	encoder := newEncoder(&line)
	for i, cell := range cells {
		if i > 0 {
			line.WriteByte(',')
		}
		fmt.Fprintf(&line, "%s:", t.keys[i])
		if err := encoder.Encode(cell.Value()); err != nil {
			return err
		}
		line.Truncate(line.Len() - 1) // the encoder's newline
	}
	line.WriteByte('}')
	_, err := line.WriteTo(t.out)
	return err
}

func (t *jsonTable) End() error {
	_, err := t.out.WriteString("\n]\n")
	return err
}
