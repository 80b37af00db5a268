package layout

import (
	"slices"
	"unicode"
)

// isDrawnByCell reports whether the file draws a table of figures row by row, and all the lines of a cell before the next cell.
func (t *table) isDrawnByCell() bool {
	isFigure := func(c cell) bool { return c.isFigure() && t.columns[c.column].hasFigures }
	var last *cell // of the row above
	rows, isInterleaved := 0, false
	for i := range t.lines {
		l := &t.lines[i]
		isInterleaved = isInterleaved || i > 0 && l.words[0].first().Order < t.lines[i-1].cells[len(t.lines[i-1].cells)-1].last().Order
		if len(l.cells) > 2 && slices.ContainsFunc(l.cells, isFigure) {
			if last != nil && l.words[0].first().Order < last.last().Order {
				return false
			}
			last, rows = &l.cells[len(l.cells)-1], rows+1
		}
	}
	return rows > 1 && isInterleaved
}

// isDrawnOnFrom reports whether a cell of a line is drawn straight after the one above it.
func (l *line) isDrawnOnFrom(above *line) bool {
	for i, c := range l.cells {
		for j, a := range above.cells {
			// So is the first cell of a row that follows a heading.
			mayStartRow := i == 0 && len(l.cells) > 1 && j == len(above.cells)-1 && !unicode.IsLower(c.firstRune())
			between := int(c.words[0].first().Order-a.last().Order) - 1
			if a.column == c.column && between == oneIf(a.last().spaceAfter) && !mayStartRow {
				return true
			}
		}
	}
	return false
}
