package display

import (
	"bufio"
	"io"
	"strings"

	"github.com/rivo/uniseg"

	"winnow/internal/lists"
)

// Table lines up rows of text under a header.
type Table struct {
	Header []string
	// Right holds the columns to align on the right, by index.
	Right map[int]bool
	// MaxCell cuts wider cells; 0 leaves them whole.
	MaxCell int

	rows [][]string
}

// Add appends a row with as many cells as the header.
func (t *Table) Add(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		if row[i] = Line(cell); t.MaxCell > 0 {
			row[i] = Fit(row[i], t.MaxCell)
		}
	}
	t.rows = append(t.rows, row)
}

// Write prints the table.
func (t *Table) Write(w io.Writer) error {
	header := lists.Map(t.Header, Line)
	rows := append([][]string{header}, t.rows...)
	widths := make([]int, len(header))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], uniseg.StringWidth(cell))
		}
	}

	out := bufio.NewWriter(w)
	for _, row := range rows {
		padded := make([]string, len(row))
		for i, cell := range row {
			padding := strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell))
			if t.Right[i] {
				padded[i] = padding + cell
			} else {
				padded[i] = cell + padding
			}
		}
		_, _ = out.WriteString(strings.TrimRight(strings.Join(padded, "  "), " ") + "\n") // Flush reports it
	}
	return out.Flush()
}
