package layout

import (
	"cmp"
	"slices"
)

// A column is the stretch that some cells of a table share.
type column struct {
	span
	// ruled is the stretch between the rules around one of its cells, if there are any.
	ruled span
	// hasFigures says that most of its cells below the header are figures.
	hasFigures bool
}

func (col column) isAligned(c *cell) bool {
	slack := alignment * c.size()
	return min(abs(col.left-c.left), abs(col.right-c.right), abs(col.middle()-c.middle())) < slack || isSameStretch(col.ruled, c.ruled)
}

func (col column) isEndOf(w *word) bool { return abs(col.right-w.right) < exact*w.size }

func isSameStretch(a, b span) bool {
	return a != span{} && abs(a.left-b.left) < thickestRule && abs(a.right-b.right) < thickestRule
}

// findColumns gives every cell of the table its column. carried are the columns of a table that this one may continue.
func (t *table) findColumns(carried []column) {
	var cells []*cell
	for i := range t.lines {
		for j := range t.lines[i].cells {
			if c := &t.lines[i].cells[j]; len(t.lines[i].cells) > 1 || c.isFigure() {
				cells = append(cells, c)
			}
		}
	}
	// The narrow cells go first, so that a wide one is seen to span their columns.
	slices.SortStableFunc(cells, func(a, b *cell) int { return cmp.Compare(a.width(), b.width()) })
	for _, c := range cells {
		t.columns = widen(t.columns, c)
	}
	for i, l := range t.lines {
		if from, to := overlapped(t.columns, l.cells[0].span); from == to && isCentredOnRow(t.lines, i) {
			t.columns = widen(t.columns, &l.cells[0])
		}
	}
	t.mergeColumns(carried) // so that no cell is cut where only a header stands apart
	for i := range t.lines {
		t.lines[i].cells = t.cutAtGutters(t.lines[i].cells)
	}
	t.mergeColumns(carried)
	for i, u := range t.uses() {
		t.columns[i].hasFigures = 2*u.figures > u.body
	}
	t.isSequel = t.continueFrom(carried)
	for i := range t.lines {
		for j := range t.lines[i].cells {
			c := &t.lines[i].cells[j]
			c.line, c.column = i, t.columnOf(c)
		}
	}
}

// cutAtGutters parts the cells that stand so close that they were taken for one.
func (t *table) cutAtGutters(cells []cell) []cell {
	for i := 0; i < len(cells) && len(cells) < mostColumns; i++ {
		c := cells[i]
		if from, to := overlapped(t.columns, c.span); to-from < 2 {
			continue
		}
		for j := 1; j < len(c.words); j++ {
			if t.isGutter(c.words[:j], c.words[j:], len(cells) == 1) {
				cells = slices.Replace(cells, i, i+1, newCell(c.words[:j]), newCell(c.words[j:]))
				break
			}
		}
	}
	return cells
}

// isGutter reports whether the gap between some words is that between two columns, and no space that happens to be there.
func (t *table) isGutter(before, after []word, isWholeLine bool) bool {
	const widestSpace = 0.45 // ems
	a, b := &before[len(before)-1], &after[0]
	aFrom, aTo := overlapped(t.columns, span{before[0].left, a.right})
	bFrom, bTo := overlapped(t.columns, b.span)
	if bFrom == bTo && aFrom < aTo && !isWholeLine && t.columns[aTo-1].isEndOf(a) { // a header may be wider than its figures
		bFrom, bTo = overlapped(t.columns, b.union(after[len(after)-1].span))
	}
	if b.isJoined || aTo == aFrom || bTo == bFrom || bFrom < aTo || t.frame.isSpace(a, b) {
		return false
	}
	col, slack := t.columns[bFrom], exact*b.size
	isFigure := b.isFigure()
	endsFlush := t.columns[aTo-1].isEndOf(a)
	isFlush := abs(col.left-b.left) < slack || (isFigure || endsFlush) && abs(col.right-b.right) < slack
	isWide := b.left-a.right > widestSpace*b.size && a.last().Advance != b.first().Advance // a typewriter's spaces are all wide
	if isWholeLine {
		return aTo-aFrom == 1 && isFlush && (isWide || isFigure)
	}
	return isFlush || endsFlush || isWide || t.frame.isSeam(a, b)
}

// A use counts the lines of a table by what they have in a column, and in the next.
type use struct {
	header, body, figures int
	// both have a cell in each of the two, and across have one cell that covers the two.
	both, across int
	bothInFirst  bool
}

func (t *table) uses() []use {
	uses, isHeader := make([]use, len(t.columns)), true
	for i := range t.lines {
		l, previous := &t.lines[i], -2
		isHeader = i == 0 || isHeader && i < 3 && !l.hasFigure() && l.base-t.lines[i-1].base < 1.4*l.size
		for j := range l.cells {
			c := &l.cells[j]
			from, to := overlapped(t.columns, c.span)
			if from == to || len(l.cells) == 1 && !c.isFigure() {
				continue
			}
			u := &uses[from]
			if to-from > 1 {
				u.across++
			}
			if previous == from-1 {
				uses[previous].both++
				uses[previous].bothInFirst = uses[previous].bothInFirst || i == 0
			}
			switch previous = from; {
			case to-from > 1 && c.isFigure() && len(c.words) == 1: // it says nothing of the first of its columns
			case isHeader && !c.isFigure():
				u.header++
			case c.isFigure():
				u.figures++
				fallthrough
			default:
				u.body++
			}
		}
	}
	return uses
}

// mergeColumns joins neighbours that are one column: its cells are ragged, or its header does not stand over them.
func (t *table) mergeColumns(carried []column) {
	for {
		uses := t.uses()
		at := 0
		for at+1 < len(uses) && (!t.isOneColumn(uses, at) || t.wereApart(carried, at)) {
			at++
		}
		if at+1 >= len(uses) {
			return
		}
		t.columns[at].span = t.columns[at].union(t.columns[at+1].span)
		t.columns = slices.Delete(t.columns, at+1, at+2)
	}
}

func (t *table) isOneColumn(uses []use, at int) bool {
	a, b, left, right := uses[at], uses[at+1], t.columns[at], t.columns[at+1]
	isTitle := func(u use) bool { return u.header > 0 && u.body == 0 }
	switch {
	case a.both > 0:
		return a.across > 3*a.both && !a.bothInFirst
	case isSameStretch(left.ruled, right.ruled), a.across > 0 && (a.figures == 0 || b.figures == 0):
		return true
	case left.ruled != span{} && right.ruled != span{}:
		return false
	case isTitle(a) && b.header == 0:
		// Figures stand at the right of their column, and words at the left.
		return 2*b.figures > b.body || at+2 == len(uses) || !isTitle(uses[at+2])
	}
	return a.header == 0 && isTitle(b)
}

// columnOf gives a cell that spans several columns the first of them, unless it is set flush with the last.
func (t *table) columnOf(c *cell) int {
	from, to := overlapped(t.columns, c.span)
	if from == to {
		if from == len(t.columns) || from > 0 && c.left-t.columns[from-1].right < t.columns[from].left-c.right {
			return from - 1
		}
		return from
	}
	slack := alignment * c.size()
	if abs(t.columns[from].left-c.left) > slack && abs(t.columns[to-1].right-c.right) < slack {
		return to - 1
	}
	return from
}
