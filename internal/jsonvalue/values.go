package jsonvalue

import (
	"encoding/json"
	"strconv"
	"strings"
)

// Value is one string, number or boolean of a record.
type Value struct {
	Place
	JSON json.RawMessage
}

// Place is where something stands in a record. Its zero value is the record itself.
type Place struct {
	// Path is such as lines[3].qty, and Field is the same without its indexes: lines[].qty.
	Path, Field string
}

// Member is the place of an object's member. A name that would mislead is quoted in brackets.
func (p Place) Member(name string) Place {
	step := "." + name
	if name == "" || strings.ContainsAny(name, ".[]") {
		step = "[" + string(Quote(name)) + "]"
	}
	return Place{strings.TrimPrefix(p.Path+step, "."), strings.TrimPrefix(p.Field+step, ".")}
}

// Item is the place of a list's item.
func (p Place) Item(index int) Place {
	return Place{p.Path + "[" + strconv.Itoa(index) + "]", p.Field + "[]"}
}

// Values lists a record's values in order. Null and the empty string say that there is no value, so they
// are left out. The SQL function values_of must give the same paths.
func Values(record json.RawMessage) []Value { return appendValues(nil, Place{}, record) }

// Values lists the values of something that stands at a place, with their paths in the record.
func (p Place) Values(value json.RawMessage) []Value { return appendValues(nil, p, value) }

func appendValues(values []Value, at Place, value json.RawMessage) []Value {
	switch kind := KindOf(value); {
	case kind == Object:
		for _, m := range Members(value) {
			values = appendValues(values, at.Member(m.Name), m.Value)
		}
	case kind == Array:
		for i, item := range Items(value) {
			values = appendValues(values, at.Item(i), item)
		}
	case kind != Null && string(value) != `""`:
		values = append(values, Value{at, value})
	}
	return values
}

// IsWithin reports whether a path is another, or leads into it.
func IsWithin(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
