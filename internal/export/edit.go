package export

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"winnow/internal/display"
	"winnow/internal/jsonvalue"
	"winnow/internal/task/schema"
)

// Cells is a row that has been read back.
type Cells map[string]string

// NewCells takes a row's fields, as a JSON object.
func NewCells(fields json.RawMessage) Cells {
	cells := Cells{}
	for _, m := range jsonvalue.Members(fields) {
		cells[fold(Unescape(m.Name))] = jsonvalue.Text(m.Value)
	}
	return cells
}

// Get finds a cell by its column's name, in any case.
func (c Cells) Get(column string) (cell string, ok bool) {
	cell, ok = c[fold(column)]
	return cell, ok
}

func (c Cells) says(column, value string) bool { return fold(c[fold(column)]) == value }

// Stamp is the row's, or empty.
func (c Cells) Stamp() string { return fold(c[stampColumn]) }

// Unescape takes off the apostrophe that keeps text from running as a formula.
func Unescape(cell string) string {
	if rest, ok := strings.CutPrefix(cell, "'"); ok && display.SpreadsheetText(rest) == cell {
		return rest
	}
	return cell
}

// Unknown lists a row's columns that no export of the batch has.
func (l *Layout) Unknown(cells Cells) (names []string) {
	own := slices.Collect(maps.Values(l.ownName))
	for name := range cells {
		if !slices.Contains(own, name) && !slices.ContainsFunc(l.Columns, func(c Column) bool { return fold(c.Name) == name }) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// HasFields reports whether a row has a column for any field of the record.
func (l *Layout) HasFields(cells Cells) bool { return l.record.isIn(cells) }

func (p *place) isIn(cells Cells) bool {
	_, ok := cells.Get(p.column.Name)
	return p.whole && ok || slices.ContainsFunc(p.children, func(child *place) bool { return child.isIn(cells) })
}

// Retyped is a cell that differs from its value in a way that a spreadsheet brings about by itself.
type Retyped struct{ Column, Stored, Found, Cause string }

// Edit is what a row makes of a record.
type Edit struct {
	Record  json.RawMessage
	Changed bool
	// Retyped lists the cells that were not taken.
	Retyped []Retyped
}

// Edit applies a row to the record that it was exported from, which is nil if
// there was none. A field whose cell is unchanged, or has no column, keeps its
// exact value. With asTyped, a cell is taken even if a spreadsheet seems to have changed it.
func (l *Layout) Edit(record json.RawMessage, cells Cells, asTyped bool) (Edit, error) {
	e := editor{cells: cells, asTyped: asTyped}
	edited, changed := e.apply(l.record, record)
	if l.items != nil {
		var inSheets bool
		edited, inSheets = l.items.apply(&e, record, edited)
		changed = changed || inSheets
	}
	return Edit{edited, changed, e.retyped}, errors.Join(e.problems...)
}

type editor struct {
	cells    Cells
	asTyped  bool
	retyped  []Retyped
	problems []error
}

// apply returns a place's value after the edit, which is nil if it was cleared.
func (e *editor) apply(p *place, value json.RawMessage) (json.RawMessage, bool) {
	if p.whole {
		shown := value
		if p.spreads(value) {
			shown = nil
		}
		if typed, changed := e.read(p, shown); changed {
			return typed, true
		}
	}
	members, changed := jsonvalue.Members(value), false
	for _, child := range p.children {
		if typed, differs := e.apply(child, jsonvalue.Find(members, child.name)); differs {
			members, changed = set(members, child.name, typed), true
		}
	}
	if !changed {
		return value, false
	}
	return p.object(members), true
}

func set(members []jsonvalue.Member, name string, value json.RawMessage) []jsonvalue.Member {
	if i := slices.IndexFunc(members, func(m jsonvalue.Member) bool { return m.Name == name }); i >= 0 {
		members[i].Value = value
		return members
	}
	return append(members, jsonvalue.Member{Name: name, Value: value})
}

// object joins members. An empty cell is null where the schema requires the field
// and allows that, and otherwise no field. An object of nothing else is itself empty.
func (p *place) object(members []jsonvalue.Member) json.RawMessage {
	mayBeEmpty := p.name != "" && (!p.required || p.shape.Allows(schema.Null))
	if mayBeEmpty && !slices.ContainsFunc(members, func(m jsonvalue.Member) bool { return jsonvalue.KindOf(m.Value) != jsonvalue.Null }) {
		return nil
	}
	for _, child := range p.children {
		switch {
		case !child.required, jsonvalue.Find(members, child.name) != nil:
		case child.shape.Allows(schema.Null):
			members = set(members, child.name, json.RawMessage("null"))
		case child.spread:
			members = set(members, child.name, child.object(nil))
		}
	}
	return jsonvalue.Join(slices.DeleteFunc(members, func(m jsonvalue.Member) bool { return m.Value == nil }))
}

// read returns a cell's value, if a person has changed it.
func (e *editor) read(p *place, value json.RawMessage) (json.RawMessage, bool) {
	cell, present := e.cells.Get(p.column.Name)
	text := jsonvalue.Text(value)
	if !present || shows(cell, value) || p.column.kindOf(value) == jsonvalue.Number && jsonvalue.SameNumber(cell, text) {
		return nil, false
	}
	cell = Unescape(cell)
	if cause := retyping(text, cell); cause != "" && !e.asTyped {
		e.retyped = append(e.retyped, Retyped{p.column.Name, text, cell, cause})
		return nil, false
	}
	typed, err := parseCell(cell, p.shape, jsonvalue.KindOf(value) == jsonvalue.String)
	switch {
	case strings.Contains(cell, cutMark) && strings.HasSuffix(fitCell(text), cutMark):
		err = errors.New("the cell holds only the start of the value; correct it in CSV or JSON Lines, or a list in its own sheet")
	case scientific.MatchString(cell) && !e.asTyped:
		err = Advise("type it as text, or give --as-typed", "%s looks like a long number that a spreadsheet has shortened", cell)
	}
	if err != nil {
		e.problems = append(e.problems, fmt.Errorf("%s: %w", p.column.Name, err))
	}
	return typed, true
}

// parseCell reads a cell as its field's type, or says what was expected.
func parseCell(cell string, shape *schema.Shape, wasText bool) (json.RawMessage, error) {
	// The schema lets a decimal be any text, but an amount such as 2,50 must not be stored as one.
	isAmount := shape.IsDecimal() && digit.MatchString(cell)
	if isAmount {
		cell = strings.TrimSpace(cell)
	}
	switch value, ok := shape.ReadTyped(cell, wasText); {
	case ok && (!isAmount || jsonvalue.KindOf(shape.WithNumbers(value)) == jsonvalue.Number):
		return value, nil
	case shape.Allows(schema.Integer | schema.Number):
		return nil, fmt.Errorf("expected a number such as 1234.5, with a point and no separators or units, found %.80q", cell)
	case shape.Allows(schema.Boolean):
		return nil, fmt.Errorf("expected true or false, found %.80q", cell)
	case shape.Allows(schema.Object | schema.Array):
		return nil, fmt.Errorf(`expected JSON, such as ["a", "b"] for a list, found %.80q`, cell)
	default:
		return nil, errors.New("the schema allows no value here; clear the cell")
	}
}
