package layout

import (
	"slices"
)

// mostWrappedLines is the height of the tallest row that is put on one line.
const mostWrappedLines = 10

// rowsOf returns the cells of each row, by column and then from the top. The lines
// of a row whose cells wrap are joined if rules or spacing show where it ends.
func (f *frame) rowsOf(t *table) (rows [][]cell) {
	groups, isRuled := f.groupsOf(t)
	for i, group := range groups {
		if len(group) > 1 && len(groups) > 1 && t.isOneRow(group, isRuled, i == 0) {
			var row []cell
			for _, l := range group {
				row = append(row, l.cells...)
			}
			slices.SortStableFunc(row, func(a, b cell) int { return a.column - b.column })
			rows = append(rows, row)
			continue
		}
		for _, l := range group {
			rows = append(rows, l.cells)
		}
	}
	return rows
}

// groupsOf cuts a table's lines at its rules or, if it has few, where they are further apart than the lines of a cell.
func (f *frame) groupsOf(t *table) (groups [][]line, isRuled bool) {
	const looser, widestLeading = 1.12, 1.55 // a ratio, and ems
	ruled, count, leading := make([]bool, len(t.lines)), 0, float32(widestLeading)
	for i := 1; i < len(t.lines); i++ {
		above, l := &t.lines[i-1], &t.lines[i]
		ruled[i] = f.rules.separates(above, l, l.cells[0].middle()) && f.rules.separates(above, l, l.cells[len(l.cells)-1].middle())
		if ruled[i] {
			count++
		} else if pitch := (l.base - above.base) / max(l.size, above.size); pitch > ascent {
			leading = min(leading, looser*pitch)
		}
	}
	isRuled = count >= 2
	start := 0
	for i := 1; i <= len(t.lines); i++ {
		if i == len(t.lines) || ruled[i] || t.lines[i].base-t.lines[i-1].base > leading*max(t.lines[i].size, t.lines[i-1].size) {
			groups, start = append(groups, t.lines[start:i]), i
		}
	}
	return groups, isRuled
}

// isOneRow tells a row whose cells wrap from several rows that stand close together.
func (t *table) isOneRow(group []line, isRuled, isFirst bool) bool {
	if len(group) > mostWrappedLines {
		return false
	}
	type tally struct{ cells, figures, labels int }
	tallies, hasFigure := make([]tally, len(t.columns)), false
	for i := range group {
		for j := range group[i].cells {
			c := &group[i].cells[j]
			if from, to := overlapped(t.columns, c.span); to-from > 1 && (len(group[i].cells) == 1 || isFirst) {
				return false
			}
			n := &tallies[c.column]
			if n.cells++; c.isFigure() {
				n.figures, hasFigure = n.figures+1, true
			} else if c.isLabel() {
				n.labels++
			}
		}
	}
	var single, wrapped int
	for _, n := range tallies {
		switch {
		case n.figures > 1, n.labels > 1, n.labels > 0 && n.cells > 1 && !isRuled:
			return false
		case n.cells == 1:
			single++
		case n.cells > 1:
			wrapped++
		}
	}
	isHeader := isFirst && !hasFigure && len(t.columns) > 2
	return single > 0 && (isRuled || isHeader || wrapped <= single || tallies[0].cells == 1)
}
