package export

import (
	"encoding/json"
	"io"

	"winnow/internal/jsonvalue"
	"winnow/internal/store/report"
)

// An entry is what one row shows, in any format: a record or an item, with its document's outcome.
type entry struct {
	item
	// outcome has only the marks of the item's own values.
	outcome report.Outcome
	// whole is the item as it is stored, and without the same with null for each held value.
	whole, without json.RawMessage
}

// Shown is the record that a table shows of an outcome, if any.
func (o Options) Shown(record, candidate json.RawMessage) json.RawMessage {
	if record == nil && o.Candidates {
		return candidate
	}
	return record
}

func (l *List) entriesOf(o report.Outcome, options Options) (entries []entry) {
	held, shown := setOf(o.Held), o
	if options.WithoutHeld {
		shown = WithoutHeld(o)
	}
	items := l.itemsOf(options.Shown(o.Record, o.Candidate))
	if items == nil && options.EveryDocument {
		items = []item{{}}
	}
	for _, it := range items {
		e := entry{item: it, outcome: shown, whole: it.value, without: it.value}
		if l != nil && (o.Held != nil || o.Confidence != nil) {
			e.outcome.Marks = marksOf(it, held, shown.Confidence)
		}
		if e.outcome.Held != nil {
			e.without = replace(it.Place, it.value, held, json.RawMessage("null"))
		}
		if e.outcome.Incomplete = options.WithoutHeld && e.outcome.Held != nil; e.outcome.Incomplete {
			e.value = e.without
		}
		entries = append(entries, e)
	}
	return entries
}

func marksOf(it item, held map[string]bool, confidence map[string]float64) report.Marks {
	marks := report.Marks{Confidence: map[string]float64{}}
	for _, v := range it.Values(it.value) {
		if held[v.Path] {
			marks.Held = append(marks.Held, v.Path)
		}
		if p, ok := confidence[v.Path]; ok {
			marks.Confidence[v.Path] = p
		}
	}
	return marks
}

// of is the column's value in a row, or nil.
func (c ownColumn) of(e entry) json.RawMessage {
	switch {
	case c.isBlankIn(e.outcome):
		return nil
	case c.cell != nil:
		return c.cell(e.outcome)
	case c.ofItem != nil && e.positions != nil:
		return c.ofItem(e.item)
	default:
		return nil
	}
}

// ItemLines returns a function that writes a JSON line for each item that an outcome has in a list.
func ItemLines(out io.Writer, list *List, options Options) func(report.Outcome) error {
	columns := list.ownColumns()
	return func(o report.Outcome) error {
		for _, e := range list.entriesOf(o, options) {
			var members []jsonvalue.Member
			for at := first; at <= afterMeta; at++ {
				for _, c := range columns {
					if c.at == at && c.isIn(options) && c.of(e) != nil {
						members = append(members, jsonvalue.Member{Name: c.Name, Value: c.of(e)})
					}
				}
				if at == beforeRecord && e.value != nil {
					members = append(members, jsonvalue.Member{Name: list.noun(), Value: e.value})
				}
			}
			if _, err := out.Write(append(jsonvalue.Encode(jsonvalue.Join(members)), '\n')); err != nil {
				return err
			}
		}
		return nil
	}
}
