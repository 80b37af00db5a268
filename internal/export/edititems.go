package export

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"winnow/internal/jsonvalue"
)

// returnedItems are one document's rows on the lists' sheets.
type returnedItems struct {
	sheets *ItemSheets
	rows   []itemRow
	// isStray says that the document's own row has been deleted, so its others may have been too.
	isStray bool
}

// A placedRow is a row at its position. One that is no index of the list as it was exported makes a new item.
type placedRow struct {
	itemRow
	cells    Cells
	position float64
}

// atEnd is the position of a row that gives none.
const atEnd = math.MaxFloat64

// A group is the rows of one list in one item of its parent, which is known by its positions.
type group struct {
	list   *Layout
	parent string
}

func within(parent string, position float64) string {
	return parent + "/" + strconv.FormatFloat(position, 'g', -1, 64)
}

// An itemEditor applies a document's rows on the lists' sheets to its record.
type itemEditor struct {
	*returnedItems
	// main collects what is wrong with any of the rows.
	main *editor
	// groups loses each group when it is applied.
	groups  map[group][]placedRow
	hasRows map[*Layout]bool
}

// apply adds the edits on the lists' sheets to those in the document's own row, which have made edited of stored.
func (r *returnedItems) apply(main *editor, stored, edited json.RawMessage) (json.RawMessage, bool) {
	e := itemEditor{returnedItems: r, main: main, groups: map[group][]placedRow{}, hasRows: map[*Layout]bool{}}
	for _, row := range r.rows {
		if err := e.place(row); err != nil {
			e.failf("%s: %w", row, err)
			return edited, false
		}
	}
	edited, changed := e.merge(nil, item{value: stored}, edited, "")
	var left []placedRow
	for _, rows := range e.groups {
		left = append(left, rows...)
	}
	if left != nil {
		row := slices.MinFunc(left, func(a, b placedRow) int { return cmp.Or(cmp.Compare(a.sheet, b.sheet), a.number-b.number) })
		e.failf("%s belongs to no item of %s; give it the position of one", row, r.sheets.listOf[row.sheet].list.parent.Name)
	}
	return edited, changed
}

func (e *itemEditor) failf(format string, args ...any) {
	e.main.problems = append(e.main.problems, fmt.Errorf(format, args...))
}

func (e *itemEditor) place(row itemRow) error {
	placed, g := placedRow{itemRow: row, cells: NewCells(row.fields)}, group{list: e.sheets.listOf[row.sheet]}
	for _, column := range g.list.list.positionColumns() {
		cell, _ := placed.cells.Get(column)
		position, err := strconv.ParseFloat(strings.TrimSpace(cell), 64)
		switch {
		case column == positionColumn && strings.TrimSpace(cell) == "":
			placed.position = atEnd
		case err != nil || !(math.Abs(position) < atEnd):
			return fmt.Errorf("%s: expected a number, found %.40q", column, cell)
		case column == positionColumn:
			placed.position = position
		default:
			g.parent = within(g.parent, position)
		}
	}
	e.groups[g], e.hasRows[g.list] = append(e.groups[g], placed), true
	return nil
}

func (e *itemEditor) listsIn(parent *List) (lists []*Layout) {
	for _, l := range e.sheets.layout.Lists {
		if l.list.parent == parent {
			lists = append(lists, l)
		}
	}
	return lists
}

// merge puts into a row's value those of its lists that were edited on their sheets. A list may be edited there or in its cell.
func (e *itemEditor) merge(parent *List, stored item, edited json.RawMessage, key string) (_ json.RawMessage, changed bool) {
	for _, l := range e.listsIn(parent) {
		was, inCell := l.list.placeIn(stored), l.list.in(edited)
		problems := len(e.main.problems)
		inSheet, isEdited := e.list(l, was, key)
		switch isCellEdited := !jsonvalue.Equal(was.value, inCell); {
		case len(e.main.problems) > problems:
		case e.sheets.present[l] && !e.hasRows[l] && !e.isStray && !isCellEdited && jsonvalue.Items(was.value) != nil:
			// She may only have cut the sheet down to the documents that she has checked.
			e.failf("the sheet %q has none of its rows left; to empty %s, put [] in its cell, and to keep it, put the rows back", l.sheet, was.name())
		case !isEdited:
		case !isCellEdited:
			edited, changed = put(edited, l.list.table.Keys, inSheet), true
		case !jsonvalue.Equal(inCell, inSheet):
			e.failf("%s is edited both in its cell and in the sheet %q, and the two differ; undo one of them", was.name(), l.sheet)
		}
	}
	return edited, changed
}

