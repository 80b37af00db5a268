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
				displaced.value.At, displaced.fit, displaced.isExcused = stretch[j].Range, inUsualPlace, true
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
	if ok {
		return best, true
	}
	return c.besideOtherMention(e)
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
		merged, _ := c.line(c.lineAt(o.Start)).cellAt(o.Start)
		cell, ok := c.line(e.first).cellUnder(merged)
		// A cell may hold more than the value, as "5 EUR" does above "7".
		return !ok || !fold.HasText(c.of(cell.Range)) || c.rowSize(e.row) < c.rowSize(sibling) ||
			!e.value.isText() && !strings.ContainsAny(c.of(cell.Range), "0123456789") ||
			e.value.isText() && merged.Range != o.Range
	}
	return e.value.isText() || !c.isFull(e.row) && !c.hasNumberInUsualPlace(e.row)
}

// isInOtherElement reports whether an occurrence is a neighbour's own number, in an item that has such a member itself.
func (c *column) isInOtherElement(e *entry, o fold.Occurrence) bool {
	name := c.nameBefore(o.Start)
	const longestElement = 4096
	own := fold.Range{Start: max(e.bounds.Start, e.anchor.Start-longestElement), End: min(e.bounds.End, e.anchor.End+longestElement)}
	isInner := e.row != c.rows[0] && e.row != c.rows[len(c.rows)-1]
	if !isInner {
		own = fold.Range{Start: max(own.Start, e.own.Start), End: min(own.End, e.own.End)}
	}
	return name != "" && strings.Contains(c.of(own), name)
}

// nameBefore returns the tag or the member's name that stands before an offset, with its marks: <qty> or "qty":.
func (c *column) nameBefore(offset int) string {
	const longestName = 80
	before := strings.TrimRight(c.text[max(0, offset-longestName):offset], ` "`)
	if strings.HasSuffix(before, ">") {
		return before[max(0, strings.LastIndexByte(before, '<')):]
	}
	if name, ok := strings.CutSuffix(before, `":`); ok {
		return before[max(0, strings.LastIndexByte(name, '"')):]
	}
	return ""
}

// isDefault reports whether an occurrence is stated outside the list for the items that do not say otherwise.
func (c *column) isDefault(e *entry, o fold.Occurrence) bool {
	if !o.Whole || o.Overlaps(c.extent) || c.isTransposed {
		return false
	}
	isCommon, hasRoom := c.claims[claim{e.value.Field, e.value.Sought}] > 1, !c.isFull(e.row)
	switch {
	case e.value.IsNumber:
		return isCommon && hasRoom && !c.hasNumberInUsualPlace(e.row)
	case e.value.IsDate:
		return hasRoom && !c.hasNumberInUsualPlace(e.row)
	default:
		cell, ok := c.line(e.first).cellUnder(c.example)
		hasRoom = hasRoom || !ok || !strings.ContainsFunc(c.of(cell.Range), unicode.IsLetter)
		return isCommon || hasRoom && (c.fullSize > 0 || !c.hasUsual)
	}
}

// besideOtherMention looks for a value on a line that names the item again, as a second table or a note does.
func (c *column) besideOtherMention(e *entry) (fold.Occurrence, bool) {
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
