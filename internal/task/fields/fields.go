// Package fields takes some fields out of a record, or puts them in. Every other value keeps its bytes and its path.
package fields

import (
	"encoding/json"
	"slices"

	"winnow/internal/jsonvalue"
	"winnow/internal/lists"
	"winnow/internal/task/schema"
)

// Drop returns a record without some fields.
func Drop(record json.RawMessage, fields []schema.FieldPath) json.RawMessage {
	switch kind := jsonvalue.KindOf(record); {
	case len(fields) == 0:
	case kind == jsonvalue.Array:
		items := jsonvalue.Items(record)
		for i, item := range items {
			items[i] = Drop(item, fields)
		}
		return jsonvalue.JoinItems(items)
	case kind == jsonvalue.Object:
		var kept []jsonvalue.Member
		for _, m := range jsonvalue.Members(record) {
			if inner, isWhole := schema.Inside(fields, m.Name); !isWhole {
				kept = append(kept, jsonvalue.Member{Name: m.Name, Value: Drop(m.Value, inner)})
			}
		}
		return jsonvalue.Join(kept)
	}
	return record
}

// Values lists what a record has in a field: one value for each object that can hold it, which is nil where it is absent.
func Values(record json.RawMessage, field schema.FieldPath) (values []json.RawMessage) {
	switch kind := jsonvalue.KindOf(record); {
	case len(field) == 0:
		return []json.RawMessage{record}
	case kind == jsonvalue.Array:
		for _, item := range jsonvalue.Items(record) {
			values = append(values, Values(item, field)...)
		}
	case kind == jsonvalue.Object:
		return Values(jsonvalue.Find(jsonvalue.Members(record), field[0]), field[1:])
	}
	return values
}

// Reach returns what must be asked for to get a field: the field itself, or else an object or a list around it that the record lacks.
// It is nil if the field lies in a list that has no item for it.
func Reach(record json.RawMessage, field schema.FieldPath) schema.FieldPath {
	value := record
	for depth := 0; depth < len(field)-1 && jsonvalue.KindOf(value) == jsonvalue.Object; depth++ {
		if value = jsonvalue.Find(jsonvalue.Members(value), field[depth]); jsonvalue.KindOf(value) == jsonvalue.Null {
			return field[:depth+1]
		}
	}
	if len(Values(record, field)) == 0 {
		return nil
	}
	return field
}

// Pairing returns, for each item of a record's list, the item of the source's list that belongs to it, or nil.
type Pairing func(at jsonvalue.Place, items []json.RawMessage, source json.RawMessage) []json.RawMessage

// Copy returns a record, which lacks some fields, with the values that a source has for them.
func Copy(record, source json.RawMessage, fields []schema.FieldPath, pair Pairing) json.RawMessage {
	return copyAt(jsonvalue.Place{}, record, source, fields, pair)
}

func copyAt(at jsonvalue.Place, record, source json.RawMessage, fields []schema.FieldPath, pair Pairing) json.RawMessage {
	switch kind := jsonvalue.KindOf(record); {
	case len(fields) == 0:
	case kind == jsonvalue.Array:
		items := jsonvalue.Items(record)
		for i, partner := range pair(at, items, source) {
			items[i] = copyAt(at.Item(i), items[i], partner, fields, pair)
		}
		return jsonvalue.JoinItems(items)
	case kind == jsonvalue.Object:
		members, given := jsonvalue.Members(record), jsonvalue.Members(source)
		for i, m := range members {
			inner, _ := schema.Inside(fields, m.Name)
			members[i].Value = copyAt(at.Member(m.Name), m.Value, jsonvalue.Find(given, m.Name), inner, pair)
		}
		return jsonvalue.Join(append(members, slices.DeleteFunc(given, func(m jsonvalue.Member) bool {
			_, isWhole := schema.Inside(fields, m.Name)
			return !isWhole
		})...))
	}
	return record
}

// InOrder returns a record in which the objects that hold some fields have their members in the schema's order.
func InOrder(record json.RawMessage, shape *schema.Shape, fields []schema.FieldPath) json.RawMessage {
	switch kind := jsonvalue.KindOf(record); {
	case len(fields) == 0:
	case kind == jsonvalue.Array:
		return jsonvalue.JoinItems(lists.Map(jsonvalue.Items(record), func(item json.RawMessage) json.RawMessage { return InOrder(item, shape.Item(0), fields) }))
	case kind == jsonvalue.Object:
		members, names := jsonvalue.Members(record), shape.Names()
		for i, m := range members {
			inner, _ := schema.Inside(fields, m.Name)
			members[i].Value = InOrder(m.Value, shape.Member(m.Name), inner)
		}
		slices.SortStableFunc(members, func(a, b jsonvalue.Member) int { return slices.Index(names, a.Name) - slices.Index(names, b.Name) })
		return jsonvalue.Join(members)
	}
	return record
}

// Outermost returns some fields in a fixed order, each once, and without those that lie inside another.
func Outermost(fields []schema.FieldPath) (outer []schema.FieldPath) {
	for _, field := range slices.SortedFunc(slices.Values(fields), slices.Compare) {
		if !slices.ContainsFunc(outer, field.IsWithin) {
			outer = append(outer, field)
		}
	}
	return outer
}
