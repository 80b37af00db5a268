package form

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"

	"winnow/internal/jsonvalue"
	"winnow/internal/lists"
	"winnow/internal/task/schema"
)

// A long list is drawn a page at a time. One inside a row has shorter pages, since those multiply.
const (
	rowsPerPage      = 40
	innerRowsPerPage = 10
	// maxColumns is the most controls that a row has side by side under one heading.
	maxColumns = 6
)

func (e edits) fillList(f *Field) {
	base, stored := jsonvalue.Items(f.base), jsonvalue.Items(f.stored)
	rows := len(base)
	if f.IsClosed = f.IsFixed() && e.isClosed(f); !f.IsClosed {
		rows = max(rows, f.shape.TupleLength())
	}
	origins := matchRows(base, stored)
	for position, id := range e.order(f.Key, rows) {
		row := &Field{Key: f.childKey(strconv.Itoa(id)), Label: "Row " + strconv.Itoa(position+1), parent: f, id: id, shape: f.shape.Item(position)}
		if f.IsFixed() {
			row.Required = true
			if row.shape != nil {
				row.Description = row.shape.Description
			}
		}
		if id < len(base) {
			row.base = base[id]
			if origin := origins[id]; origin >= 0 {
				row.stored, row.place, row.isStored = stored[origin], f.place.Item(origin), f.isStored
			}
		}
		e.fill(row)
		f.Fields = append(f.Fields, row)
	}
	f.turnTo(e.number(fromPrefix + f.Key))

	items := f.items()
	switch isSame := slices.EqualFunc(items, base, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }); {
	case isSame && isNone(f.base) && e.has(redoName, f.Key):
		f.value = f.blank()
	case isSame:
		f.value = f.base
	default:
		f.value = jsonvalue.JoinItems(items)
	}
}

// items leaves out the rows that are empty, unless the rows after them must keep their positions.
func (f *Field) items() (items []json.RawMessage) {
	gaps := 0
	for _, row := range f.Fields {
		if row.value != nil {
			items, gaps = append(append(items, slices.Repeat([]json.RawMessage{null}, gaps)...), row.value), 0
		} else if f.IsFixed() {
			gaps++
		}
	}
	return items
}

// matchRows finds the stored row that each row of the base came from, or -1. The two lists differ after an edit in the
// JSON view. Identical rows match first, and any other takes the free row that follows its predecessor's.
func matchRows(base, stored []json.RawMessage) []int {
	free := map[string][]int{}
	for i, item := range stored {
		free[string(item)] = append(free[string(item)], i)
	}
	origins, taken := slices.Repeat([]int{-1}, len(base)), make([]bool, len(stored))
	for i, item := range base {
		if twins := free[string(item)]; len(twins) > 0 {
			origins[i], taken[twins[0]], free[string(item)] = twins[0], true, twins[1:]
		}
	}
	next := 0
	for i := range base {
		if origins[i] < 0 && next < len(stored) && !taken[next] {
			origins[i], taken[next] = next, true
		}
		if origins[i] >= 0 {
			next = origins[i] + 1
		}
	}
	return origins
}

// IsFixed reports whether a list's rows have their meaning by position, and so cannot be moved.
func (f *Field) IsFixed() bool { return f.shape.IsTuple() }

// CanMove reports whether a row can be moved and removed.
func (f *Field) CanMove() bool { return f.IsRow() && !f.parent.IsFixed() }

// Number is a row's position in its list, from 1.
func (f *Field) Number() int { return slices.Index(f.parent.Fields, f) + 1 }

// IsLast reports whether a row ends its list.
func (f *Field) IsLast() bool { return f.Number() == len(f.parent.Fields) }

// IsNew reports whether a row is not in the stored record.
func (f *Field) IsNew() bool { return f.IsRow() && !f.isStored }

func (f *Field) ids() []int {
	return lists.Map(f.Fields, func(row *Field) int { return row.id })
}

// Removed lists the ids of the base's rows that a list no longer has.
func (f *Field) Removed() (removed []int) {
	present := map[int]bool{}
	for _, row := range f.Fields {
		present[row.id] = true
	}
	for id := range jsonvalue.Items(f.base) {
		if !present[id] {
			removed = append(removed, id)
		}
	}
	return removed
}

// IsReordered reports whether rows of the base have changed places.
func (f *Field) IsReordered() bool {
	rows := len(jsonvalue.Items(f.base))
	return !slices.IsSorted(slices.DeleteFunc(f.ids(), func(id int) bool { return id >= rows }))
}

func (f *Field) pageSize() int {
	for above := f; above != nil; above = above.parent {
		if above.IsRow() {
			return innerRowsPerPage
		}
	}
	return rowsPerPage
}

// turnTo shows the page that has a position, counted from 0.
func (f *Field) turnTo(position int) {
	position = max(0, min(position, len(f.Fields)-1))
	f.from = position - position%f.pageSize()
}

// Page is the fields to draw: all of a group's, and some of a list's.
func (f *Field) Page() []*Field {
	if f.Kind != List {
		return f.Fields
	}
	return f.Fields[f.from:min(f.from+f.pageSize(), len(f.Fields))]
}

// Pages offers each page of a list that has several. The control that chooses one is named PageInput.
func (f *Field) Pages() (pages []Option) {
	for from, size := 0, f.pageSize(); from < len(f.Fields) && len(f.Fields) > size; from += size {
		pages = append(pages, Option{strconv.Itoa(from), strconv.Itoa(from+1) + " to " + strconv.Itoa(min(from+size, len(f.Fields)))})
	}
	return pages
}

// PageInput is the name of the control that chooses among a list's Pages.
func (f *Field) PageInput() string { return fromPrefix + f.Key }

// PageValue is the value of the page that is shown.
func (f *Field) PageValue() string { return strconv.Itoa(f.from) }

// Cells are the controls that a row has on its own line.
func (f *Field) Cells() []*Field {
	if f.HasControl() {
		return []*Field{f}
	} else if f.Kind == List {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(f.Fields), func(member *Field) bool { return !member.HasControl() })
}

// Columns are the first row's cells, if the rows that are shown have the same few fields and can share a heading.
func (f *Field) Columns() []*Field {
	rows := f.Page()
	if len(rows) == 0 {
		return nil
	}
	columns := rows[0].Cells()
	differs := func(row *Field) bool {
		return row.Kind != Group || !slices.EqualFunc(row.Cells(), columns, func(a, b *Field) bool { return a.name == b.name })
	}
	if len(columns) > maxColumns || slices.ContainsFunc(rows, differs) {
		return nil
	}
	return columns
}

// Described lists, once each, the cells of the rows shown that have a description.
func (f *Field) Described() (cells []*Field) {
	for _, row := range f.Page() {
		for _, cell := range row.Cells() {
			if cell.Description != "" && !slices.ContainsFunc(cells, func(c *Field) bool { return c.Label == cell.Label }) {
				cells = append(cells, cell)
			}
		}
	}
	return cells
}

// Width says how much of a row a cell needs. It goes by the schema alone, so that columns line up.
func (f *Field) Width() string {
	switch {
	case f.shape.Options() != nil, f.shape.Format() == "date":
		return "medium"
	case f.shape != nil && f.shape.Allows(schema.Integer|schema.Number):
		return "short"
	default:
		return "wide"
	}
}
