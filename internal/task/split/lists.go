package split

import (
	"fmt"
	"maps"
	"slices"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/evidence"
	"winnow/internal/task/schema"
)

// mergeLists joins the parts' lists in order. An item that two neighbours both
// took from the text that they share becomes one.
func (m *merger) mergeLists(values []partValue, shape *schema.Shape, path string) []any {
	// Each item holds what one part gave for it, or what neighbouring parts gave.
	var items [][]partValue
	for _, v := range values {
		earlier := len(items)
		shared := overlap{part: m.parts[v.part], duplicates: map[string]int{}}
		for _, value := range v.value.([]any) {
			duplicate := findDuplicate(items[:earlier], v.part, value)
			switch {
			case shape.HasUniqueItems() && slices.ContainsFunc(items, func(item []partValue) bool { return same(item[0].value, value) }):
			case duplicate >= 0 && shared.takeDuplicate(items[duplicate][len(items[duplicate])-1].value, value):
				items[duplicate] = append(items[duplicate], partValue{v.part, value})
			default:
				items = append(items, []partValue{{v.part, value}})
			}
		}
	}
	merged := make([]any, len(items))
	for i, item := range items {
		merged[i] = m.merge(item, shape.Item(i), fmt.Sprintf("%s[%d]", path, i), true)
	}
	return merged
}

// findDuplicate returns the index of the last item from the previous part that may be
// the same thing as value, and that has no duplicate in this part yet; or -1.
func findDuplicate(items [][]partValue, part int, value any) int {
	partial := -1
	for i, item := range slices.Backward(items) {
		switch last := item[len(item)-1]; {
		case item[0].part < part-2:
			return partial
		case last.part != part-1:
		case same(last.value, value):
			return i
		case partial < 0 && mayBeOneItem(last.value, value):
			partial = i
		}
	}
	return partial
}

// mayBeOneItem reports whether two objects may be one item that a boundary has cut
// through: they share a value, and differ in none that both have.
func mayBeOneItem(a, b any) bool {
	x, _ := a.(map[string]any)
	y, _ := b.(map[string]any)
	shared := false
	for name, value := range x {
		_, isList := value.([]any)
		switch other := y[name]; {
		case value == nil, other == nil, isAllNull(value), isAllNull(other):
		case same(value, other), mayBeOneItem(value, other):
			shared = true
		case !isList: // a list is what a boundary most often cuts through
			return false
		}
	}
	return shared
}

// overlap is the text that a part shares with the one before.
type overlap struct {
	part Part
	// duplicates counts those found so far, by their values.
	duplicates map[string]int
}

// takeDuplicate reports whether two items that look alike are one, and counts them if so. That is
// true only as often as the shared text has their values, since an invoice may well repeat a line.
func (o overlap) takeDuplicate(earlier, later any) bool {
	values := commonValues(earlier, later)
	key := string(jsonvalue.Encode(values))
	if o.duplicates[key] >= o.occurrences(values) {
		return false
	}
	o.duplicates[key]++
	return true
}

// occurrences is how often the shared text has all of some values. Those that
// the part does not spell out anywhere, such as a category, are ignored.
func (o overlap) occurrences(values []any) int {
	var counts []int
	for _, value := range values {
		if _, _, written := locate(o.part.Text, value); !written {
			continue
		}
		n := 0
		for rest := o.part.Text[:o.part.Shared]; ; n++ {
			_, end, found := locate(rest, value)
			if !found {
				break
			}
			rest = rest[end:]
		}
		counts = append(counts, n)
	}
	if counts == nil {
		return min(1, o.part.Shared)
	}
	return slices.Min(counts)
}

// commonValues lists the values that two items both have.
func commonValues(a, b any) []any {
	x, isObject := a.(map[string]any)
	if !isObject {
		if a == nil || !same(a, b) {
			return nil
		}
		return []any{a}
	}
	y, _ := b.(map[string]any)
	var values []any
	for _, name := range slices.Sorted(maps.Keys(x)) {
		values = append(values, commonValues(x[name], y[name])...)
	}
	return values
}

// locate finds the bytes of text that spell a value, or the first value inside it.
func locate(text string, value any) (start, end int, found bool) {
	spans, _ := evidence.Find(text, map[string]any{"value": value}, []string{"value"})
	if len(spans) == 0 {
		return 0, 0, false
	}
	characters := []rune(text)
	return len(string(characters[:spans[0].Start])), len(string(characters[:spans[0].End])), true
}
