package web

import (
	"cmp"
	"slices"
	"strings"

	"winnow/internal/form"
	"winnow/internal/jsonvalue"
	"winnow/internal/task"
	"winnow/internal/task/schema"
)

// A schema may refer to itself.
const deepestField, mostFields = 4, 300

// field is a place in a task's records that a list can show and be filtered by.
type field struct {
	// Name is as in lines[].qty. It is empty for a record that names no fields.
	Name, Label string
	// IsGrid marks a list of objects, and InList the fields of its items.
	IsGrid, InList, IsNumber bool
}

// fields are in the schema's order.
type fields []field

func fieldsOf(version *task.Version) fields {
	if version == nil {
		return nil
	}
	return fieldsIn(version.Schema())
}

func fieldsIn(s *schema.Schema) (all fields) {
	if s != nil {
		all.add(s.Shape(), jsonvalue.Place{}, nil, false)
	}
	return all
}

func (all *fields) add(shape *schema.Shape, at jsonvalue.Place, labels []string, inList bool) {
	if len(*all) >= mostFields || at.Field != "" && slices.ContainsFunc(*all, func(f field) bool { return f.Name == at.Field }) {
		return
	}
	f := field{Name: at.Field, Label: cmp.Or(strings.Join(labels, " › "), "Record"), InList: inList}
	f.IsGrid = shape.Allows(schema.Array) && shape.Item(0).Names() != nil && len(labels) < deepestField
	f.IsNumber = !shape.Allows(^(schema.Integer | schema.Number | schema.Null))
	if f.IsGrid {
		shape, at, inList = shape.Item(0), at.Item(0), true
	}
	names := shape.Names()
	if len(labels) >= deepestField {
		names = nil
	}
	if f.IsGrid || names == nil {
		*all = append(*all, f)
	}
	if names == nil {
		return
	}
	own := form.Labels(shape)
	for _, name := range names {
		all.add(shape.Member(name), at.Member(name), append(slices.Clip(labels), own[name]), inList)
	}
}

// Label is a field's, or its name if the schema does not have it.
func (all fields) Label(name string) string {
	for _, f := range all {
		if name != "" && f.Name == strings.TrimSuffix(name, "[]") {
			return f.Label
		}
	}
	return name
}

// isWithin reports whether a field is another, or lies inside it. Every field lies inside the empty one.
func isWithin(inner, outer string) bool {
	return outer == "" || jsonvalue.IsWithin(inner, outer)
}
