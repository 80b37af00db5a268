package layout

import (
	"cmp"
	"maps"
	"slices"
	"unicode"
)

const (
	// fewestProseLines is how many lines must run on from the one above, in each column.
	fewestProseLines = 3
	// deepestCut bounds the time. A newspaper needs six.
	deepestCut = 8
)

// blocksOf returns the runs of lines that are read in turn: columns of prose, and what is above and below them.
func (f *frame) blocksOf(lines []line, depth int) [][]line {
	if depth == deepestCut {
		return [][]line{lines}
	}
	for _, x := range likelyGutters(lines) {
		var blocks [][]line
		done := 0
		for from := 0; from < len(lines); from++ {
			to := from
			for to < len(lines) && lines[to].partAt(x) {
				to++
			}
			if start, end, ok := f.proseAround(lines[from:to], x); ok {
				blocks = append(blocks, f.blocksOf(lines[done:from+start], depth+1)...)
				for _, side := range f.sidesOf(lines[from+start:from+end], x) {
					blocks = append(blocks, f.blocksOf(f.linesOf(side), depth+1)...)
				}
				done = from + end
			}
			from = to
		}
		if done > 0 {
			return append(blocks, f.blocksOf(lines[done:], depth+1)...)
		}
	}
	return [][]line{lines}
}

// likelyGutters returns places just outside the edges that most lines of prose share.
func likelyGutters(lines []line) []float32 {
	const most, clearance = 6, 3 // clearance is in points
	counts := map[int]int{}
	for i := range lines {
		for j := range lines[i].cells {
			if c := &lines[i].cells[j]; c.isProse() {
				counts[int(c.left)-clearance]++
				counts[int(c.right)+clearance+1]++
			}
		}
	}
	maps.DeleteFunc(counts, func(_, count int) bool { return count < fewestProseLines })
	places := slices.SortedFunc(maps.Keys(counts), func(a, b int) int { return cmp.Or(counts[b]-counts[a], a-b) })
	gutters := make([]float32, min(len(places), most))
	for i := range gutters {
		gutters[i] = float32(places[i])
	}
	return gutters
}

func (c *cell) isProse() bool {
	const shortest, fewestWords = 8, 3 // shortest is in ems
	if c.width() < shortest*c.size() || len(c.words) < fewestWords && !isIdeograph(c.last().Text) {
		return false
	}
	letters, digits := c.count()
	return letters > 3*digits
}

// partAt reports whether a line has a gap at x. A gutter may be as narrow as a wide space, so it cuts a cell there.
func (l *line) partAt(x float32) bool {
	at := slices.IndexFunc(l.cells, func(c cell) bool { return c.left < x && x < c.right })
	if at < 0 {
		return true
	}
	words := l.cells[at].words
	i := slices.IndexFunc(words, func(w word) bool { return w.left >= x })
	if i <= 0 || words[i-1].right > x || gapBetween(words[i-1].last(), words[i].first()) < cellGap {
		return false
	}
	l.cells = slices.Replace(l.cells, at, at+1, newCell(words[:i]), newCell(words[i:]))
	return true
}

// beside returns the cells of a line on the left and on the right of a place.
func (l *line) beside(x float32) [2][]cell {
	at, _ := slices.BinarySearchFunc(l.cells, x, func(c cell, x float32) int { return cmp.Compare(c.left, x) })
	return [2][]cell{l.cells[:at], l.cells[at:]}
}

// A side describes the lines on one side of a gutter.
type side struct {
	lines int
	// flowing counts those that go on with a sentence from a full line above.
	flowing int
}

func sideOf(lines []line, x float32, which int) (s side) {
	const full, leading = 0.7, 1.9 // a share of the widest line, and ems
	nearest := func(l *line) *cell {
		if cells := l.beside(x)[which]; len(cells) > 0 {
			return &cells[(1-which)*(len(cells)-1)]
		}
		return nil
	}
	var widest float32
	for i := range lines {
		if c := nearest(&lines[i]); c != nil {
			s.lines, widest = s.lines+1, max(widest, c.width())
		}
	}
	var above *cell
	for i := range lines {
		c := nearest(&lines[i])
		if c == nil {
			continue
		}
		start := c.firstRune()
		if above != nil && above.width() > full*widest && c.words[0].base-above.words[0].base < leading*c.size() &&
			unicode.IsLetter(start) && !unicode.IsUpper(start) && above.isProse() {
			s.flowing++
		}
		above = c
	}
	return s
}

