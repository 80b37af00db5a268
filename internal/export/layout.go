// Package export lays outcomes out as the rows of tables, writes them as CSV, xlsx
// or Parquet, and finds what a person has changed or approved in such a row.
package export

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/store/report"
	"winnow/internal/tabular"
	"winnow/internal/task/schema"
)

// Column is one column of the table.
type Column struct {
	Name string
	// Type is empty for plain text.
	Type tabular.Type
	// Text says that what is typed into it is not to be taken for a number or a date.
	Text bool
	// Description says what it holds, and Choices what may be typed into it, if that is one of a few values.
	Description string
	Choices     []string
	// Width is in characters, or 0 for the usual.
	Width int
	// hasSheet says that it holds a list whose items have a sheet too.
	hasSheet bool
}

// kindOf is a value's kind, where a string that spells a number counts as one in a column of numbers.
func (c Column) kindOf(value json.RawMessage) jsonvalue.Kind {
	kind := jsonvalue.KindOf(value)
	if kind == jsonvalue.String && c.Type == tabular.Number {
		if _, isNumber := jsonvalue.ParseDecimal(jsonvalue.Text(value)); isNumber {
			return jsonvalue.Number
		}
	}
	return kind
}

// Options say which columns a table has.
type Options struct {
	// Candidates makes the fields of a reject, or of a job that waits for review, show its candidate.
	Candidates bool
	// Replaced says that the rows are revisions which have been replaced.
	Replaced bool
	// Unread says that some of the outcomes list what their model was not shown.
	Unread bool
	// Marks are those that the batch has.
	Marks report.MarkKinds
	// WithoutHeld leaves the held values out.
	WithoutHeld bool
	// Documents adds each document's text.
	Documents bool
	// ForReview puts first the columns that a person needs to check a row.
	ForReview bool
	// Batches names each row's batch, and Increment gives it the time of the export.
	Batches, Increment bool
	// EveryDocument gives a document with no items one row in a list's table, by which a reader knows to delete its old ones.
	EveryDocument bool
}

// Layout is the columns of a batch's table: of its records, or of the items of one list.
type Layout struct {
	Columns []Column
	// Lists are the tables of the lists that were surveyed with the records.
	Lists []*Layout
	list  *List
	sheet sheetName
	// items is set by [ItemSheets.LayoutFor].
	items        *returnedItems
	record, meta *place
	options      Options
	own          []placedColumn
	// ownName has the name that each of ownColumns has in this table, or would have.
	ownName map[string]string
}

type placedColumn struct {
	ownColumn
	index int
}

// Layout ends the survey.
func (s *Survey) Layout(options Options) *Layout {
	l := newLayout(nil, recordsSheet, s.record, s.meta, options)
	layoutOf := map[*List]*Layout{nil: l}
	for i, sheet := range sheetNames(s.lists) {
		list := s.lists[i]
		layoutOf[list] = newLayout(list, sheet, s.items[i], &place{}, options)
		l.Lists = append(l.Lists, layoutOf[list])
		if outer := layoutOf[list.parent]; outer != nil {
			if p := outer.record.find(list.table.Keys); p != nil && p.whole {
				outer.Columns[p.index].hasSheet = true
			}
		}
	}
	return l
}

func (l *Layout) withLists() []*Layout { return append([]*Layout{l}, l.Lists...) }

func newLayout(list *List, sheet sheetName, record, meta *place, options Options) *Layout {
	l := &Layout{list: list, sheet: sheet, record: record, meta: meta, options: options, ownName: map[string]string{}}
	l.nameColumns()
	l.addOwn(first)
	l.addOwn(beforeRecord)
	l.record.eachColumn(l.add)
	l.addOwn(afterRecord)
	l.meta.eachColumn(l.add)
	l.addOwn(afterMeta)
	return l
}

func (l *Layout) positionOf(c ownColumn) position {
	if l.options.ForReview && c.inReview != 0 {
		return c.inReview
	}
	return c.at
}

func (l *Layout) add(p *place) {
	p.index, l.Columns = len(l.Columns), append(l.Columns, p.column)
}

func (l *Layout) addOwn(at position) {
	for _, c := range l.list.ownColumns() {
		if l.positionOf(c) == at && c.isIn(l.options) {
			l.own = append(l.own, placedColumn{c, len(l.Columns)})
			c.Name = l.ownName[c.Name]
			l.Columns = append(l.Columns, c.Column)
		}
	}
}

// indexOf finds one of ownColumns, or returns -1.
func (l *Layout) indexOf(name string) int {
	if i := slices.IndexFunc(l.own, func(c placedColumn) bool { return c.Name == name }); i >= 0 {
		return l.own[i].index
	}
	return -1
}

// nameColumns gives every column a name that differs from all others in more than case, whichever of them the table has.
func (l *Layout) nameColumns() {
	taken := map[string]bool{}
	for _, c := range l.list.ownColumns() {
		taken[fold(c.Name)] = c.suffix == "" || c.isRead && !slices.ContainsFunc(l.record.shape.Names(), func(n string) bool { return fold(n) == c.Name })
	}
	l.name(l.record, "", taken)
	l.name(l.meta, "meta", taken)
	isField := map[string]bool{}
	l.record.eachColumn(func(p *place) { isField[fold(p.column.Name)] = true })
	for _, c := range l.list.ownColumns() {
		name := c.Name
		for isField[name] {
			name += c.suffix
		}
		l.ownName[c.Name] = name
	}
}

func (l *Layout) name(p *place, path string, taken map[string]bool) {
	if p.whole {
		name := path
		if p == l.record {
			name = l.list.wholeColumn()
		} else if taken[fold(name)] || fold(name) == "" {
			name = l.list.noun() + "." + path
		}
		for n := 2; taken[fold(name)]; n++ {
			name = l.list.noun() + "." + path + "_" + strconv.Itoa(n)
		}
		taken[fold(name)] = true
		p.column = Column{Name: name, Type: tabular.TypeOf(p.shape), Choices: choicesOf(p.shape)}
		p.column.Text = p.shape.Allows(schema.String) && p.column.Type != tabular.Number
		if p.shape != nil {
			p.column.Description = p.shape.Description
		}
	}
	if path != "" {
		path += "."
	}
	for _, child := range p.children {
		l.name(child, path+child.name, taken)
	}
}

// choicesOf lists the values that a shape allows, if those are all named texts or truth values.
func choicesOf(shape *schema.Shape) (choices []string) {
	if shape.Allows(^(schema.String | schema.Boolean | schema.Null)) {
		return nil
	}
	for _, form := range shape.Forms {
		if form.Types&schema.String != 0 && form.Choices == nil {
			return nil
		}
		choices = append(choices, form.Choices...)
	}
	if shape.Allows(schema.Boolean) {
		choices = append(choices, "true", "false")
	}
	return choices
}

func (p *place) eachColumn(use func(*place)) {
	if p.whole {
		use(p)
	}
	for _, child := range p.children {
		child.eachColumn(use)
	}
}

func fold(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
