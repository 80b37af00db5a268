// Package tabular lays a schema's records out as tables: one for the records, and one for the items of each list.
// The typed views and the exported files both use it. Each names the tables and columns as suits its format.
package tabular

import (
	"cmp"
	"slices"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/schema"
)

// A small schema can name one definition many times at each level. Past these bounds, objects and lists stay whole, as JSON.
const (
	maxColumns = 10_000
	maxTables  = 100
)

// A Table has a row for each record, or for each item of a list.
type Table struct {
	// Parent is the table whose rows hold the list. It is nil for the table of records.
	Parent *Table
	// Keys lead from a row of Parent to the list. There are none if that row is the list.
	Keys []string
	// Field is the place of a row, such as lines[].taxes[]. It is empty for the table of records.
	Field       string
	Description string
	// Columns are in the schema's order.
	Columns []Column
}

// A Column is one field of a table's rows. The members of a nested object each have their own.
type Column struct {
	// Keys lead from a row to the value. There are none if the row is the value, as in a list of strings.
	Keys []string
	// Field is the place of the value in a record, such as lines[].qty. No two columns of a schema have the same.
	Field       string
	Type        Type
	Description string
	Shape       *schema.Shape
	// List is the table of the value's items, if it is a list. Type is then JSON.
	List *Table
}

// Tables returns the table of records, and then those of the lists, each after its parent.
// An object or a list that holds its own kind is laid out once, and is JSON where it recurs.
func Tables(shape *schema.Shape) []*Table {
	var l layout
	l.addTable(&Table{}, shape, jsonvalue.Place{}, nil)
	return l.tables
}

// Lineage returns the tables of the lists that lead to a row, from the outermost to t. A row has a position in each.
func (t *Table) Lineage() []*Table {
	if t.Parent == nil {
		return nil
	}
	return append(t.Parent.Lineage(), t)
}

type layout struct {
	tables  []*Table
	columns int
}

func (l *layout) addTable(t *Table, row *schema.Shape, at jsonvalue.Place, outer []*schema.Form) {
	t.Field, t.Description = at.Field, cmp.Or(t.Description, descriptionOf(row))
	l.tables = append(l.tables, t)
	l.add(t, Column{Shape: row, Description: t.Description}, at, outer)
}

// add gives a value its column, or an object the columns of its members. The value lies inside the outer forms.
func (l *layout) add(t *Table, c Column, at jsonvalue.Place, outer []*schema.Form) {
	c.Field, c.Type = at.Field, TypeOf(c.Shape)
	if c.Shape != nil && l.columns < maxColumns && !recurs(c.Shape, outer) {
		outer = slices.Concat(outer, c.Shape.Forms)
		switch {
		case HasMembers(c.Shape):
			l.addMembers(t, c, at, outer)
			return
		case isOnly(c.Shape, schema.Array) && !c.Shape.IsTuple() && len(l.tables) < maxTables:
			c.List = &Table{Parent: t, Keys: c.Keys, Description: c.Description}
			l.addTable(c.List, c.Shape.Item(0), at.Item(0), outer)
		}
	}
	t.Columns = append(t.Columns, c)
	l.columns++
}

func (l *layout) addMembers(t *Table, object Column, at jsonvalue.Place, outer []*schema.Form) {
	seen := map[string]bool{}
	for _, name := range object.Shape.Names() {
		if !seen[name] {
			seen[name] = true
			member := declared(object.Shape, name)
			member.Keys = append(slices.Clip(object.Keys), name)
			l.add(t, member, at.Member(name), outer)
		}
	}
}

// declared unites the alternatives that name a member. Shape.Member would allow anything if one of the others is open.
func declared(object *schema.Shape, name string) (c Column) {
	naming := &schema.Shape{}
	for _, form := range object.Forms {
		if property, ok := form.Property(name); ok {
			naming.Forms = append(naming.Forms, form)
			c.Description = cmp.Or(c.Description, property.Description)
		}
	}
	c.Shape = naming.Member(name)
	return c
}

func recurs(shape *schema.Shape, outer []*schema.Form) bool {
	return slices.ContainsFunc(shape.Forms, func(f *schema.Form) bool {
		return f.Types&(schema.Object|schema.Array) != 0 && slices.Contains(outer, f)
	})
}

func descriptionOf(shape *schema.Shape) string {
	if shape == nil {
		return ""
	}
	return shape.Description
}