func (s side) isProse() bool { return s.flowing >= fewestProseLines && 4*s.flowing >= s.lines }

// proseAround returns the part of some lines, none of which crosses x, that is two columns and not one table.
func (f *frame) proseAround(lines []line, x float32) (start, end int, ok bool) {
	if len(lines) <= fewestProseLines {
		return 0, 0, false
	}
	start, end = withoutTables(lines, x)
	from, to := withoutRunningLines(lines[start:end])
	start, end = start+from, start+to
	lines = lines[start:end]
	left, right := sideOf(lines, x, 0), sideOf(lines, x, 1)
	fewer, paired, rows := min(left.lines, right.lines), 0, 0
	for i := range lines {
		l := &lines[i]
		cells := l.beside(x)
		if len(cells[0]) == 0 || len(cells[1]) == 0 {
			continue
		}
		if abs(cells[0][0].words[0].base-cells[1][0].words[0].base) < sameBaseline*l.size {
			paired++
		}
		if i > 0 && (f.rules.separates(&lines[i-1], l, x) || l.startsRow(&lines[i-1], cells)) {
			rows++
		}
	}
	const linesPerRow = 12 // paragraphs start together less often, by chance
	if rows >= 2 && rows*linesPerRow > len(lines) {
		return 0, 0, false
	}
	// A sidebar or a figure beside prose keeps to lines of its own.
	isAside := max(left.flowing, right.flowing) >= 2*fewestProseLines && fewer > fewestProseLines && 3*paired < fewer
	return start, end, left.isProse() && right.isProse() || isAside && (left.isProse() || right.isProse())
}

// startsRow reports whether both sides start afresh: after a gap, or with a short cell of their own such as a number.
func (l *line) startsRow(above *line, cells [2][]cell) bool {
	for _, side := range cells {
		if unicode.IsLower(side[0].firstRune()) {
			return false
		}
	}
	return l.isApartFrom(above) || len(l.cells) > 2 && len(l.cells) > len(above.cells) && !l.cells[0].isProse() && !isListMark(l.cells[0].words)
}

// withoutTables leaves out the rows of figures above and below the prose that happen not to cross the gutter.
func withoutTables(lines []line, x float32) (start, end int) {
	var first, last [2]int // the lines with prose on each side, counted from 1
	for i := range lines {
		for which, cells := range lines[i].beside(x) {
			if slices.ContainsFunc(cells, func(c cell) bool { return c.isProse() }) {
				first[which], last[which] = cmp.Or(first[which], i+1), i+1
			}
		}
	}
	end = len(lines)
	for i := range lines {
		cells := lines[i].beside(x)
		switch isRow := len(cells[0]) > 0 && len(cells[1]) > 0 && lines[i].hasFigure() && !slices.ContainsFunc(lines[i].cells, func(c cell) bool { return c.isProse() }); {
		case isRow && i < max(first[0], first[1]):
			start = i + 1
		case isRow && i >= min(last[0], last[1]):
			return start, i
		}
	}
	return start, end
}

// withoutRunningLines leaves out a header and a footer, which stand apart from the columns.
func withoutRunningLines(lines []line) (start, end int) {
	const most, apart = 3, 2.2 // lines, and ems
	end = len(lines)
	for i := 1; i <= most && 2*i < len(lines); i++ {
		if lines[i].base-lines[i-1].base > apart*lines[i].size && start == 0 {
			start = i
		}
		if j := len(lines) - i; lines[j].base-lines[j-1].base > apart*lines[j-1].size && end == len(lines) {
			end = j
		}
	}
	return start, end
}

// sidesOf returns the words on each side of x, in the order of reading.
func (f *frame) sidesOf(lines []line, x float32) (sides [2][]word) {
	for i := range lines {
		for which, cells := range lines[i].beside(x) {
			for _, c := range cells {
				sides[which] = append(sides[which], c.words...)
			}
		}
	}
	if f.isRightToLeft {
		slices.Reverse(sides[:])
	}
	return sides
}

// isApartFrom reports whether there is room for most of another line between a line and the one above.
func (l *line) isApartFrom(above *line) bool {
	const pitch = 1.9 // ems
	return l.base-above.base > pitch*max(l.size, above.size)
}
