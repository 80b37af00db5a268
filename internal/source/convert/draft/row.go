package draft

import (
	"strconv"
	"strings"
)

// A row is one of a table. It is written as "| a | b |" or, inside a cell of another, as "{a; b}".
type row struct {
	borders int // of cells that have started, and are still to be written
	hasText bool
}

const innerBorder = "; "

var cellSpelling = strings.NewReplacer("\n", " ", "|", `\|`)

// InRow reports whether text now goes into a cell.
func (f *Flow) InRow() bool { return len(f.rows) > 0 }

// StartRow starts a row of a table, which may be inside a cell.
func (f *Flow) StartRow() {
	f.Separate(LineGap)
	f.rows = append(f.rows, row{})
}

// StartCell starts a cell, or passes over a place that a merged cell covers.
func (f *Flow) StartCell() {
	if f.InRow() {
		f.Separate(WordGap)
		f.rows[len(f.rows)-1].borders++
	}
}

// EndRow ends a row. One with no text leaves no trace.
func (f *Flow) EndRow() {
	if !f.InRow() {
		return
	}
	ended := f.rows[len(f.rows)-1]
	f.rows, f.Prefix = f.rows[:len(f.rows)-1], ""
	switch {
	case ended.hasText && f.InRow():
		f.Write(strings.Repeat(innerBorder, ended.borders) + "}")
	case ended.hasText:
		f.Write(strings.Repeat(" |", ended.borders+1))
	}
	f.Separate(LineGap)
}

// openCells returns the borders that stand before the next text.
func (f *Flow) openCells() string {
	var borders strings.Builder
	for depth, r := range f.rows {
		switch {
		case depth == 0:
			borders.WriteString(strings.Repeat("| ", r.borders))
		case r.hasText:
			borders.WriteString(strings.Repeat(innerBorder, r.borders))
		default:
			borders.WriteString("{" + strings.Repeat(innerBorder, max(r.borders-1, 0)))
		}
		f.rows[depth] = row{hasText: true}
	}
	return borders.String()
}

// Span reads how many columns or rows a merged cell covers.
func Span(value string) int {
	const most = 100
	n, _ := strconv.Atoi(strings.TrimSpace(value))
	return min(max(n, 1), most)
}
