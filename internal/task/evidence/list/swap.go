package list

import (
	"slices"
	"strings"

	"winnow/internal/task/evidence/fold"
)

// findSwaps marks the pairs of items that would both stand better with each other's value.
func (c *column) findSwaps() {
	const mostPairs, fewestPartners = 4096, 2
	var suspects []int
	for i, e := range c.entries {
		if e.value.fit < inRow || e.value.fit < inUsualPlace && c.norms[e.table].hasUsual {
			suspects = append(suspects, i)
		}
	}
	for n, i := range suspects {
		later := suspects[n+1:]
		for _, j := range slices.Concat(later[:min(len(later), max(fewestPartners, mostPairs/len(suspects)))], []int{i - 1, i + 1}) {
			if j < 0 || j == len(c.entries) {
				continue
			}
			if a, b := c.entries[i], c.entries[j]; c.areSwapped(a, b) || c.areSwapped(b, a) {
				markSwapped(a, b)
			}
		}
	}
	for i := 1; i < len(c.entries); i++ {
		if a, b := c.entries[i-1], c.entries[i]; c.areOneSideOff(a, b) {
			markSwapped(a, b)
		}
	}
}

func markSwapped(a, b *entry) {
	a.value.IsMisplaced, a.value.SwappedWith = true, b.Item
	b.value.IsMisplaced, b.value.SwappedWith = true, a.Item
}

func maySwap(a, b *entry) bool {
	isOpen := func(e *entry) bool {
		return e.isSure && !e.value.IsContext && e.value != e.Key && e.value.SwappedWith == nil
	}
	return a.value.Sought != b.value.Sought && isOpen(a) && isOpen(b)
}

func (c *column) areSwapped(a, b *entry) bool {
	if !maySwap(a, b) {
		return false
	}
	atA, fitA := c.bestFit(a.row, b.value.Sought)
	if fitA <= a.value.fit {
		return false
	}
	atB, fitB := c.bestFit(b.row, a.value.Sought)
	isAlike := min(fitA, fitB) >= inRow || atA.Whole && atB.Whole &&
		(c.linesFrom(a.row, atA.Start) == c.linesFrom(b.row, atB.Start) || c.areParagraphs && b.value.fit == elsewhere)
	if a.value.fit == elsewhere {
		return isAlike && fitB >= max(b.value.fit, nearItem)
	}
	return fitB > b.value.fit && (min(fitA, fitB) == inUsualPlace || min(fitA, fitB) == inRow && c.isTable && c.widestGap == 0)
}

// areOneSideOff finds the swaps that proximity cannot, since what follows one key precedes the next. It
// reports whether two neighbours' values stand alike, by side and by label, only if they are exchanged.
func (c *column) areOneSideOff(a, b *entry) bool {
	isAsUsual := a.value.fit == inUsualPlace && b.value.fit == inUsualPlace && len(c.entries) > 2 // two alone can agree by chance
	if !maySwap(a, b) || isAsUsual || a.isExcused || b.isExcused || c.isTransposed {
		return false
	}
	standAlike := func(ofA, ofB *Sought) bool {
		return slices.ContainsFunc([]side{after, before}, func(s side) bool {
			labelA, labelB := c.labelOf(a.row, ofA, s), c.labelOf(b.row, ofB, s)
			return labelA.before != "" && labelA.before == labelB.before || labelA.after != "" && labelA.after == labelB.after
		})
	}
	return standAlike(b.value.Sought, a.value.Sought) && !standAlike(a.value.Sought, b.value.Sought)
}

// label is the words on either side of a value in its line, such as "qty" or "pcs".
type label struct{ before, after string }

// labelOf returns the label of a value's nearest occurrence on one side of an item's key.
func (c *column) labelOf(r *row, v *Sought, s side) label {
	const marks = " \t:=\"<>/$€£"
	bounds := fold.Range{Start: r.anchor.End, End: r.bounds.End}
	if s == before {
		bounds = fold.Range{Start: r.bounds.Start, End: r.anchor.Start}
	}
	var nearest fold.Occurrence
	for _, o := range v.around(r.anchor, bounds) {
		if nearest.End == 0 || isBetter(o, nearest, r) {
			nearest = o
		}
	}
	if nearest.End == 0 {
		return label{}
	}
	return label{fold.LastWord(strings.TrimRight(c.text[:nearest.Start], marks)), fold.FirstWord(strings.TrimLeft(c.text[nearest.End:], " "))}
}
