package split

import (
	"encoding/json"
	"maps"
	"slices"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/schema"
)

// merger holds what merging has found so far.
type merger struct {
	parts  []Part
	chosen []string
	// index is made when the first list needs it.
	index *index
	Merged
}

// Merged is what the parts say together.
type Merged struct {
	// Record has null in the place of each disputed and each missing value.
	Record json.RawMessage
	// Disputes are the places for which the parts give different values.
	Disputes []Dispute
	// Missing lists the places that need a value, and for which no part gives one.
	Missing []string
	// Undecided lists the lists whose items may be there twice, although a settle call was asked.
	Undecided []string
}

// partValue is what one part gives for one place in the record.
type partValue struct {
	part  int
	value any
	// within is the text that it may have been taken from.
	within span
	// overruled says that a settle call has preferred another part's reading of the item that it is in.
	overruled bool
}

// inner returns a value that is inside v.
func (v partValue) inner(value any) partValue {
	v.value = value
	return v
}

// Merge joins records, one for each part, each of which fits the schema's
// [schema.Schema.Partial]. chosen lists the labels of the options that a settle call has chosen.
func Merge(shape *schema.Shape, parts []Part, records []json.RawMessage, chosen []string) Merged {
	values := make([]partValue, len(records))
	for i, record := range records {
		values[i] = partValue{part: i, value: jsonvalue.Decode(record), within: everywhere}
	}
	m := merger{parts: parts, chosen: chosen}
	m.Record = jsonvalue.Encode(m.merge(values, shape, "", true))
	return m.Merged
}

// merge returns the value for one place. required says that the place cannot be left out.
func (m *merger) merge(values []partValue, shape *schema.Shape, path string, required bool) any {
	required = required && !shape.Allows(schema.Null)
	values = slices.DeleteFunc(slices.Clone(values), func(v partValue) bool {
		return v.value == nil || !required && isAllNull(v.value)
	})
	switch {
	case len(values) == 0:
		if required {
			m.Missing = append(m.Missing, path)
		}
		return nil
	case allAre[map[string]any](values):
		return m.mergeObjects(values, shape, path)
	case allAre[[]any](values):
		return m.mergeLists(values, shape, path)
	default:
		return m.choose(values, path)
	}
}

func (m *merger) mergeObjects(values []partValue, shape *schema.Shape, path string) json.RawMessage {
	members := map[string][]partValue{}
	for _, v := range values {
		for name, value := range v.value.(map[string]any) {
			members[name] = append(members[name], v.inner(value))
		}
	}
	var merged []jsonvalue.Member
	for _, name := range append(shape.Names(), slices.Sorted(maps.Keys(members))...) {
		if given, ok := members[name]; ok {
			delete(members, name)
			value := m.merge(given, shape.Member(name), schema.JoinPath(path, name), !shape.MayOmit(name))
			merged = append(merged, jsonvalue.Member{Name: name, Value: jsonvalue.Encode(value)})
		}
	}
	return jsonvalue.Join(merged)
}

func allAre[T any](values []partValue) bool {
	return !slices.ContainsFunc(values, func(v partValue) bool { _, ok := v.value.(T); return !ok })
}

// isAllNull reports whether a value is an object that holds nothing but nulls.
func isAllNull(value any) bool {
	members, ok := value.(map[string]any)
	for _, member := range members {
		ok = ok && (member == nil || isAllNull(member))
	}
	return ok && len(members) > 0
}
