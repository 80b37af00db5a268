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
