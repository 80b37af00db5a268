package evidence

import (
	"slices"

	"winnow/internal/task/evidence/fold"
	"winnow/internal/task/evidence/list"
)

// Missing is a value that the document does not have, or has only away from the list item that it is in.
type Missing struct {
	Path, Value string
	// Beside is set for a value that the document has elsewhere. It is the value that the item is known by.
	Beside string
	// SwappedWith is the path of a value that stands where this one should, and the other way round.
	SwappedWith string
	// Written is what the document has, if that is the number with another sign, scale or decimal mark.
	Written string
	// IsContradicted says that the text shows the value to be wrong: it is swapped, or its item's row has the other sign.
	IsContradicted bool
}

// explainAll says what the document has instead of each target.
func (s *selection) explainAll(document string, f *finder, targets []*target) (missing []Missing) {
	var values []*value
	for _, t := range targets {
		values = append(values, t.value)
	}
	misreadings := f.findMisreadings(values)
	var quoted []int
	var ranges []fold.Range
	for i, t := range targets {
		missing = append(missing, s.explain(t))
		if m, isInRow := misreadingOf(t, misreadings[t.value]); m.End > 0 {
			quoted, ranges = append(quoted, i), append(ranges, m.Range)
			missing[i].IsContradicted = missing[i].IsContradicted || isInRow && m.ofSign
		}
	}
	if quoted != nil {
		fold.Undo(document, ranges)
		characters := []rune(document)
		for i, r := range ranges {
			missing[quoted[i]].Written = string(characters[r.Start:r.End])
		}
	}
	return missing
}

func (s *selection) explain(t *target) Missing {
	m := Missing{Path: t.path, Value: t.value.text}
	if !t.IsMisplaced || t.item.IsAbsent {
		return m
	}
	known := t.item.Key
	if known == &t.Value { // the item itself is under the wrong parent
		known = t.item.Parent.Key
	}
	m.Beside = s.targetOf[known].value.text
	if other := t.SwappedWith; other != nil {
		m.IsContradicted = true
		m.SwappedWith = s.targetOf[other.Values[slices.IndexFunc(other.Values, func(v *list.Value) bool { return v.Field == t.Field })]].path
	}
	return m
}
