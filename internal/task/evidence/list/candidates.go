package list

import (
	"slices"

	"winnow/internal/task/evidence/fold"
)

// Candidates returns the occurrences that stand with a placed item about as well as the value's evidence does.
func (item *Item) Candidates(v *Value) []fold.Occurrence {
	switch r := item.row; {
	case r == nil || item.IsAbsent || v.IsMisplaced || v.fit == elsewhere || !item.isIdentified():
		return v.Occurrences
	case v.fit == inUsualPlace:
		return nil
	case v.fit == inRow:
		return v.around(r.anchor, r.own)
	default:
		return v.around(r.anchor, r.bounds)
	}
}

// isIdentified reports whether an item's row is more than a guess: its key occurs once, or another of its values bears it out.
func (item *Item) isIdentified() bool {
	return len(item.Key.Occurrences) == 1 ||
		slices.ContainsFunc(item.Values, func(v *Value) bool { return v != item.Key && v.fit >= inRow })
}
