package layout

import (
	"cmp"
	"slices"
	"strings"

	"winnow/internal/content"
	"winnow/internal/source/convert/pdf/drawn"
)

// A writer sets the frames of a page as text.
type writer struct {
	page  *drawn.Page
	frame *frame
	text  []byte
	words content.Words
	// chars is reused for each cell.
	chars []char
	// carried are the columns from the page before, and longest is the table that has those for the next.
	carried []column
	longest table
	// above is the last line of the block that is being written.
	above *line
	// hasMisfits says that many cells of a table are not in a column of their own.
	hasMisfits bool
}

// fewestTangles is how many words may be printed over others before the text is not vouched for.
const fewestTangles = 3

func (w *writer) writeFrame(f *frame) Lack {
	w.frame, f.lines = f, f.linesOf(f.words())
	tangles := 0
	for _, lines := range f.blocksOf(f.lines, 0) {
		lines = slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return len(l.cells) == 0 })
		for i := range lines {
			f.rules.strike(&lines[i])
		}
		tangles += collisions(lines)
		w.writeBlock(lines)
	}
	if tangles >= fewestTangles || w.hasMisfits || f.hasTurnedHeader() {
		return Tangled
	}
	return None
}

func (w *writer) writeBlock(lines []line) {
	w.above = nil
	done := 0
	for _, t := range tablesOf(lines) {
		w.writeLines(lines[done:t.from])
		w.writeTable(&t)
		done = t.to
	}
	w.writeLines(lines[done:])
}

// startLine leaves a blank line between blocks, and between paragraphs.
func (w *writer) startLine(isApart bool) {
	if len(w.text) == 0 {
		return
	}
	if w.text = append(w.text, '\n'); isApart {
		w.text = append(w.text, '\n')
	}
}

func (w *writer) writeLines(lines []line) {
	for i := range lines {
		l := &lines[i]
		w.startLine(w.above == nil || l.isApartFrom(w.above))
		w.above = l
		cells := slices.Clone(l.cells)
		for j := len(cells) - 1; j > 0; j-- {
			if !cells[j].isClear {
				cells[j-1].words = append(slices.Clip(cells[j-1].words), cells[j].words...)
				cells = slices.Delete(cells, j, j+1)
			}
		}
		if w.readsLeftwards(cells) {
			slices.Reverse(cells)
		}
		for j := range cells {
			if j > 0 {
				w.writeBorder(&cells[j-1])
			}
			w.writeCell(&cells[j])
		}
	}
}

// writeBorder parts the cells of a row that has no empty ones. A label needs only its colon.
func (w *writer) writeBorder(before *cell) {
	if before.isLabel() {
		w.text = append(w.text, ' ')
	} else {
		w.text = append(w.text, '\t')
	}
}

func (w *writer) readsLeftwards(cells []cell) bool {
	return w.frame.isRightToLeft && slices.ContainsFunc(cells, func(c cell) bool { return isRightToLeft(c.last().Text) || isRightToLeft(c.words[0].first().Text) })
}

func (w *writer) writeTable(t *table) {
	t.findColumns(w.carried)
	if len(t.lines)*len(t.columns) > len(w.longest.lines)*len(w.longest.columns) {
		w.longest = *t
	}
	w.hasMisfits = w.hasMisfits || t.hasMisfits()
	rows := w.frame.rowsOf(t)
	if slices.ContainsFunc(rows, w.readsLeftwards) {
		mirror(rows, len(t.columns))
	}
	isPlain := func(row []cell) bool { return len(row) == 1 && t.isCaption(&row[0]) }
	hasEmptyCells := slices.ContainsFunc(rows, func(row []cell) bool { return !isPlain(row) && filled(row) < len(t.columns) })
	for i, row := range rows {
		w.startLine(i == 0 && (w.above == nil || t.lines[0].isApartFrom(w.above)))
		if isPlain(row) {
			w.writeCell(&row[0])
		} else {
			w.writeRow(row, len(t.columns), hasEmptyCells)
		}
	}
	w.above = &t.lines[len(t.lines)-1]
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

// writeRow writes "| a | | c |" or, in a table with no empty cells, the cells with tabs between them, which cost fewer tokens.
func (w *writer) writeRow(row []cell, columns int, hasEmptyCells bool) {
	column := -1
	for i := range row {
		c := &row[i]
		switch {
		case c.column <= column:
			w.writeWrap(&row[i-1], c)
		case hasEmptyCells:
			if i > 0 {
				w.text = append(w.text, ' ')
			}
			w.text = append(w.text, strings.Repeat("| ", c.column-column)...)
		case i > 0 && columns%2 == 0 && column%2 == 0:
			w.writeBorder(&row[i-1])
		case i > 0:
			w.text = append(w.text, '\t')
		}
		column = max(column, c.column)
		w.writeCell(c)
	}
	if len(row) == 1 && !row[0].isFigure() {
		columns = column + 1 // the rest of a description needs only its own place
	}
	if hasEmptyCells {
		w.text = append(w.text, strings.Repeat(" |", columns-column)...)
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
