package list

import (
	"slices"

	"winnow/internal/task/evidence/fold"
)

// judge gives each value of a field its evidence, and marks those that are misplaced.
func (c *column) judge() {
	firm, near := 0, 0
	for _, e := range c.entries {
		at, f := c.bestFit(e.row, e.value.Sought)
		if e.value == e.Key {
			at.Range, f = e.anchor, inUsualPlace
		}
		if e.value.fit = f; f > elsewhere {
			e.value.At = at.Range
			near++
		}
		if f >= inRow && (e.isAlone && c.isRegular || c.isTransposed) {
			firm++
		}
	}
	// Only a field that most items have beside them is expected beside every item.
	const fewestNear = 3
	isLocal := 2*firm >= len(c.entries) || near >= fewestNear && 4*near >= 3*len(c.entries) && c.isRegular ||
		near >= 3*fewestNear && 10*near >= 9*len(c.entries) || c.areEnclosed && 2*near > len(c.entries)

	c.excuseDisplaced(-1)
	c.excuseDisplaced(+1)
	c.eachRun(func(run []*entry) {
		for _, e := range run {
			if c.contradictsHeader(e) {
				e.value.IsMisplaced = !e.value.IsContext
			}
			if e.value.fit > elsewhere || e.value.IsMisplaced {
				continue
			}
			if at, ok := c.excuse(e, run); ok {
				e.value.At, e.value.fit, e.isExcused = at.Range, nearItem, true
			} else if e.isSure && !e.value.IsContext {
				e.value.IsMisplaced = isLocal || c.isOnlyInOtherRows(e)
			}
		}
	})
	c.findSwaps()
}

// isOnlyInOtherRows reports whether a value is nowhere but in rows like its item's own, as when a whole column is off by one.
func (c *column) isOnlyInOtherRows(e *entry) bool {
	isElsewhere := func(o fold.Occurrence) bool {
		other := c.rowAt(o.Start)
		return other == nil || other == e.row || !other.isAlone || c.rowSize(other) > c.rowSize(e.row)
	}
	return c.isRegular && e.isAlone && (c.isTable || e.value.IsNumber) &&
		!slices.ContainsFunc(e.value.around(e.anchor, fold.Range{End: len(c.text)}), isElsewhere)
}
