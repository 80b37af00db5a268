package source

import (
	"regexp"
	"slices"
	"strings"

	"winnow/internal/lists"
	xlsx "winnow/internal/source/convert/sheet"
)

// A sheetHeader is the one or more rows that name a sheet's columns.
type sheetHeader struct {
	rows      []tableRow // their plain cells
	main      tableRow   // the one that has the fields which flags name
	names     tableRow   // what all of them together call each column
	hasTitles bool
}

// findSheetHeader finds the header as in any table, and then takes in the rows that belong to it.
func findSheetHeader(sample []xlsx.Row, s *settings) (sheetHeader, error) {
	const mostRows = 5
	plain := lists.Map(sample, plainRow)
	at, err := findHeader(plain, s)
	if s.HeaderRow > 0 && plain[at].line != s.HeaderRow {
		return sheetHeader{}, err
	}
	first, last := at, at
	for continuesHeader(sample[last:], s.HeaderRow == 0) {
		last++
	}
	if last-first+1 > mostRows { // a cell is merged down the side of the data
		last = at
	}
	for last-first+1 < mostRows && first > 0 && continuesHeader(sample[first-1:], s.HeaderRow == 0) {
		first--
	}
	h := sheetHeader{rows: plain[first : last+1], main: plain[at], hasTitles: first > 0}
	h.names = tableRow{plain[last].line, joinedNames(sample[first : last+1])}
	for column, name := range h.main.cells {
		if name = trimName(name); err == nil && (s.isTextField(name) || similarName(name, s.IDField)) {
			h.names.cells = append(h.names.cells, make([]string, max(column+1-len(h.names.cells), 0))...)
			h.names.cells[column] = name
		}
	}
	if err != nil {
		h.main, err = h.names, checkHeader(h.names, s)
	}
	return h, err
}

// covers reports whether a row is the header or above it, or repeats one of several rows of it.
func (h sheetHeader) covers(row tableRow) bool {
	return row.line <= h.names.line ||
		len(h.rows) > 1 && slices.ContainsFunc(h.rows, func(own tableRow) bool { return slices.Equal(own.cells, row.cells) })
}

// note tells the user which rows are not read as data, in case they are.
func (h sheetHeader) note(name string, s *settings) {
	switch {
	case s.HeaderRow > 0:
	case len(h.rows) > 1:
		s.note("%s: took rows %d to %d for the header. If that is wrong, give --header-row.", name, h.rows[0].line, h.names.line)
	case h.hasTitles:
		noteTitles(name, h.main, s)
	}
}

// continuesHeader reports whether the second of some rows names columns together with the first.
// A cell that is merged across both says so. Without one, it is decided by their shapes, if byShape is set.
func continuesHeader(rows []xlsx.Row, byShape bool) bool {
	if len(rows) < 2 || rows[1].Line != rows[0].Line+1 || isTitle(rows[0]) {
		return false
	}
	upper, lower := rows[0], rows[1]
	joined := slices.ContainsFunc(lower.Cells, func(c xlsx.Cell) bool { return c.FromAbove && c.Text != "" })
	if joined || !byShape {
		return joined && !fillsSingleColumn(upper, lower)
	}
	hasGroups := slices.ContainsFunc(lower.Cells, func(c xlsx.Cell) bool { return c.Columns > 1 })
	// A row of data can have the same shape by chance, but then the next one is like it.
	return namesParts(upper, lower) && (hasGroups || len(rows) > 2 && !namesParts(upper, rows[2]))
}

// fillsSingleColumn reports whether the lower row has a number under a name that is no group's, as only data does.
func fillsSingleColumn(upper, lower xlsx.Row) bool {
	for column, group := range groupsOf(upper, lower) {
		if own := ownCell(lower, column); group.width == 1 && own.IsNumber && !year.MatchString(own.Text) {
			return true
		}
	}
	return false
}

// isTitle reports whether a row has text in only one cell, which is its first or follows an empty one.
func isTitle(row xlsx.Row) bool {
	filled := slices.IndexFunc(row.Cells, hasText)
	return filled < 0 || !slices.ContainsFunc(row.Cells[filled+1:], hasText) && (filled == 0 || row.Cells[filled].Columns < 2)
}

func hasText(c xlsx.Cell) bool { return !blankCell(c.Text) }

var year = regexp.MustCompile(`^(19|20)\d\d$`)

// namesParts reports whether the lower row names the columns of the upper row's groups, and nothing that has a name already.
func namesParts(upper, lower xlsx.Row) bool {
	parts := 0
	for column, group := range groupsOf(upper, lower) {
		switch own := ownCell(lower, column); {
		case !hasText(own):
		case group.width == 1, own.IsNumber && !year.MatchString(own.Text):
			return false
		case group.width > 1:
			parts++
		}
	}
	return parts > 1
}

// A group is a cell of a header, with the number of columns that it stands over.
type group struct {
	name  string
	width int
}

// groupsOf returns what each column stands under in the upper row. A cell stands over the columns that it is
// merged across or, if the row has no merged cell, over the empty ones after it that the lower row names.
func groupsOf(upper, lower xlsx.Row) []group {
	groups := make([]group, max(len(upper.Cells), len(lower.Cells)))
	hasMerges := slices.ContainsFunc(upper.Cells, func(c xlsx.Cell) bool { return c.Columns > 1 })
	for column, cell := range upper.Cells {
		if !hasText(cell) {
			continue
		}
		end := column + max(cell.Columns, 1)
		for !hasMerges && hasText(ownCell(lower, end-1)) && hasText(ownCell(lower, end)) && (end >= len(upper.Cells) || !hasText(upper.Cells[end])) {
			end++
		}
		for at := column; at < min(end, len(groups)); at++ {
			groups[at] = group{trimName(cell.Text), end - column}
		}
	}
	return groups
}

// ownCell returns a row's cell, or an empty one if it only repeats the row above.
func ownCell(row xlsx.Row, column int) xlsx.Cell {
	if column >= len(row.Cells) || row.Cells[column].FromAbove {
		return xlsx.Cell{}
	}
	return row.Cells[column]
}

// joinedNames calls each column by the cells above it, from the top: "Price net".
func joinedNames(rows []xlsx.Row) []string {
	width := 0
	for _, row := range rows {
		width = max(width, len(row.Cells))
	}
	parts := make([][]string, width)
	for i, upper := range rows[:len(rows)-1] {
		for column, group := range groupsOf(upper, rows[i+1]) {
			parts[column] = append(parts[column], group.name)
		}
	}
	for column, cell := range rows[len(rows)-1].Cells {
		parts[column] = append(parts[column], trimName(cell.Text))
	}
	names := make([]string, width)
	for column := range names {
		names[column] = strings.Join(slices.Compact(slices.DeleteFunc(parts[column], blankCell)), " ")
	}
	return names
}
