package layout

import (
	"cmp"
	"maps"
	"slices"
	"sort"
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
	return c.letters > 3*c.digits
}

func hasProse(cells []cell) bool {
	return slices.ContainsFunc(cells, func(c cell) bool { return c.isProse() })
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
	at := sort.Search(len(l.cells), func(i int) bool { return l.cells[i].left >= x })
	return [2][]cell{l.cells[:at], l.cells[at:]}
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
