package layout

import (
	"cmp"
	"unicode"
)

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
		isPaired := abs(cells[0][0].words[0].base-cells[1][0].words[0].base) < sameBaseline*l.size
		if isPaired {
			paired++
		}
		if i > 0 && (f.rules.separates(&lines[i-1], l, x) || isPaired && l.startsRow(&lines[i-1], cells)) {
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
			if hasProse(cells) {
				first[which], last[which] = cmp.Or(first[which], i+1), i+1
			}
		}
	}
	end = len(lines)
	for i := range lines {
		cells := lines[i].beside(x)
		switch isRow := len(cells[0]) > 0 && len(cells[1]) > 0 && lines[i].hasFigure() && !hasProse(lines[i].cells); {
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
