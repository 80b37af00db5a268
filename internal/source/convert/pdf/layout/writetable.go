package layout

import (
	"cmp"
	"slices"
)

func (w *writer) writeTable(t *table) {
	t.repeated = w.carried.repeatedIn(t)
	t.findColumns(w.carried.columns)
	rows := w.frame.rowsOf(t)
	if slices.ContainsFunc(rows, w.readsLeftwards) {
		mirror(rows, len(t.columns))
	}
	isPlain := func(row []cell) bool { return len(row) == 1 && t.isCaption(&row[0]) }
	hasEmptyCells := slices.ContainsFunc(rows, func(row []cell) bool { return !isPlain(row) && filled(row) < len(t.columns) })
	// The next page may have empty cells.
	last := &t.lines[len(t.lines)-1]
	mayGoOn := len(t.columns) > 2 && w.frame.isNearEnd(last, 1)
	inBars := hasEmptyCells || mayGoOn || t.isSequel && w.carried.inBars
	if cells := len(t.lines) * len(t.columns); cells > w.mostCells || mayGoOn && len(t.lines) > 2 && w.frame.isMain {
		height := slices.MaxFunc(rows[0], func(a, b cell) int { return a.line - b.line }).line + 1
		w.next, w.mostCells = lead{t.columns, t.lines[:height], inBars, mayGoOn}, max(cells, w.mostCells)
	}
	for i, row := range rows {
		w.startLine(i == 0 && (w.above == nil || t.lines[0].isApartFrom(w.above)))
		if inBars && !isPlain(row) {
			w.writeRow(row, len(t.columns))
		} else {
			w.writeFullRow(row, len(t.columns))
		}
	}
	w.above = last
}

func mirror(rows [][]cell, columns int) {
	for _, row := range rows {
		for i := range row {
			row[i].column = columns - 1 - row[i].column
		}
		slices.Reverse(row)
		slices.SortStableFunc(row, func(a, b cell) int { return cmp.Or(a.column-b.column, a.line-b.line) })
	}
}

// isCaption reports whether the only cell of a row needs no column: it is in the first, or is words that span several.
func (t *table) isCaption(c *cell) bool {
	from, to := overlapped(t.columns, c.span)
	return c.column == 0 || to-from > 1 && !c.isFigure()
}

// filled counts the columns in which a row has something.
func filled(row []cell) (count int) {
	for i := range row {
		if i == 0 || row[i].column != row[i-1].column {
			count++
		}
	}
	return count
}

// writeRow writes "|a| |c|", with the cells that are empty. Those at its ends need
// no counting, unless a figure comes first, so they have no space, which saves a token each.
func (w *writer) writeRow(row []cell, columns int) {
	w.inBars = true
	defer func() { w.inBars = false }()
	column := -1
	for i := range row {
		if c := &row[i]; c.column == column {
			w.writeWrap(&row[i-1], c)
		} else {
			w.writeBars(c.column-column, i > 0 || c.isFigure())
			column = c.column
		}
		w.writeCell(&row[i])
	}
	w.writeBars(columns-column, false)
}

// writeBars puts no spaces around a cell, since one before a figure is a token of its own.
func (w *writer) writeBars(count int, areSpaced bool) {
	for i := range count {
		if i > 0 && areSpaced {
			w.text = append(w.text, ' ')
		}
		w.text = append(w.text, '|')
	}
}

// writeFullRow writes a row of a table that has no empty cells, so that none needs to be counted.
func (w *writer) writeFullRow(row []cell, columns int) {
	for i := range row {
		switch {
		case i == 0:
		case row[i].column == row[i-1].column:
			w.writeWrap(&row[i-1], &row[i])
		case columns == 2:
			w.writeBorder(&row[i-1])
		default:
			w.text = append(w.text, '\t')
		}
		w.writeCell(&row[i])
	}
}

// writeWrap joins two lines of a cell.
func (w *writer) writeWrap(before, c *cell) {
	last := before.words[len(before.words)-1]
	isBroken := last.last().Text == "-" && len(last.glyphs) > 1 || isIdeograph(last.last().Text) && isIdeograph(c.words[0].first().Text)
	if before.line == c.line || !isBroken {
		w.text = append(w.text, ' ')
	}
}
