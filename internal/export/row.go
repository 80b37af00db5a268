package export

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"winnow/internal/jsonvalue"
	"winnow/internal/store/report"
)

// The keys of a JSON line, and as a rule the names of columns, that tell of held values.
const (
	heldColumn       = "held"
	incompleteColumn = "incomplete"
)

// lastColumn is a column that only some tables have.
type lastColumn func(report.Outcome) json.RawMessage

// addLastColumns gives way to the record's fields, which keep their names whether or not these columns are there.
func (l *Layout) addLastColumns(taken map[string]bool) {
	add := func(wanted bool, c Column, suffix string, cell lastColumn) string {
		for taken[c.Name] {
			c.Name += suffix
		}
		if wanted {
			l.Columns, l.last = append(l.Columns, c), append(l.last, cell)
		}
		return c.Name
	}
	const ours = "_by_winnow"
	add(l.options.Unread, Column{"unread", true}, "_in_file", func(o report.Outcome) json.RawMessage { return o.Unread })
	add(l.options.Marks.Confidence, Column{"lowest_confidence", false}, ours, lowestConfidence)
	l.held = add(l.options.Marks.Held, Column{heldColumn, true}, ours, heldPaths)
	l.incomplete = add(l.options.Marks.Held && l.options.WithoutHeld, Column{incompleteColumn, false}, ours,
		func(o report.Outcome) json.RawMessage { return strconv.AppendBool(nil, o.Incomplete) })
}

func lowestConfidence(o report.Outcome) json.RawMessage {
	if len(o.Confidence) == 0 {
		return nil
	}
	return jsonvalue.Encode(slices.Min(slices.Collect(maps.Values(o.Confidence))))
}

func heldPaths(o report.Outcome) json.RawMessage {
	if o.Held == nil {
		return nil
	}
	return jsonvalue.Encode(o.Held)
}

// Row is one outcome in a table.
type Row struct {
	// Cells has a value for each column, or nil where there is none.
	Cells []json.RawMessage
	// Held lists the columns in which a value is held.
	Held []int
}

// Row lays an outcome out.
func (l *Layout) Row(o report.Outcome) Row {
	row := Row{Cells: l.cells(o)}
	if o.Held == nil {
		return row
	}
	whole, without := row.Cells, l.cells(WithoutHeld(o))
	l.record.eachColumn(func(i int) {
		if !bytes.Equal(whole[i], without[i]) {
			row.Held = append(row.Held, i)
		}
	})
	if l.options.WithoutHeld {
		row.Cells = without
	}
	return row
}

func (l *Layout) cells(o report.Outcome) []json.RawMessage {
	text := func(s string) json.RawMessage {
		if s == "" {
			return nil
		}
		return jsonvalue.Quote(s)
	}
	row := make([]json.RawMessage, len(l.Columns))
	row[0], row[1] = text(o.ID), text(string(o.Status))
	next := len(leading)
	if l.options.Replaced {
		row[next] = strconv.AppendInt(nil, o.ReplacedRevision, 10)
		next++
	}
	if l.options.Candidates && o.Record == nil && o.Candidate != nil {
		o.Record, row[next] = o.Candidate, json.RawMessage("true")
	}
	l.record.fill(row, o.Record)
	l.meta.fill(row, o.Meta)
	cost, _ := o.Cost.MarshalJSON() // it cannot fail
	end := len(row) - len(l.last)
	copy(row[end-len(trailing):], []json.RawMessage{
		text(string(o.Reason)), text(o.Error), text(o.Model), strconv.AppendBool(nil, o.Fallback), o.Unchecked,
		text(o.CorrectedBy), strconv.AppendInt(nil, o.Attempts, 10), cost, text(o.Stamp), text(string(o.Verdict)),
	})
	for i, cell := range l.last {
		row[end+i] = cell(o)
	}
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

func (p *place) eachColumn(use func(index int)) {
	if p.whole {
		use(p.index)
	}
	for _, child := range p.children {
		child.eachColumn(use)
	}
}
