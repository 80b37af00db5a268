package list

import (
	"slices"
	"strings"
	"unicode"

	"winnow/internal/task/evidence/fold"
)

// excuseDisplaced finds a column that is printed one line above or below its rows. It shows
// in that the column stands out of the table at one end, and leaves a cell empty at the other.
func (c *column) excuseDisplaced(lines int) {
	if !c.isTable {
		return
	}
	entries := slices.Clone(c.entries)
	if lines > 0 {
		slices.Reverse(entries)
	}
	var stretch []fold.Occurrence
	for i, e := range entries {
		near := e.value.around(e.anchor, c.linesRange(e.first+lines, e.first+lines))
		if len(near) == 0 || !e.isAlone || e.first != e.last {
			stretch = stretch[:0]
			continue
		}
		o := near[0]
		line := c.line(c.lineAt(o.Start))
		cell, _ := line.cellAt(o.Start)
		const longestUnit = 4
		if cell.End-cell.Start > o.End-o.Start+longestUnit || len(stretch) == 0 && (c.rowAt(o.Start) != nil || line.filled > 1) {
			stretch = stretch[:0]
			continue
		}
		stretch = append(stretch, o)
		if _, isFilled := c.line(e.first).cellUnder(cell); !isFilled && len(stretch) > 1 {
			for j, displaced := range entries[i+1-len(stretch) : i+1] {
				displaced.value.At, displaced.value.fit, displaced.isExcused = stretch[j].Range, inUsualPlace, true
			}
			stretch = stretch[:0]
		}
	}
}

// eachRun visits each stretch of neighbours that have the same value.
func (c *column) eachRun(visit func([]*entry)) {
	for rest := c.entries; len(rest) > 0; {
		size := 1
		for size < len(rest) && rest[size].value.Sought == rest[0].value.Sought {
			size++
		}
		visit(rest[:size])
		rest = rest[size:]
	}
}

// excuse looks for a reason why a value may stand away from its item.
func (c *column) excuse(e *entry, run []*entry) (best fold.Occurrence, ok bool) {
	bounds := fold.Range{Start: run[0].bounds.Start, End: run[len(run)-1].bounds.End}
	for _, o := range e.value.around(e.anchor, fold.Range{End: len(c.text)}) {
		isForRun := len(run) > 1 && o.Overlaps(bounds) && c.servesRun(e, o)
		if (isForRun || c.isDefault(e, o)) && (!ok || isBetter(o, best, e.row)) {
			best, ok = o, true
		}
	}
	switch {
	case ok:
		return best, true
	case e.value.IsImplied && c.hasEmptyPlace(e):
		return e.value.first(), true
	default:
		return c.besideOtherMention(e)
	}
}

// servesRun reports whether an occurrence is stated once for neighbours: in a heading, or in a merged cell.
func (c *column) servesRun(e *entry, o fold.Occurrence) bool {
	if c.isTransposed {
		key, _ := c.line(e.first).cellAt(e.anchor.Start)
		line := c.line(c.lineAt(o.Start))
		cell, ok := line.cellUnder(key)
		return !ok || !line.hasCells() || !fold.HasText(c.of(cell.Range))
	}
	if c.areEnclosed && c.isInOtherElement(e, o) {
		return false
	}
	if sibling := c.rowAt(o.Start); sibling != nil && sibling.isAlone && e.isAlone && c.isRegular {
		if !c.isTable {
			return e.value.isText() || c.rowSize(e.row) < c.rowSize(sibling)
		}
		return c.line(e.first).edges < c.line(sibling.first).edges || c.isInMergedCell(e, o)
	}
	return e.value.isText() || !c.isFull(e.row) && !c.hasNumberInUsualPlace(e.row)
}

// isInMergedCell reports whether an item's row leaves room for an occurrence in another row to count for it too.
func (c *column) isInMergedCell(e *entry, o fold.Occurrence) bool {
	merged, _ := c.line(c.lineAt(o.Start)).cellAt(o.Start)
	cell, _ := c.line(e.first).cellUnder(merged)
	if e.value.isText() { // a cell may hold more than the value, as "5 EUR" does above "7"
		return !fold.HasText(c.of(cell.Range)) || merged.Range != o.Range
	}
	return !strings.ContainsAny(c.of(cell.Range), "0123456789") && !c.hasNumberInUsualPlace(e.row)
}

// hasEmptyPlace reports whether an item prints nothing for a field that the others print.
func (c *column) hasEmptyPlace(e *entry) bool {
	n := c.norms[e.table]
	if !c.isTable && n.hasUsual && n.usual.lines > 0 { // with a line for each cell, a later one has moved up
		place := c.linesRange(e.last+n.usual.lines, e.last+n.usual.lines)
		isThere := func(v *Value) bool { return len(v.around(place, place)) > 0 }
		return !fold.HasText(c.of(place)) || !strings.ContainsFunc(c.of(place), unicode.IsLetter) && slices.ContainsFunc(e.Values, isThere)
	}
	return !c.hasNumberInUsualPlace(e.row) && (c.isTable && n.hasUsual || n.fullSize > 0 && !c.isFull(e.row))
}

// isDefault reports whether an occurrence is stated outside the list for the items that do not say otherwise.
func (c *column) isDefault(e *entry, o fold.Occurrence) bool {
	n := c.norms[e.table]
	if !o.Whole || o.Overlaps(c.extent) || c.isTransposed {
		return false
	}
	isCommon, hasRoom := c.claims[claim{e.value.Field, e.value.Sought}] > 1, !c.isFull(e.row)
	switch {
	case e.value.IsNumber:
		isRate := strings.HasPrefix(fold.CutSpace(c.text[o.End:]), "%")
		return (isCommon || isRate) && hasRoom && !c.hasNumberInUsualPlace(e.row)
	case e.value.IsDate:
		return hasRoom && !c.hasNumberInUsualPlace(e.row)
	default:
		cell, ok := c.line(e.first).cellUnder(n.example)
		hasRoom = hasRoom || !ok || !strings.ContainsFunc(c.of(cell.Range), unicode.IsLetter)
		return isCommon || hasRoom && (n.fullSize > 0 || !n.hasUsual)
	}
}

// besideOtherMention looks for a value on a line that names the item again, as a second table or a note does.
func (c *column) besideOtherMention(e *entry) (fold.Occurrence, bool) {
	const longestSentence = 200
	for _, o := range e.value.around(e.anchor, fold.Range{End: len(c.text)}) {
		line := c.linesRange(c.lineAt(o.Start), c.lineAt(o.Start))
		sentence := c.text[max(line.Start, o.Start-longestSentence):min(line.End, o.End+longestSentence)]
		if o.Whole && c.rowAt(o.Start) == nil && e.Key.isText() && strings.Contains(sentence, c.of(e.anchor)+"s ") { // in the plural
			return o, true
		}
	}
	for _, name := range e.Values {
		if name != e.Key && (!name.isText() || name == e.value || c.claims[claim{name.Field, name.Sought}] != 1) {
			continue
		}
		for _, mention := range name.around(e.anchor, fold.Range{End: len(c.text)}) {
			number := c.lineAt(mention.Start)
			if !mention.Whole || c.rowAt(mention.Start) != nil {
				continue
			}
			near := e.value.around(mention.Range, c.linesRange(number, number))
			if i := slices.IndexFunc(near, func(o fold.Occurrence) bool { return o.Whole && !o.Overlaps(mention.Range) }); i >= 0 {
				return near[i], true
			}
		}
	}
	return fold.Occurrence{}, false
}
