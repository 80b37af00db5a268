package export

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/tabular"
	"winnow/internal/task/schema"
)

// A List is one of a schema's lists, whose items can be the rows of a table. A nil List stands for the records themselves.
type List struct {
	// Name is its path without indexes, such as lines.taxes.
	Name   string
	table  *tabular.Table
	item   *schema.Shape
	parent *List
}

// Lists finds a schema's lists, each before those inside it.
func Lists(shape *schema.Shape) []*List { return listsIn(tabular.Tables(shape)[0], nil) }

func listsIn(table *tabular.Table, parent *List) (lists []*List) {
	for _, c := range table.Columns {
		if c.List == nil {
			continue
		}
		var at jsonvalue.Place
		if parent != nil {
			at.Path = parent.Name
		}
		keys := c.Keys
		if len(keys) == 0 {
			keys = []string{parent.wholeColumn()}
		}
		for _, key := range keys {
			at = at.Member(key)
		}
		list := &List{Name: at.Path, table: c.List, item: c.Shape.Item(0), parent: parent}
		lists = append(append(lists, list), listsIn(c.List, list)...)
	}
	return lists
}

// FindList takes a list's name, or its path with empty brackets, such as lines[].taxes.
func FindList(shape *schema.Shape, name string) (*List, error) {
	var names []string
	for _, l := range Lists(shape) {
		if name == l.Name || name == l.table.Field || name+"[]" == l.table.Field {
			return l, nil
		}
		names = append(names, l.Name)
	}
	return nil, fmt.Errorf("the records have no list %q; they have %s", name, cmp.Or(strings.Join(names, ", "), "none"))
}

// noun is what a row stands for. It goes before the name of a field's column if that name is taken.
func (l *List) noun() string {
	if l == nil {
		return "record"
	}
	return "item"
}

// wholeColumn names the column for a row that is no object.
func (l *List) wholeColumn() string {
	if l == nil {
		return "record"
	}
	return "value"
}

// positionColumns name a row's position in each list that leads to it, from the outermost to this one.
func (l *List) positionColumns() []string {
	names := []string{positionColumn}
	for outer := l.parent; outer != nil; outer = outer.parent {
		names = slices.Insert(names, 0, strings.ReplaceAll(outer.Name, ".", "_")+"_"+positionColumn)
	}
	return names
}

// ownColumns are those of a table of the list that hold no field.
func (l *List) ownColumns() (columns []ownColumn) {
	if l == nil {
		return ownColumns
	}
	for _, c := range ownColumns {
		if c.inLists != 0 {
			c.at, c.inReview, c.suffix = c.inLists, 0, ""
			columns = append(columns, c)
		}
	}
	for i, name := range l.positionColumns() {
		column := Column{Name: name, Type: tabular.Integer, Width: max(len(name)+4, 12), Description: "The position of the item that this one is part of."}
		if name == positionColumn {
			column.Description = "The item's place in its list, from 0. Leave it empty in a row that you add at the end."
		}
		columns = append(columns, ownColumn{
			Column: column, at: beforeRecord, ofItem: func(it item) json.RawMessage { return strconv.AppendInt(nil, int64(it.positions[i]), 10) },
		})
	}
	return append(columns, ownColumn{
		Column: Column{Name: itemPathColumn, Text: true, Description: "Where the item stands in its record. Changes to it are ignored."},
		at:     afterMeta, ofItem: func(it item) json.RawMessage { return text(it.Path) },
	})
}

// An item is the value in one row of a table: an item of a list, or a record.
type item struct {
	jsonvalue.Place
	positions []int
	value     json.RawMessage
}

func (it item) name() string { return cmp.Or(it.Path, "the record") }

func (l *List) itemsOf(record json.RawMessage) (items []item) {
	if l == nil {
		return []item{{value: record}}
	}
	for _, outer := range l.parent.itemsOf(record) {
		list := l.placeIn(outer)
		for i, value := range jsonvalue.Items(list.value) {
			items = append(items, item{list.Item(i), append(slices.Clip(outer.positions), i), value})
		}
	}
	return items
}

// placeIn is [List.in] with the list's place.
func (l *List) placeIn(outer item) item {
	for _, key := range l.table.Keys {
		outer.Place = outer.Member(key)
	}
	return item{Place: outer.Place, value: l.in(outer.value)}
}

// in finds the list in a row of its parent.
func (l *List) in(row json.RawMessage) json.RawMessage {
	for _, key := range l.table.Keys {
		row = jsonvalue.Find(jsonvalue.Members(row), key)
	}
	return row
}

// Count counts a record's items.
func (l *List) Count(record json.RawMessage) int { return len(l.itemsOf(record)) }

// IsMissedIn reports whether a record has something else in the place of the list, as one of another schema may.
func (l *List) IsMissedIn(record json.RawMessage) bool {
	return l != nil && (l.parent.IsMissedIn(record) || slices.ContainsFunc(l.parent.itemsOf(record), func(outer item) bool {
		kind := jsonvalue.KindOf(l.in(outer.value))
		return kind != jsonvalue.Array && kind != jsonvalue.Null
	}))
}
