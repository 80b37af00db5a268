package split

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"winnow/internal/lists"
)

// A row is a line that has cells.
type row struct {
	span
	// separator is what stands between the cells. A blank means that they are set apart by
	// several. A tab counts as a bar, since one table of a PDF may have both.
	separator rune
	cells     []string
	// line counts the lines that are not blank. page and section count the form feeds and the headings before it.
	line, page, section int
	// isApart says that a blank line, a heading or the end of a page stands between it and the row before.
	isApart bool
	// isLabels says that it could be a header.
	isLabels bool
}

// rowsOf returns the lines of a text that have cells.
func rowsOf(text string) (rows []row) {
	r := row{isApart: true}
	for line := range lines(text) {
		written := strings.TrimRight(text[line.from:line.to], "\r\n\f")
		r.span = span{line.from, line.from + len(written)}
		switch r.separator, r.cells = cellsOf(written); {
		case strings.TrimSpace(written) == "":
			r.line, r.isApart = r.line-1, true
		case len(r.cells) > 1:
			rows, r.isApart = append(rows, r), false
		case strings.HasPrefix(strings.TrimLeft(written, "#"), " ") && written[0] == '#':
			r.section, r.isApart = r.section+1, true
		}
		if r.line++; text[line.to-1] == '\f' {
			r.page, r.isApart = r.page+1, true
		}
	}
	for i, r := range rows {
		if r.separator == ',' && !commaOutsideNumber.MatchString(text[r.from:r.to]) {
			continue // it is data, or prose with a number such as 7,416
		}
		isFirst := i == 0 || !r.follows(rows[i-1])
		isRuled := i+1 < len(rows) && rows[i+1].follows(r) && rows[i+1].isRule()
		rows[i].isLabels = !slices.ContainsFunc(r.cells, isFigure) || isFirst && (isRuled || r.hasFiguresAsLabels())
	}
	return rows
}

var (
	severalBlanks      = regexp.MustCompile(`  +`)
	commaOutsideNumber = regexp.MustCompile(`(^|\D),|,\D`)
)

// cellsOf cuts a line at its bars, tabs, semicolons, commas or runs of blanks.
func cellsOf(line string) (separator rune, cells []string) {
	trimmed := strings.TrimSpace(line)
	switch {
	case strings.HasPrefix(trimmed, "|") || strings.Contains(line, " | "):
		inner := strings.TrimSuffix(strings.TrimPrefix(strings.ReplaceAll(trimmed, `\|`, " "), "|"), "|")
		return '|', strings.Split(inner, "|")
	case strings.Contains(line, "\t"):
		return '|', strings.Split(line, "\t")
	}
	for _, separator := range ";," {
		// In prose, a blank follows.
		cells := splitOutsideQuotes(trimmed, separator)
		if len(cells) > 1 && !slices.ContainsFunc(cells, func(c string) bool { return strings.HasPrefix(c, " ") || strings.Contains(c, "   ") }) {
			return separator, cells
		}
	}
	return ' ', severalBlanks.Split(trimmed, -1)
}

func splitOutsideQuotes(line string, separator rune) (cells []string) {
	from, isQuoted := 0, false
	for i, r := range line {
		if isQuoted = isQuoted != (r == '"'); r == separator && !isQuoted {
			cells, from = append(cells, line[from:i]), i+1
		}
	}
	return append(cells, line[from:])
}

// follows reports whether a row is on the line after another of its kind.
func (r row) follows(other row) bool {
	return r.separator == other.separator && r.line == other.line+1 && !r.isApart
}

// isRule reports whether a row is the dashes under a header.
func (r row) isRule() bool {
	return !slices.ContainsFunc(r.cells, func(c string) bool { return strings.Trim(c, " :-=") != "" || len(strings.TrimSpace(c)) < 2 })
}

// filled counts a row's cells that are not blank.
func (r row) filled() int {
	return lists.Count(r.cells, func(c string) bool { return strings.TrimSpace(c) != "" })
}

// labels counts a row's different cells that are not blank.
func (r row) labels() int {
	return lists.Count(distinct(r.cells), func(c string) bool { return strings.Trim(c, ` "-=:`) != "" })
}

var (
	year = regexp.MustCompile(`^\D*(19|20)\d\d\D*$`)
	date = regexp.MustCompile(`\d[-./]\d\d?[-./]\d|\b(19|20)\d\d\b`)
	// figure allows for a sign, and for a currency or a short unit.
	figure = regexp.MustCompile(`^\PL*([A-Z]{3} ?)?\p{Nd}\PL*\pL{0,3}\PL*$`)
)

// isFigure reports whether a cell is a number, an amount or a date, and so is seldom a label, as a year often is.
func isFigure(cell string) bool {
	return strings.ContainsFunc(cell, unicode.IsDigit) && figure.MatchString(cell) && !year.MatchString(cell)
}

// hasFiguresAsLabels reports whether a table's first row looks like the dates of a balance sheet, or like a series of sizes.
func (r row) hasFiguresAsLabels() bool {
	if strings.TrimSpace(r.cells[0]) == "" {
		return !slices.ContainsFunc(r.cells, func(c string) bool { return isFigure(c) && !date.MatchString(c) })
	}
	var steps []int
	previous := 0
	for _, cell := range r.cells {
		if n, err := strconv.Atoi(strings.TrimSpace(cell)); err == nil {
			steps, previous = append(steps, n-previous), n
		}
	}
	return len(steps) > 2 && steps[1] > 0 && len(slices.Compact(steps[1:])) == 1
}
