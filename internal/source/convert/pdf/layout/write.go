package layout

import (
	"slices"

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
	// carried is from the page before. next is for the page after, from the table that has the most cells.
	carried, next lead
	mostCells     int
	// above is the last line of the block that is being written.
	above *line
	// inBars says that a row is being written between bars.
	inBars bool
	// hasMisfits says that many cells of a table are not in a column of their own.
	hasMisfits bool
}

// fewestTangles is how many words may be printed over others before the text is not vouched for.
const fewestTangles = 3

func (w *writer) writeFrame(f *frame) Lack {
	f.drawsSpaces = drawsSpaces(f.glyphs)
	w.frame, f.lines = f, f.linesOf(f.words())
	tangles := 0
	for _, lines := range f.blocksOf(f.lines, 0) {
		lines = slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return len(l.cells) == 0 })
		for i := range lines {
			f.rules.strike(&lines[i])
		}
		tangles += collisions(lines)
		f.cutAtBorders(lines)
		w.carried.cut(f, lines)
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
	for _, t := range w.frame.tablesOf(lines, w.carried) {
		w.writeLines(lines[done:t.from])
		w.writeTable(&t)
		w.hasMisfits = w.hasMisfits || t.hasMisfits() || t.missesRow(lines) || w.carried.isMissedBy(&t)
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
		cells := clearCells(l.cells)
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

// clearCells joins the cells of a line in no table that only a wide space parts.
func clearCells(cells []cell) (joined []cell) {
	for _, c := range cells {
		if last := len(joined) - 1; last >= 0 && !c.isClear {
			joined[last].words = append(joined[last].words, c.words...)
		} else {
			c.words = slices.Clip(c.words)
			joined = append(joined, c)
		}
	}
	return joined
}

// writeBorder parts two cells. A label needs only its colon.
func (w *writer) writeBorder(before *cell) {
	if before.isLabel() {
		w.text = append(w.text, ' ')
	} else {
		w.text = append(w.text, '\t')
	}
}

func (w *writer) readsLeftwards(cells []cell) bool {
	return w.frame.isRightToLeft && slices.ContainsFunc(cells, func(c cell) bool {
		return isRightToLeft(c.last().Text) || isRightToLeft(c.words[0].first().Text)
	})
}
