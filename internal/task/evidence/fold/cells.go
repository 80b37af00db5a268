package fold

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// gap separates the cells of a line that is set by position.
const gap = "  "

// Cell is a stretch of a line between pipes, tabs or gaps of two spaces. It is not empty.
type Cell struct {
	Range
	// left and right are its edges in characters or, in a row with pipes or tabs, in cells.
	left, right int
	delimited   bool
}

// IsInColumnOf reports whether the cells would overlap if they were on one line.
func (c Cell) IsInColumnOf(other Cell) bool {
	return c.delimited == other.delimited && c.left < other.right && other.left < c.right
}

// IsLeftOf reports whether a cell ends further left than another does.
func (c Cell) IsLeftOf(other Cell) bool { return c.right < other.right }

// Column returns where the cell begins, from 0.
func (c Cell) Column() int { return c.left }

// IsDelimited reports whether the cell is in a row with pipes or tabs, in which columns are exact.
func (c Cell) IsDelimited() bool { return c.delimited }

// Misalignment says how far two cells are from being aligned left, right or on their centres.
func (c Cell) Misalignment(other Cell) int {
	left, right := c.left-other.left, c.right-other.right
	return min(max(left, -left), max(right, -right), max(left+right, -left-right))
}

// AppendCells appends the cells of a line of text.
func AppendCells(cells []Cell, text string, line Range) []Cell {
	if strings.ContainsAny(text[line.Start:line.End], "|\t") {
		return appendDelimited(cells, text, line)
	}
	for at, column := line.Start, 0; at < line.End; {
		if text[at] == Space {
			at, column = at+1, column+1
			continue
		}
		inside, _, _ := strings.Cut(text[at:line.End], gap)
		right := column + width(inside)
		if r := trimmed(text, Range{at, at + len(inside)}); r.Start < r.End {
			cells = append(cells, Cell{Range: r, left: column, right: right})
		}
		at, column = at+len(inside), right
	}
	return cells
}

func appendDelimited(cells []Cell, text string, line Range) []Cell {
	start, column := line.Start, 0
	if text[start] == '|' { // a row need not have one at its edge
		column--
	}
	for i := line.Start; i <= line.End; i++ {
		if i == line.End || text[i] == Tab || text[i] == '|' {
			if r := trimmed(text, Range{start, i}); r.Start < r.End {
				cells = append(cells, Cell{r, column, column + 1, true})
			}
			start, column = i+1, column+1
		}
	}
	return cells
}

func trimmed(text string, r Range) Range {
	for r.Start < r.End && IsBlank(text[r.Start]) {
		r.Start++
	}
	for r.Start < r.End && IsBlank(text[r.End-1]) {
		r.End--
	}
	return r
}

func width(text string) (characters int) {
	for _, r := range text {
		if r < utf8.RuneSelf || !IsMark(r) {
			characters++
		}
	}
	return characters
}

// StartsCell reports whether what follows before is the first thing in its cell or line.
func StartsCell(before string) bool {
	if strings.HasSuffix(before, gap) {
		return true
	}
	before = strings.TrimSuffix(before, " ")
	return before == "" || isEdge(before[len(before)-1])
}

// EndsCell reports whether what precedes after is the last thing in its cell or line.
func EndsCell(after string) bool {
	if strings.HasPrefix(after, gap) {
		return true
	}
	after = strings.TrimPrefix(after, " ")
	return after == "" || isEdge(after[0])
}

func isEdge(c byte) bool { return c == '|' || c == Tab || c == LineBreak || c == PageBreak }

// HasText reports whether text has a letter or a digit of any script, as a dash or a ditto mark has not.
func HasText(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return IsDigit(r) || unicode.IsLetter(r) })
}
