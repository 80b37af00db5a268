package list

import (
	"slices"

	"winnow/internal/task/evidence/fold"
)

// PlaceSome is [Place] for a text that may lack some items, as that of a document with scans does.
// Those are marked as absent. The text may have their numbers by chance, so the others are placed without them.
func PlaceSome(text *Text, items []*Item) {
	Place(text, items)
	var present []*Item
	for _, item := range items {
		if item.IsAbsent = !item.isPresent(); item.IsAbsent {
			item.row = nil
		} else {
			present = append(present, item)
		}
	}
	if len(present) < len(items) {
		Place(text, present)
	}
}

// isPresent reports whether an item was found by its name, or has its values together.
func (item *Item) isPresent() bool {
	has := func(is func(*Value) bool) bool { return slices.ContainsFunc(item.Values, is) }
	isLacking := func(v *Value) bool { return len(v.Occurrences) == 0 }
	switch {
	case item.row == nil:
		return !has(isLacking)
	case !has(func(v *Value) bool { return isLacking(v) || v.fit == elsewhere }):
		return true
	case item.row.isSure && !has(func(v *Value) bool { return isLacking(v) && v.isText() && !v.IsContext }) &&
		(item.Key.isText() || has(func(v *Value) bool { return v.SwappedWith != nil })):
		return true
	}
	places := map[fold.Range]bool{}
	for _, v := range item.Values {
		if v.fit >= inRow {
			places[v.At] = true
		}
	}
	return item.row.isAlone && 2*len(places) > len(item.Values)
}

// Row returns the text of an item's own row. It is empty if the item was not found.
func (item *Item) Row() fold.Range {
	if item.row == nil {
		return fold.Range{}
	}
	return item.row.own
}
