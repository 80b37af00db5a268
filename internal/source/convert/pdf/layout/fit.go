package layout

import "slices"

// A fit counts the cells of a line by how they stand to some columns.
type fit struct {
	cells int
	// inside ones are in one column, and aligned ones also share an edge or the centre with it.
	inside, aligned int
	// crowded ones are in the same column as the cell before.
	spanning, crowded int
}

func fitOf(l *line, columns []column) fit {
	f, previous := fit{cells: len(l.cells)}, -1
	for i := range l.cells {
		c := &l.cells[i]
		from, to := overlapped(columns, c.span)
		if from == to {
			from, to = overlapped(columns, c.ruled)
		}
		switch {
		case from == to:
			continue
		case to-from > 1:
			f.spanning++
		case from == previous:
			f.crowded++
		default:
			if f.inside++; columns[from].isAligned(c) {
				f.aligned++
			}
		}
		previous = from
	}
	return f
}

// isSetIn reports whether a line is a header whose cells stand close: each column that it covers has a word flush with it.
func (l *line) isSetIn(columns []column) bool {
	from, to := overlapped(columns, l.words[0].union(l.words[len(l.words)-1].span))
	return !slices.ContainsFunc(columns[from:to], func(col column) bool {
		return !slices.ContainsFunc(l.words, func(w word) bool { return min(abs(w.left-col.left), abs(w.right-col.right)) < exact*w.size })
	})
}

// isAmounts reports whether a line has only figures, some in the table's columns and the others between them.
func (f fit) isAmounts(l *line) bool {
	return f.aligned > 0 && f.spanning+f.crowded == 0 && !slices.ContainsFunc(l.cells, func(c cell) bool { return !c.isFigure() })
}

// isClose reports// isClose reports whether a line is a row of the table wherever it stands.
func (f fit) isClose() bool {
	return f.aligned >= 2 && 3*f.inside >= 2*f.cells && 3*f.crowded < f.aligned
}

// isLoose reports whether a line is a row of the table if it is next to one.
func (f fit) isLoose() bool {
	misfits := f.spanning + 2*f.crowded
	return f.inside > misfits || f.aligned > 0 && f.inside == misfits
}

// isWrapped reports whether the only cell of a line belongs to the row next to it, or is a total below its column.
func (f fit) isWrapped(l *line, columns []column, isTight bool) bool {
	isFirst := l.cells[0].left < columns[0].right
	return f.aligned == 1 && (isTight || !isFirst || l.cells[0].ruled != span{}) || f.inside == 1 && isTight && !isFirst
}

// hasMisfits reports whether the columns that were found suit the table badly.
func (t *table) hasMisfits() bool {
	const fewest, share = 6, 8 // one cell in so many
	var cells, misfits int
	for i := range t.lines {
		if f := fitOf(&t.lines[i], t.columns); f.cells > 2 {
			cells, misfits = cells+f.cells, misfits+f.spanning+f.crowded
			if t.hasStrayFigure(&t.lines[i]) || i == 0 && t.hasDoubleHeader(f) {
				return true
			}
		}
	}
	return misfits >= fewest && share*misfits > cells
}

// hasStrayFigure reports whether a figure of a line may be taken for that of another column:
// it shares its cell or its column with another, or its cell covers a column that it is not given.
func (t *table) hasStrayFigure(l *line) bool {
	if !slices.ContainsFunc(l.cells, func(c cell) bool { return c.digits > 0 && c.letters == 0 }) {
		return false
	}
	for i := range l.cells {
		c := &l.cells[i]
		from, to := overlapped(t.columns, c.span)
		n := len(c.words)
		switch last := &c.words[n-1]; {
		case !last.isFigure() || c.last().isStruck:
		case n > 1 && c.words[n-2].hasCents() && last.hasCents() && !c.words[n-2].last().isStruck,
			i > 0 && l.cells[i-1].column == c.column && l.cells[i-1].isFigure() && !l.cells[i-1].last().isStruck && t.columns[c.column].hasFigures,
			to-from > 1 && c.column < to-1 && t.columns[to-1].hasFigures && last.left > t.columns[to-2].right:
			return true
		}
	}
	return false
}

// hasDoubleHeader reports whether a table of amounts has two headers over one column. first is the fit of its first line.
func (t *table) hasDoubleHeader(first fit) bool {
	isDouble := first.crowded > 0
	for _, c := range t.lines[0].cells {
		for i := 1; i < len(c.words); i++ {
			isDouble = isDouble || !c.words[i].isJoined && t.frame.isSeam(&c.words[i-1], &c.words[i])
		}
	}
	return isDouble && t.lines[len(t.lines)/2].endsWithCents()
}

// missesRow reports whether a line next to the table looks like one of its rows, and is not in it.
func (t *table) missesRow(lines []line) bool {
	isRow := func(at, edge int) bool {
		if at < 0 || at >= len(lines) {
			return false
		}
		l := &lines[at]
		return len(l.cells) > 2 && 2*len(l.cells) > len(t.columns) && l.endsWithCents() &&
			!l.cells[0].isLabel() && abs(l.pitchFrom(&lines[edge])) <= tight
	}
	return len(t.columns) > 2 && (isRow(t.from-1, t.from) || isRow(t.to, t.to-1))
}