// list returns a list as its sheet has it.
func (e *itemEditor) list(l *Layout, stored item, parent string) (json.RawMessage, bool) {
	was, rows := jsonvalue.Items(stored.value), e.groups[group{l, parent}]
	delete(e.groups, group{l, parent})
	if !e.hasRows[l] { // the lists inside it may still have some
		for i := range was {
			rows = append(rows, placedRow{position: float64(i)})
		}
	}
	slices.SortStableFunc(rows, func(a, b placedRow) int { return cmp.Compare(a.position, b.position) })
	var items []json.RawMessage
	isKept := make([]bool, len(was))
	for n, row := range rows {
		if n > 0 && row.position == rows[n-1].position && row.position != atEnd {
			e.failf("%s has the same position as row %d; leave it empty for a new item", row, rows[n-1].number)
			continue
		}
		it := item{Place: stored.Item(len(items))}
		if i := row.position; i >= 0 && i < float64(len(was)) && i == math.Trunc(i) {
			it, isKept[int(i)] = item{Place: stored.Item(int(i)), value: was[int(i)]}, true
		}
		if value := e.item(l, it, row, within(parent, row.position)); value != nil {
			items = append(items, value)
		}
	}
	for i, value := range was {
		if !isKept[i] {
			e.drop(l, item{Place: stored.Item(i), value: value}, within(parent, float64(i)))
		}
	}
	return jsonvalue.JoinItems(items), !slices.EqualFunc(was, items, jsonvalue.Equal)
}

// item returns a row's item, or nil if the row has been emptied.
func (e *itemEditor) item(l *Layout, stored item, row placedRow, key string) json.RawMessage {
	cells := editor{cells: row.cells, asTyped: e.main.asTyped}
	value, changed := cells.apply(l.record, stored.value)
	for _, r := range cells.retyped {
		r.Column = fmt.Sprintf("%s in %s", r.Column, row)
		e.main.retyped = append(e.main.retyped, r)
	}
	if cells.problems != nil {
		e.failf("%s: %w", row, errors.Join(cells.problems...))
	}
	if value, _ = e.merge(l.list, stored, value, key); changed && jsonvalue.IsEmpty(value) {
		return nil
	}
	for _, inner := range e.listsIn(l.list) { // a new item with no rows in a list's sheet has an empty list
		if p := l.record.find(inner.list.table.Keys); stored.value == nil && value != nil && p != nil && p.required && inner.list.in(value) == nil {
			value = put(value, inner.list.table.Keys, json.RawMessage("[]"))
		}
	}
	return value
}

// drop lets the rows of the lists inside a deleted item go with it, unless they hold an edit.
func (e *itemEditor) drop(l *Layout, stored item, key string) {
	for _, inner := range e.listsIn(l.list) {
		rows := e.groups[group{inner, key}]
		if _, isEdited := e.list(inner, inner.list.placeIn(stored), key); isEdited && rows != nil && !e.isStray {
			e.failf("%s is deleted, but its rows in the sheet %q are edited; delete them too", stored.Path, inner.sheet)
		}
	}
}

// put returns an object with a value at some keys.
func put(object json.RawMessage, keys []string, value json.RawMessage) json.RawMessage {
	if len(keys) == 0 {
		return value
	}
	members := jsonvalue.Members(object)
	return jsonvalue.Join(set(members, keys[0], put(jsonvalue.Find(members, keys[0]), keys[1:], value)))
}
