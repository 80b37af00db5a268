package sheet

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"winnow/internal/source/convert/draft"
	"winnow/internal/source/convert/limit"
)

// Read is the [draft.Reader] of a workbook that is one document.
func Read(ctx context.Context, d *draft.Draft, data []byte, _ string) error {
	ctx, cancel := context.WithTimeout(ctx, limit.Time)
	defer cancel()
	const least = 64 << 20 // pictures are held in memory too
	book, err := OpenWorkbook(ctx, data, max(int64(d.MaxTextBytes), least))
	if err != nil {
		return err
	}
	defer book.Close()
	flow := draft.NewFlow(d)
	for _, sheet := range book.Sheets {
		if !sheet.Hidden {
			flow.Fail(sheet.write(d, &flow))
		}
	}
	return flow.Err()
}

// A shownRow is the cells of a row that have text, from the left.
type shownRow struct {
	line  int
	cells []shownCell
}

type shownCell struct {
	column int
	text   string
}

// write sets the sheet under its name, with what floats over it before the first row that is not above that.
func (s *Sheet) write(d *draft.Draft, flow *draft.Flow) error {
	rows, err := s.shownRows(d)
	if err != nil {
		return err
	}
	if len(rows) == 0 {
		return nil
	}
	flow.Separate(draft.ParagraphGap)
	flow.Words("# " + s.Name)
	writeMargin(flow, s.margins[pageHeader])
	columns := usedColumns(rows)
	for _, row := range rows {
		row.write(flow, columns)
		if flow.Err() != nil {
			break
		}
	}
	writeMargin(flow, s.margins[pageFooter])
	return nil
}

// shownRows collects the rows, since only all of them together tell which columns are empty.
func (s *Sheet) shownRows(d *draft.Draft) (rows []shownRow, _ error) {
	size := d.Len()
	for row, err := range s.Rows() {
		if err != nil {
			return nil, err
		}
		shown := shownRow{line: row.Line}
		for column, cell := range row.Cells {
			if row.Hidden || s.HidesColumn(column) || strings.TrimSpace(cell.Text) == "" {
				continue
			}
			if cell.Text == Unsaved || cell.Text == pictureInCell {
				d.NoteUnread(fmt.Sprintf("sheet %q: a %s", s.Name, strings.Trim(cell.Text, "[]")))
			}
			shown.cells, size = append(shown.cells, shownCell{column, cell.Text}), size+len(cell.Text)+len(" | ")
		}
		if size > d.MaxTextBytes {
			return nil, limit.Errorf("the text is longer than the limit of %s", limit.Size(d.MaxTextBytes))
		} else if len(shown.cells) > 0 {
			rows = append(rows, shown)
		}
	}
	return rows, nil
}

func usedColumns(rows []shownRow) (columns []int) {
	for _, row := range rows {
		for _, cell := range row.cells {
			if at, found := slices.BinarySearch(columns, cell.column); !found {
				columns = slices.Insert(columns, at, cell.column)
			}
		}
	}
	return columns
}

// write keeps each cell in its column, and leaves out the empty ones after the last.
func (r shownRow) write(flow *draft.Flow, columns []int) {
	flow.StartRow()
	for cells := r.cells; len(cells) > 0; columns = columns[1:] {
		flow.StartCell()
		if cells[0].column == columns[0] {
			flow.Words(cells[0].text)
			cells = cells[1:]
		}
	}
	flow.EndRow()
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
func writeMargin(flow *draft.Flow, margin string) {
	const ampersand = "\x00"
	for _, part := range marginPart.Split(strings.ReplaceAll(margin, "&&", ampersand), -1) {
		if !marginPage.MatchString(part) {
			flow.Separate(draft.LineGap)
			flow.Words(strings.ReplaceAll(marginCode.ReplaceAllString(part, ""), ampersand, "&"))
		}
	}
}
