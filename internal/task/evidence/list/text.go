package list

import (
	"cmp"
	"slices"
	"strings"

	"winnow/internal/task/evidence/fold"
)

// Text is folded text with its lines and cells.
type Text struct {
	text   string
	starts []int32
	lines  map[int]*line
}

// line is what is known of a line that an item or a value stands on.
type line struct {
	cells []fold.Cell
	// filled counts the cells that hold text, and numbers the words that begin with a digit.
	filled, numbers int
	// edges counts its bars and tabs. A row with fewer than another may have its cells in other columns.
	edges int
}

// NewText expects folded text.
func NewText(text string) *Text {
	t := &Text{text: text, starts: make([]int32, 1, strings.Count(text, "\n")+1), lines: map[int]*line{}}
	for start := 0; ; {
		size := strings.IndexByte(text[start:], fold.LineBreak)
		if size < 0 {
			return t
		}
		start += size + 1
		t.starts = append(t.starts, int32(start))
	}
}

// lineAt returns the number of the line that holds an offset.
func (t *Text) lineAt(offset int) int {
	next, _ := slices.BinarySearch(t.starts, int32(offset+1))
	return next - 1
}

// linesRange returns the text of the lines from first to last. It is empty if there are no such lines.
func (t *Text) linesRange(first, last int) fold.Range {
	if first < 0 || first >= len(t.starts) {
		return fold.Range{}
	}
	r := fold.Range{Start: int(t.starts[first]), End: len(t.text)}
	if last+1 < len(t.starts) {
		r.End = int(t.starts[last+1]) - 1
	}
	return r
}

func (t *Text) line(number int) *line {
	l := t.lines[number]
	if l != nil {
		return l
	}
	r := t.linesRange(number, number)
	l = &line{cells: fold.AppendCells(nil, t.text, r), edges: strings.Count(t.of(r), "|") + strings.Count(t.of(r), "\t")}
	for _, cell := range l.cells {
		if fold.HasText(t.of(cell.Range)) {
			l.filled++
		}
	}
	for i := r.Start; i < r.End; i++ {
		if fold.IsDigit(t.text[i]) && (i == 0 || !fold.InWord(rune(t.text[i-1])) && (i < 2 || t.text[i-1] != '.' || !fold.IsDigit(t.text[i-2]))) {
			l.numbers++
		}
	}
	t.lines[number] = l
	return l
}

func (t *Text) of(r fold.Range) string { return t.text[r.Start:r.End] }

func (l *line) hasCells() bool { return len(l.cells) > 1 }

// isSetLike reports whether two lines are indented alike, and both or neither have cells.
func (l *line) isSetLike(other *line) bool {
	return len(l.cells) > 0 && len(other.cells) > 0 && l.hasCells() == other.hasCells() && l.cells[0].Column() == other.cells[0].Column()
}

// cellAt returns the cell that holds an offset, and its place among the line's cells.
func (l *line) cellAt(offset int) (cell fold.Cell, index int) {
	if len(l.cells) == 0 {
		return cell, 0
	}
	index, _ = slices.BinarySearchFunc(l.cells[:len(l.cells)-1], offset+1, func(c fold.Cell, end int) int { return cmp.Compare(c.End, end) })
	return l.cells[index], index
}

// cellUnder returns the line's cell that is in the column of another line's cell.
func (l *line) cellUnder(other fold.Cell) (fold.Cell, bool) {
	i, _ := slices.BinarySearchFunc(l.cells, other, func(c, other fold.Cell) int {
		if c.IsLeftOf(other) && !c.IsInColumnOf(other) {
			return -1
		}
		return 1
	})
	if i < len(l.cells) && l.cells[i].IsInColumnOf(other) {
		return l.cells[i], true
	}
	return fold.Cell{}, false
}

// inOneColumn reports whether two offsets are in the same column of two rows.
func (t *Text) inOneColumn(a, b int) bool {
	lineA, lineB := t.line(t.lineAt(a)), t.line(t.lineAt(b))
	cellA, _ := lineA.cellAt(a)
	cellB, _ := lineB.cellAt(b)
	return lineA != lineB && lineA.hasCells() && lineB.hasCells() && cellA.IsInColumnOf(cellB)
}
