package layout

import (
	"slices"
	"unicode"
)

// mostWrappedLines is the height of the tallest row that is put on one line.
const mostWrappedLines = 10

// A tie is how firmly a line of a table holds to the one above.
type tie uint8

const (
	untied tie = iota
	// unruled lines have no rule between them, in a table that has rules between its rows.
	unruled
	// closeSet lines are nearer to each other than rows are.
	closeSet
	// runOn lines overlap in height, as cells that are centred do, or the lower goes on with a sentence.
	runOn
)

// rowsOf returns the cells of each row, by column and then from the top. The lines
// of a row whose cells wrap are joined where it is clear that they are one.
func (f *frame) rowsOf(t *table) (rows [][]cell) {
	ties := f.tiesOf(t)
	var split func(from, to int, least tie)
	split = func(from, to int, least tie) {
		for start, end := from, from+1; end <= to; end++ {
			if end < to && ties[end] >= least {
				continue
			}
			// With nothing to compare them with, lines that are evenly set are rows.
			isWhole := end-start == len(t.lines) && least < runOn
			if end-start == 1 || !isWhole && t.isOneRow(start, end, least) {
				rows = append(rows, joinLines(t.lines[start:end]))
			} else {
				split(start, end, least+1)
			}
			start = end
		}
	}
	split(0, len(t.lines), unruled)
	return rows
}

func joinLines(lines []line) []cell {
	row := slices.Clip(lines[0].cells)
	for _, l := range lines[1:] {
		row = append(row, l.cells...)
	}
	slices.SortStableFunc(row, func(a, b cell) int { return a.column - b.column })
	return row
}

func (f *frame) tiesOf(t *table) []tie {
	const looser, widestLeading = 1.12, 1.55 // a ratio, and ems
	ties, rules, leading := make([]tie, len(t.lines)), 0, float32(widestLeading)
	isDrawnByCell := t.isDrawnByCell()
	for i := 1; i < len(t.lines); i++ {
		above, l := &t.lines[i-1], &t.lines[i]
		if f.rules.separates(above, l, l.cells[0].middle()) && f.rules.separates(above, l, l.cells[len(l.cells)-1].middle()) {
			rules++
		} else if ties[i] = unruled; l.pitchFrom(above) > overlapping {
			leading = min(leading, looser*l.pitchFrom(above))
		}
	}
	for i := 1; i < len(t.lines); i++ {
		switch pitch := t.lines[i].pitchFrom(&t.lines[i-1]); {
		case ties[i] == untied, i == t.repeated:
			ties[i] = untied
		case pitch <= overlapping, pitch <= near && isDrawnByCell && t.lines[i].isDrawnOnFrom(&t.lines[i-1]), pitch <= leading && t.lines[i].goesOnFrom(&t.lines[i-1]):
			ties[i] = runOn
		case pitch <= leading:
			ties[i] = closeSet
		case rules < 2:
			ties[i] = untied
		}
	}
	return ties
}

// goesOnFrom reports whether a line has only the rest of a sentence that a cell above it starts.
func (l *line) goesOnFrom(above *line) bool {
	c := &l.cells[0]
	return len(l.cells) == 1 && unicode.IsLower(c.firstRune()) &&
		slices.ContainsFunc(above.cells, func(a cell) bool { return a.column == c.column && a.isProse() })
}

// A tally counts the cells that some lines have in one column.
type tally struct {
	cells, figures, labels, struck int
	// isBroken says that the last ends with a hyphen, so that the next is the rest of it.
	isBroken bool
}

// isOneRow tells a row whose cells wrap from several rows that stand close together.
func (t *table) isOneRow(from, to int, held tie) bool {
	const heading = 1.3 // times as large
	if to-from > mostWrappedLines || from == 0 && t.lines[0].size > heading*t.lines[1].size && len(t.lines[0].cells) == 1 {
		return false
	}
	tallies, hasFigure := make([]tally, len(t.columns)), false
	var lower, goingOn int // the cells below another, and those of them that start within a sentence
	for _, l := range t.lines[from:to] {
		for j := range l.cells {
			c := &l.cells[j]
			if first, end := overlapped(t.columns, c.span); end-first > 1 && (len(l.cells) == 1 || from == 0) {
				return false
			}
			n := &tallies[c.column]
			wasBroken := n.isBroken
			if n.isBroken = c.letters > 0 && c.last().Text == "-"; wasBroken {
				continue
			}
			if n.cells > 0 {
				if lower++; !unicode.IsUpper(c.firstRune()) && !c.isFigure() {
					goingOn++
				}
			}
			if n.cells++; c.last().isStruck && !t.lines[from].cells[0].last().isStruck { // a price above its replacement
				n.struck++
			} else if c.isFigure() {
				if n.cells-n.struck > 1 && t.columns[c.column].hasFigures { // what is above it is the header
					return false
				}
				n.figures, hasFigure = n.figures+1, true
			} else if c.isLabel() {
				n.labels++
			}
		}
	}
	var single, wrapped int
	for _, n := range tallies {
		switch {
		case n.figures > 1, n.labels > 1:
			return false
		case n.cells == 1:
			single++
		case n.cells-n.struck > 1:
			wrapped++
		}
	}
	isHeader := from == 0 && !hasFigure && len(t.columns) > 2 && slices.ContainsFunc(t.columns, func(c column) bool { return c.hasFigures })
	if single == 0 { // every cell is a paragraph, or these are several rows
		return 2*goingOn > lower && !slices.ContainsFunc(t.lines[from].cells, func(c cell) bool { return !c.isProse() })
	}
	return wrapped <= 1 || 3*goingOn >= lower || isHeader || held == runOn && tallies[0].cells == 1
}
