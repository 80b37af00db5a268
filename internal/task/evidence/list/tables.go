package list

import (
	"strings"

	"winnow/internal/task/evidence/fold"
)

// form tells apart the tables that one list is taken from.
type form struct {
	// header is the letters of the latest header, which holds for the pages that follow.
	header string
	// delimited has a bit for each column that bars or tabs mark, and that some row fills.
	delimited uint64
	// spaced is the most cells in a row that is set with blanks.
	spaced int
}

// numberTables sets each row's table, and returns how many there are. Stretches
// of rows that have one form are one table, however far apart they are.
func (l *list) numberTables() int {
	if !l.isTable {
		return 1
	}
	tables, header := map[form]int{}, ""
	for from, to := 0, 0; from < len(l.rows); from = to {
		if own := l.headerAbove(l.rows[from]); own != "" {
			header = own
		}
		to++
		for to < len(l.rows) && !l.startsStretch(l.rows[to-1], l.rows[to]) {
			to++
		}
		f := l.formOf(header, l.rows[from:to])
		if _, ok := tables[f]; !ok {
			tables[f] = len(tables)
		}
		for _, r := range l.rows[from:to] {
			r.table = tables[f]
		}
	}
	return len(tables)
}

// startsStretch reports whether a header, a blank line or the end of a page stands between two rows.
func (l *list) startsStretch(previous, r *row) bool {
	if previous.last >= r.first {
		return false
	}
	between := l.text[previous.anchor.End:r.anchor.Start]
	return strings.ContainsRune(between, fold.PageBreak) || strings.Contains(between, "\n\n") || l.headerAbove(r) != ""
}

// headerAbove returns the letters of the nearest line above a row that has as many cells and no numbers, or "".
func (l *list) headerAbove(r *row) string {
	const farthest = 4 // for a rule, a caption and a row that the record leaves out
	for number := r.first - 1; number >= max(0, r.first-farthest); number-- {
		text, line := l.linesRange(number, number), l.line(number)
		if text.Start < r.bounds.Start {
			break
		}
		if line.numbers == 0 && line.filled >= max(2, l.rowSize(r)) {
			return lettersOf(l.of(text))
		}
	}
	return ""
}

func (l *list) formOf(header string, rows []*row) form {
	f := form{header: header}
	for _, r := range rows {
		for i, cell := range l.line(r.first).cells {
			if cell.IsDelimited() {
				f.delimited |= 1 << cell.Column()
			} else {
				f.spaced = max(f.spaced, i+1)
			}
		}
	}
	return f
}
