package layout

import (
	"slices"
	"sort"
)

const (
	// mostColumns bounds the time, and the empty cells that are written.
	mostColumns = 100
	// mostLoneLines is how many lines of one cell, such as headings and notes, may stand between two rows.
	mostLoneLines = 8
	// alignment is how far apart, in ems, edges may be that line up, roughly and exactly.
	alignment, exact = 0.4, 0.1
	// tight is the greatest pitch, in ems, of the lines of a cell, and near is that of rows.
	tight, near = 1.6, 3
	// overlapping is the greatest pitch, in ems, of lines that overlap in height.
	overlapping = 0.85
)

// A table is a run of lines whose cells line up.
type table struct {
	frame *frame
	// from and to are indexes of the lines around it.
	from, to int
	lines    []line
	columns  []column
	// isSequel says that it has the columns of a table on the page before, and repeated counts the lines of its repeated header.
	isSequel bool
	repeated int
}

// tablesOf returns the tables among some lines, from the top. Each grows from its fullest line, which is often its header.
func (f *frame) tablesOf(lines []line, carried lead) (tables []table) {
	var seeds []int
	for i := range lines {
		if n := len(lines[i].cells); n > 1 && n <= mostColumns {
			seeds = append(seeds, i)
		}
	}
	slices.SortStableFunc(seeds, func(a, b int) int { return len(lines[b].cells) - len(lines[a].cells) })
	taken := make([]bool, len(lines))
	for _, seed := range seeds {
		if taken[seed] {
			continue
		}
		g := growth{frame: f, lines: lines, taken: taken}
		g.add(&lines[seed])
		last := g.reach(seed, 1)
		first := g.reach(seed, -1)
		// Two lines of prose may each have a wide space.
		if (first == last || !g.isClear && g.rows < 3) && !carried.isContinuedBy(&lines[seed]) {
			continue
		}
		for i := first; i <= last; i++ {
			taken[i] = true
		}
		tables = append(tables, table{frame: f, from: first, to: last + 1, lines: lines[first : last+1]})
	}
	slices.SortFunc(tables, func(a, b table) int { return a.from - b.from })
	return tables
}

// A growth is a table whose lines are being found.
type growth struct {
	frame *frame
	lines []line
	taken []bool
	// columns are a first guess.
	columns             []column
	rows                int
	isClear, hasFigures bool
}

// reach adds lines in one direction for as long as they fit, and returns the index of the last.
func (g *growth) reach(from, step int) (last int) {
	last = from
	next := from + step // the line after the last, and after the lines of wrapped cells that follow it
	for i := from + step; 0 <= i && i < len(g.lines) && !g.taken[i] && (i-last)*step <= mostLoneLines+1; i += step {
		l, edge := &g.lines[i], &g.lines[last]
		pitch, isNext := abs(l.pitchFrom(edge)), i == last+step
		isNear := i == next && abs(l.pitchFrom(&g.lines[i-step])) <= near
		isAboveHeader := step < 0 && g.hasFigures && !edge.hasFigure() && 2*len(edge.cells) > len(g.columns)
		switch fit := fitOf(l, g.columns); {
		case len(l.cells) > mostColumns, isAboveHeader && pitch > tight, g.isRunning(i, step):
			return last
		case len(l.cells) == 1:
			switch isCentred := isCentredOnRow(g.lines, i); {
			case isNext && pitch <= near && fit.isWrapped(l, g.columns, pitch <= tight), isNext && isCentred && pitch <= overlapping:
				last, next = i, i+step
			case isNear && isCentred:
				next = i + step
			}
		case step < 0 && i == next && g.hasFigures && !l.hasFigure() && fit.spanning > 0 && l.isSetIn(g.columns):
			return i
		case fit.isClose() || isNear && fit.isLoose() || g.hasFigures && fit.isAmounts(l):
			g.add(l)
			last, next = i, i+step
		case len(l.cells) > 2 || !isNext:
			return last
		}
	}
	return last
}

// isCentredOnRow reports whether a line starts with half of a wrapped cell, whose row stands between it and the other half.
func isCentredOnRow(lines []line, at int) bool {
	return slices.ContainsFunc([]int{at - 2, at + 2}, func(other int) bool {
		if other < 0 || other >= len(lines) {
			return false
		}
		a, row, b := &lines[at], &lines[(at+other)/2], &lines[other]
		return len(row.cells) > 1 && max(abs(row.pitchFrom(a)), abs(row.pitchFrom(b))) <= overlapping && a.cells[0].overlap(b.cells[0].span) > 0
	})
}

func (g *growth) add(l *line) {
	g.rows++
	g.hasFigures = g.hasFigures || l.hasFigure()
	for i := range l.cells {
		g.columns = widen(g.columns, &l.cells[i])
		g.isClear = g.isClear || i > 0 && l.cells[i].isClear
	}
}

func (l *line) hasFigure() bool {
	return slices.ContainsFunc(l.cells, func(c cell) bool { return c.isFigure() })
}

func (l *line) endsWithCents() bool { return l.words[len(l.words)-1].hasCents() }

// overlapped returns the range of the columns that a span overlaps.
func overlapped(columns []column, s span) (from, to int) {
	from = sort.Search(len(columns), func(i int) bool { return columns[i].right > s.left })
	for to = from; to < len(columns) && columns[to].left < s.right && s.width() > 0; {
		to++
	}
	return from, to
}

// widen makes room for a cell, unless it spans several columns.
func widen(columns []column, c *cell) []column {
	switch from, to := overlapped(columns, c.span); {
	case to == from && len(columns) < mostColumns:
		return slices.Insert(columns, from, column{span: c.span, ruled: c.ruled})
	case to == from+1:
		columns[from].span = columns[from].union(c.span)
		if columns[from].ruled == (span{}) {
			columns[from].ruled = c.ruled
		}
	}
	return columns
}
