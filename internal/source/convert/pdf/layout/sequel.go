package layout

import "slices"

// A lead is what the next page needs to know of a table that it may continue.
type lead struct {
	columns []column
	// header are the lines of the table's first row.
	header []line
	// mayGoOn says that it reaches the foot of its page.
	inBars, mayGoOn bool
}

// isContinuedBy reports whether a line is a row of the table.
func (ld lead) isContinuedBy(l *line) bool {
	f := fitOf(l, ld.columns)
	return len(ld.columns) > 2 && f.isClose() && f.inside == f.cells && (f.cells > 2 || l.endsWithCents())
}

// isMissedBy reports whether a table seems to go on at the top of the page, with no header and with other columns.
func (ld lead) isMissedBy(t *table) bool {
	first := &t.lines[0]
	return ld.mayGoOn && len(t.columns) > 2 && len(t.columns) != len(ld.columns) && len(t.lines) > 2 &&
		t.frame.isNearEnd(first, -1) && first.hasFigure() && fitOf(first, ld.columns).isClose()
}

// cut parts the cells that only the page before shows to be in two columns.
func (ld lead) cut(f *frame, lines []line) {
	t := table{frame: f, columns: ld.columns}
	for i, l := range lines {
		if len(l.cells) > 1 {
			if l.cells = t.cutAtGutters(slices.Clone(l.cells)); ld.isContinuedBy(&l) {
				lines[i] = l
			}
		}
	}
}

// repeatedIn counts the first lines of a table that repeat the header.
func (ld lead) repeatedIn(t *table) int {
	isSame := func(a, b word) bool { return slices.EqualFunc(a.glyphs, b.glyphs, hasSameText) }
	n := len(ld.header)
	if n > len(t.lines) || !slices.EqualFunc(ld.header, t.lines[:n], func(a, b line) bool { return slices.EqualFunc(a.words, b.words, isSame) }) {
		return 0
	}
	return n
}

// wereApart reports whether a column and the next were two on the page before, under the same header.
func (t *table) wereApart(carried []column, at int) bool {
	aFrom, aTo := overlapped(carried, t.columns[at].span)
	bFrom, bTo := overlapped(carried, t.columns[at+1].span)
	return t.repeated > 0 && aFrom < aTo && aTo <= bFrom && bFrom < bTo
}

// continueFrom takes over the columns of the page before, if each of the table's own is one of them.
// It so gains those that are empty on this page.
func (t *table) continueFrom(carried []column) bool {
	if len(t.columns) < 2 || len(t.columns) > len(carried) {
		return false
	}
	all, previous, flush := slices.Clone(carried), -1, 0
	for _, col := range t.columns {
		from, to := overlapped(carried, col.span)
		if to-from != 1 || from == previous {
			return false
		}
		old := carried[from]
		flush += oneIf(min(abs(col.left-old.left), abs(col.right-old.right), abs(col.middle()-old.middle())) <= thickestRule)
		all[from], previous = col, from
		all[from].span = col.union(old.span)
	}
	if flush < max(2, len(t.columns)-1) || len(t.columns) == 2 && !t.lines[0].hasFigure() {
		return false
	}
	t.columns = all
	return true
}
