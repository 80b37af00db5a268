package sheet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/limit"
	"winnow/internal/source/convert/ooxml/drawing"
)

// Read is the [draft.Reader] of a workbook that is one document.
func Read(ctx context.Context, d *draft.Draft, data []byte, _ string) error {
	ctx, stop := context.WithTimeoutCause(ctx, limit.Time, fmt.Errorf("the workbook was not read within %s", limit.Time))
	defer stop()
	const least = 64 << 20 // pictures are held in memory too
	book, err := OpenWorkbook(ctx, data, max(int64(d.MaxTextBytes), least))
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer book.Close()
	w := drawing.NewWriter(ctx, d)
	for _, sheet := range book.Sheets {
		if !sheet.Hidden && w.Err() == nil {
			pieces, err := sheet.pieces(d, w)
			w.Fail(err)
			sheet.write(w, pieces)
		}
	}
	return cmp.Or(context.Cause(ctx), w.Err())
}

// pieces collects all that a sheet shows, in reading order, since only all of it together tells which columns are empty.
func (s *Sheet) pieces(d *draft.Draft, w *drawing.Writer) (pieces []piece, _ error) {
	size, hiddenRows := d.Len(), map[int]bool{}
	for row, err := range s.Rows() {
		if err != nil {
			return nil, err
		} else if row.Hidden {
			hiddenRows[row.Line] = true
			continue
		}
		for column, cell := range row.Cells {
			if s.HidesColumn(column) || strings.TrimSpace(cell.Text) == "" {
				continue
			}
			if cell.Text == Unsaved || cell.Text == pictureInCell {
				d.NoteUnread(fmt.Sprintf("a %s, on the sheet %q", strings.Trim(cell.Text, "[]"), s.Name))
			}
			pieces, size = append(pieces, piece{line: row.Line, column: column, text: cell.Text}), size+len(cell.Text)+len(" | ")
		}
		if size > d.MaxTextBytes {
			return nil, limit.Errorf("the text is longer than the limit of %s", limit.Size(d.MaxTextBytes))
		}
	}
	floating := slices.DeleteFunc(append(s.drawings(w), s.controls(w)...), func(p piece) bool { return !p.isBlock && hiddenRows[p.line] })
	moveBelowTables(floating, pieces)
	pieces = append(pieces, floating...)
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Or(a.line-b.line, a.column-b.column) })
	return pieces, nil
}

// moveBelowTables moves each chart that starts beside a table to the end of that table, which it would cut in two.
func moveBelowTables(floating, cells []piece) {
	nextEmpty := map[int]int{} // by each line that has a cell
	for _, cell := range slices.Backward(cells) {
		nextEmpty[cell.line] = max(nextEmpty[cell.line+1], cell.line+1)
	}
	for i, p := range floating {
		if p.isChart && nextEmpty[p.line-1] > 0 {
			floating[i].line = nextEmpty[p.line-1]
		}
	}
}

// write sets the sheet under its name, unless it shows nothing.
func (s *Sheet) write(w *drawing.Writer, pieces []piece) {
	if len(pieces) == 0 {
		return
	}
	w.Separate(draft.ParagraphGap)
	w.Line("# " + s.Name)
	writeMargin(w, s.margins[pageHeader])
	columns := usedColumns(pieces)
	const letterhead = 3 // rows
	top := pieces[0].line
	for len(pieces) > 0 && w.Err() == nil {
		w.Aside = pieces[0].line < top+letterhead
		count := 1
		for count < len(pieces) && pieces[count].line == pieces[0].line {
			count++
		}
		writeRow(w, pieces[:count], columns)
		pieces = pieces[count:]
	}
	writeMargin(w, s.margins[pageFooter])
}

func usedColumns(pieces []piece) []int {
	used := map[int]bool{}
	for _, p := range pieces {
		if !p.isBlock {
			used[p.column] = true
		}
	}
	return slices.Sorted(maps.Keys(used))
}

// writeRow keeps each piece in its column, and leaves out the empty cells after the last.
func writeRow(w *drawing.Writer, pieces []piece, columns []int) {
	for _, p := range pieces {
		if p.isBlock {
			w.Separate(draft.LineGap)
			p.write()
		}
	}
	w.StartRow()
	started := 0
	for _, p := range slices.DeleteFunc(pieces, func(p piece) bool { return p.isBlock }) {
		for ; started < len(columns) && columns[started] <= p.column; started++ {
			w.StartCell()
		}
		if w.Separate(draft.WordGap); p.write != nil {
			p.write()
		}
		for line := range strings.Lines(p.text) {
			w.Line(line)
		}
	}
	w.EndRow()
}

// The elements that hold what is printed above and below each page.
const (
	pageHeader = "oddHeader"
	pageFooter = "oddFooter"
)

var (
	marginPart = regexp.MustCompile(`&[LCR]`)
	marginCode = regexp.MustCompile(`&("[^"]*"|\d+|K[0-9A-Fa-f+-]{6}|.)`)
	marginPage = regexp.MustCompile(`&[PN]`)
)

// writeMargin writes a header or a footer, without the parts that number the pages.
func writeMargin(w *drawing.Writer, margin string) {
	const ampersand = "\x00"
	for _, part := range marginPart.Split(strings.ReplaceAll(margin, "&&", ampersand), -1) {
		if !marginPage.MatchString(part) {
			w.Line(strings.ReplaceAll(marginCode.ReplaceAllString(part, ""), ampersand, "&"))
		}
	}
}
