package layout

import "slices"

// This file has what concerns a table that runs over several pages.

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
	return len(ld.columns) > 2 && f.isClose() && f.inside == f.cells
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

// runningShare is the part of a page, at its top and at its foot, in which its header and footer stand.
const runningShare = 0.2

// isNearEnd reports whether a line is at the foot of the page, or at its top if step is negative.
func (f *frame) isNearEnd(l *line, step int) bool {
	return float32(step)*(l.base-centre(f.bounds).y) > (0.5-runningShare)*height(f.bounds)
}

// isRunning reports whether a line that a table reaches is the page's header or footer: it is one
// of the outermost, is set off by its size or by a gap, and has no amount in any of the columns.
func (g *growth) isRunning(at, step int) bool {
	const outermost, mostCells, looser, rows = 2, 3, 1.25, 6
	l, inner := &g.lines[at], &g.lines[at-step]
	if beyond := at + outermost*step; 0 <= beyond && beyond < len(g.lines) || !g.frame.isNearEnd(l, step) ||
		len(l.cells) > min(mostCells, len(g.columns)-1) || g.hasAmount(at) || g.hasAmount(at+step) {
		return false
	}
	var widest float32
	for i := at - step; (at-i)*step <= rows && 0 <= i-step && i-step < len(g.lines); i -= step {
		widest = max(widest, abs(g.lines[i].base-g.lines[i-step].base))
	}
	isSmall := l.size < smallType*inner.size && len(l.cells) > 1
	return isSmall || abs(l.base-inner.base) > max(looser*widest, tight*l.size)
}

// hasAmount passes over a figure that is alone on its line, as a page's number is, unless it has cents.
func (g *growth) hasAmount(at int) bool {
	if at < 0 || at >= len(g.lines) {
		return false
	}
	l := &g.lines[at]
	return (len(l.cells) > 1 || l.words[len(l.words)-1].hasCents()) && slices.ContainsFunc(l.cells, g.isAmount)
}

func (g *growth) isAmount(c cell) bool {
	const currency = 3 // letters
	from, to := overlapped(g.columns, c.span)
	return to-from == 1 && g.columns[from].isAligned(&c) && c.isFigure() && c.letters <= currency &&
		!slices.ContainsFunc(c.words[0].glyphs, func(g glyph) bool { return g.Text == "/" })
}
