package phrase

import (
	"cmp"
	"slices"
	"strings"

	"winnow/internal/task/evidence/fold"
)

// columns links each cell of a text to the one below it in which its text may go on.
type columns struct {
	cells []linkedCell
}

type linkedCell struct {
	start, end int32
	// next is the index of the cell below, or 0.
	next       int32
	isFollower bool
}

// openCell is a cell that nothing stands below yet.
type openCell struct {
	fold.Cell
	index, line int
	// isInRow says that it has the numbers of a table's row beside it, and isAlone that it has its line to itself.
	isInRow, isAlone bool
}

// mostLinesBetween allows for the lines of other cells, set at other heights, between two lines of a cell.
const mostLinesBetween = 2

func (t *Text) byColumn() *columns {
	if t.columns == nil {
		t.columns = newColumns(t.text, nil)
	}
	return t.columns
}

// acrossPages is byColumn without what stands between the text of one page and that of the next.
func (t *Text) acrossPages() *columns {
	if t.pagedColumns == nil {
		t.pagedColumns = newColumns(t.text, runningLines(t.text))
	}
	return t.pagedColumns
}

// newColumns passes over the lines that start at the skipped offsets and, unless that is nil, the blank ones.
func newColumns(text string, skipped map[int]bool) *columns {
	c := &columns{}
	var cells []fold.Cell
	var open, fresh []openCell
	start, number := 0, 0
	for line := range strings.SplitSeq(text, "\n") {
		cells = fold.AppendCells(cells[:0], text, fold.Range{Start: start, End: start + len(line)})
		if skipped == nil || len(cells) > 0 && !skipped[start] {
			number++
			fresh = c.add(fresh[:0], text, cells, number)
			open = c.link(open, fresh, number)
		}
		start += len(line) + 1
	}
	return c
}

func (c *columns) add(fresh []openCell, text string, cells []fold.Cell, line int) []openCell {
	const mostCells = 64 // a wider line is no layout, and linking is quadratic
	if len(cells) > mostCells {
		cells = cells[:mostCells]
	}
	isNumber := func(i int) bool { return 0 <= i && i < len(cells) && isAmount(text[cells[i].Start:cells[i].End]) }
	numbers := 0
	for i := range cells {
		if isNumber(i) {
			numbers++
		}
	}
	for i, cell := range cells {
		fresh = append(fresh, openCell{cell, len(c.cells), line, numbers > 1 || isNumber(i-1) || isNumber(i+1), len(cells) == 1})
		c.cells = append(c.cells, linkedCell{start: int32(cell.Start), end: int32(cell.End)})
	}
	return fresh
}

func isAmount(cell string) bool {
	digits := strings.Trim(cell, "$€£¥%()-+ ")
	return digits != "" && strings.Trim(digits, "0123456789.,'") == "" && strings.Count(digits, ".") < 2
}

// link joins each open cell to the best aligned of a new line's cells, and returns the cells that are open after that.
func (c *columns) link(open, fresh []openCell, line int) []openCell {
	stillOpen := open[:0:0]
	for _, above := range open {
		below := closest(above, fresh)
		switch {
		case below == nil && line-above.line <= mostLinesBetween:
			stillOpen = append(stillOpen, above)
		case below == nil, above.isInRow && below.isInRow: // two rows of a table are two values
		case closest(*below, open).index == above.index:
			c.cells[above.index].next, c.cells[below.index].isFollower = int32(below.index), true
		}
	}
	return append(stillOpen, fresh...)
}

func closest(to openCell, cells []openCell) (best *openCell) {
	for i, cell := range cells {
		if inOneColumn(cell, to) && (best == nil || cell.Misalignment(to.Cell) <= best.Misalignment(to.Cell)) {
			best = &cells[i]
		}
	}
	return best
}

// inOneColumn allows for a line that has only one cell, and so no pipes to show which column that is in.
func inOneColumn(a, b openCell) bool {
	isNext := a.line == b.line+1 || b.line == a.line+1
	isBare := func(c openCell) bool { return c.isAlone && !c.IsDelimited() }
	return a.IsInColumnOf(b.Cell) || isNext && (isBare(a) && (isBare(b) || b.Column() == 0) || isBare(b) && a.Column() == 0)
}

// below returns the start of the cell below the one that ends at end, or 0.
func (c *columns) below(end int) int {
	i, ok := slices.BinarySearchFunc(c.cells, end, func(cell linkedCell, end int) int { return cmp.Compare(int(cell.end), end) })
	if !ok || c.cells[i].next == 0 {
		return 0
	}
	return int(c.cells[c.cells[i].next].start)
}

// eachColumn visits the cells of each column of two or more from the top down, until visit returns false.
func (c *columns) eachColumn(visit func(cell fold.Range, isLast bool) bool) {
	for _, cell := range c.cells {
		if cell.isFollower || cell.next == 0 {
			continue
		}
		for ; ; cell = c.cells[cell.next] {
			if !visit(fold.Range{Start: int(cell.start), End: int(cell.end)}, cell.next == 0) {
				return
			}
			if cell.next == 0 {
				break
			}
		}
	}
}
