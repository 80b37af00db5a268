package split

import (
	"fmt"
	"slices"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/schema"
)

// An entry is one item of a merged list.
type entry struct {
	// readings are what one part gave for it, or what neighbouring parts gave. A settle call may leave it none.
	readings []*item
	// doubt is set if its first reading may be a duplicate.
	doubt *doubt
}

// mergeLists joins the parts' lists in order. An item that two neighbours both took from their overlap becomes one.
func (m *merger) mergeLists(lists []partValue, shape *schema.Shape, path string) []any {
	if choices, ok := unionOfChoices(lists, shape); ok {
		return choices
	}
	entries := m.entriesOf(lists, path)
	itemPath := func(i int) string { return fmt.Sprintf("%s[%d]", path, i) }
	for i, e := range entries {
		if e.doubt != nil && (!shape.HasUniqueItems() || !e.doubt.hasEqual()) {
			m.resolve(e, entries, itemPath(i))
		}
	}

	merged := []any{}
	var seen []any
	for i, e := range entries {
		if e.readings == nil {
			continue
		}
		// The path counts the entries that a settle call has removed, so that a choice changes no label.
		value := m.merge(e.values(), shape.Item(len(merged)), itemPath(i), true)
		if shape.HasUniqueItems() {
			decoded := jsonvalue.Decode(jsonvalue.Encode(value))
			if slices.ContainsFunc(seen, func(other any) bool { return same(other, decoded) }) {
				continue
			}
			seen = append(seen, decoded)
		}
		merged = append(merged, value)
	}
	return merged
}

// unionOfChoices joins lists of an enum's values, such as a document's topics, if no part has one twice.
// They are a set: the text does not spell them, and two different ones are never one.
func unionOfChoices(lists []partValue, shape *schema.Shape) (union []any, ok bool) {
	for _, list := range lists {
		values := list.value.([]any)
		for i, value := range values {
			if choice, isString := value.(string); !isString || !shape.Item(i).IsChosen(choice) || slices.Contains(values[:i], value) {
				return nil, false
			}
			if !slices.Contains(union, value) {
				union = append(union, value)
			}
		}
	}
	return union, union != nil
}

// values returns an entry's readings, each once: the lists inside equal readings need no joining.
func (e *entry) values() (values []partValue) {
	for i, it := range e.readings {
		if i == 0 || it.overruled != e.readings[i-1].overruled || !same(it.value, e.readings[i-1].value) {
			values = append(values, it.partValue)
		}
	}
	slices.SortStableFunc(values, func(a, b partValue) int { return a.part - b.part })
	return values
}

// entriesOf makes one entry of the items that are surely one, and notes a doubt on each that may be a duplicate.
func (m *merger) entriesOf(lists []partValue, path string) (entries []*entry) {
	if len(lists) == 1 {
		for _, value := range lists[0].value.([]any) {
			entries = append(entries, &entry{readings: []*item{{partValue: lists[0].inner(value)}}})
		}
		return entries
	}
	var earlier []*item
	for _, list := range lists {
		later := m.itemsOf(list)
		y := pairItems(reaching(earlier, m.index.starts[list.part]), later, m.parts)
		duplicates, isSettled := m.settleRun(y, path)
		var added []*entry
		for _, b := range later {
			if a := y.partners[b]; a != nil {
				// What the earlier part has skipped keeps its place in the overlap.
				i := entryOf(entries, a)
				entries[i].readings = append(entries[i].readings, b)
				entries, added = slices.Insert(entries, i, added...), nil
				continue
			}
			if n := slices.Index(duplicates.head, b); n >= 0 {
				e := entries[entryOf(entries, duplicates.tail[n])]
				// The empty entry keeps the labels of the later ones as they were before the choice.
				b.overruled, e.readings, added = true, append(e.readings, b), append(added, &entry{})
				continue
			}
			var suspects []*item
			if !isSettled {
				suspects = y.suspects(b)
			}
			added = append(added, &entry{[]*item{b}, y.doubtAbout(b, suspects)})
		}
		entries, earlier = append(entries, added...), later
	}
	return entries
}

// itemsOf returns the items of one part's list, apart from those that are only its repeated header.
func (m *merger) itemsOf(list partValue) []*item {
	if m.index == nil {
		m.index = newIndex(m.parts)
	}
	header := words(m.parts[list.part].Header)
	return slices.DeleteFunc(m.index.place(list), func(it *item) bool {
		return it.inHeader && it.words != nil && containsAll(header, it.words)
	})
}

// entryOf returns the index of the entry that holds an item, or -1.
func entryOf(entries []*entry, it *item) int {
	for i, e := range slices.Backward(entries) {
		if slices.Contains(e.readings, it) {
			return i
		}
	}
	return -1
}
