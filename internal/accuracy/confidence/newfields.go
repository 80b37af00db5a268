package confidence

import (
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/lists"
	"winnow/internal/task/schema"
)

// NoteNewField names a field that some labels are older than. How often the other fields
// are right says nothing of it, so its values get no confidence until it has labels of its own.
func (l *Labels) NoteNewField(field schema.FieldPath) {
	place := ""
	for _, name := range field {
		place = schema.JoinPath(place, name)
	}
	if !slices.Contains(l.newFields, place) {
		l.newFields = append(l.newFields, place)
	}
}

// unlabelled lists the new fields that have too few labels.
func (l *Labels) unlabelled() (places []string) {
	for _, place := range slices.Sorted(slices.Values(l.newFields)) {
		if tallyOf(lists.Filter(l.values, func(v label) bool { return v.isIn(place) })).Documents < Fewest.Documents {
			places = append(places, place)
		}
	}
	return places
}

// isIn takes a place that has no indexes, such as lines.qty.
func (v *observation) isIn(place string) bool {
	return jsonvalue.IsWithin(strings.TrimPrefix(strings.ReplaceAll(v.field, "[]", ""), "."), place)
}
