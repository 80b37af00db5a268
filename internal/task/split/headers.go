package split

import (
	"slices"
	"strings"

	"winnow/internal/llm"
)

// The limits within which rows are taken for one table.
const (
	mostHeaderRows = 3
	// fewestRows is how many rows a table needs below its header. Fewer are more likely a letterhead or a form.
	fewestRows = 3
	// mostLinesInGap is for captions and wrapped cells, and mostLinesOverPage for a footer and a letterhead.
	mostLinesInGap    = 10
	mostLinesOverPage = 60
)

// A table is rows that have one header, or none.
type table struct {
	header, body []row
	// above is an earlier header that may be the true one, if this one is only a row of words.
	above []row
	// isFirst says that no table with the same columns comes just before it.
	isFirst bool
}

// addHeaders gives each part the header that it lacks. ranges are where the parts are in the text.
// A header is stored with each call, so unlike the cuts it may change from one release to the next.
func addHeaders(parts []Part, ranges []span, text string, size int) {
	if len(parts) == 1 {
		return
	}
	mostRows := make([]int, len(parts))
	for _, t := range tablesOf(rowsOf(text)) {
		if t.header == nil || len(t.body) < fewestRows && t.isFirst {
			continue
		}
		header := linesOf(text, slices.Concat(t.above, t.header))
		if llm.EstimateTokens(header) > size {
			continue
		}
		first, _ := slices.BinarySearchFunc(ranges, t.header[0].from+1, func(s span, at int) int { return s.from - at })
		for i := first; i < len(parts) && ranges[i].from < t.last().to; i++ {
			if n := t.rowsIn(ranges[i]); n > mostRows[i] {
				parts[i].Header, mostRows[i] = header, n
			}
		}
	}
}

func linesOf(text string, rows []row) string {
	var b strings.Builder
	for _, r := range rows {
		b.WriteString(text[r.from:r.to] + "\n")
	}
	return b.String()
}

func (t *table) rowsIn(s span) int {
	first, _ := slices.BinarySearchFunc(t.body, s.from+1, func(r row, at int) int { return r.to - at })
	last, _ := slices.BinarySearchFunc(t.body, s.to, func(r row, at int) int { return r.from - at })
	return last - first
}

func (t *table) last() row {
	if t.body == nil {
		return t.header[len(t.header)-1]
	}
	return t.body[len(t.body)-1]
}

// tablesOf puts each row in a table.
func tablesOf(rows []row) (tables []*table) {
	var open []*table
	for len(rows) > 0 {
		n := 1
		for rows[0].isLabels && n < len(rows) && rows[n].isLabels && rows[n].follows(rows[n-1]) {
			n++
		}
		from, to := headerAmong(rows[:n], rows[n:])
		open = slices.DeleteFunc(open, func(t *table) bool { return t.hasEndedBefore(rows[0]) })
		t := fitting(open, rows[max(0, to-1)])
		if next := t.followedBy(rows[from:to]); next != nil {
			next.isFirst = t == nil
			open = append(slices.DeleteFunc(open, func(other *table) bool { return other == t }), next)
			t, tables = next, append(tables, next)
			t.body = append(t.body, rows[to:n]...)
		} else {
			t.body = append(t.body, rows[:n]...)
		}
		rows = rows[n:]
	}
	return tables
}

// headerAmong returns the range of some adjacent rows that would be a header, given the rows that come after them.
func headerAmong(rows, after []row) (from, to int) {
	if !rows[0].isLabels {
		return 0, 0
	}
	if rule := slices.IndexFunc(rows, row.isRule); rule > 0 {
		return max(0, rule-mostHeaderRows), rule + 1
	}
	widest := 0
	for i, r := range rows {
		if r.labels() > rows[widest].labels() {
			widest = i
		}
	}
	last := rows[len(rows)-1]
	switch {
	case rows[widest].labels() < 2:
		return 0, 0
	case len(after) > 0 && after[0].separator == last.separator && after[0].line <= last.line+mostLinesInGap && len(rows)-widest <= mostHeaderRows:
		return max(0, widest-1, len(rows)-mostHeaderRows), len(rows)
	case last.separator == ' ': // words alone, set apart by blanks, are prose
		return 0, 0
	default:
		return widest, widest + 1
	}
}

func (t *table) hasEndedBefore(r row) bool {
	last := t.last()
	if r.page > last.page { // the pages between may be blank, or scans
		return r.line > last.line+mostLinesOverPage
	}
	return r.line > last.line+mostLinesInGap || r.section > last.section
}

// fitting returns the latest of some tables that a row has the columns of, or nil.
func fitting(open []*table, r row) *table {
	for _, t := range slices.Backward(open) {
		last := t.last()
		if r.separator == ' ' && t.header != nil {
			last = slices.MaxFunc(t.header, func(a, b row) int { return len(a.cells) - len(b.cells) })
		}
		// Where blanks set the cells apart, an empty one leaves no trace.
		lacksSome := r.separator == ' ' && len(r.cells) < len(last.cells) && 2*len(r.cells) > len(last.cells)
		if r.separator == last.separator && (len(r.cells) == len(last.cells) || lacksSome) {
			return t
		}
	}
	// The columns of a PDF are found for each page, so two that are close may be taken for one, and empty ones come and go.
	for _, t := range slices.Backward(open) {
		last := t.last()
		isClose := len(r.cells) > 2 && max(len(r.cells)-len(last.cells), len(last.cells)-len(r.cells)) == 1 || r.filled() == last.filled()
		if isClose && r.separator == last.separator && r.page > last.page && len(t.body) >= fewestRows {
			return t
		}
	}
	return nil
}

// followedBy returns the table that begins with a header, or nil if those rows belong to t, which may be nil.
func (t *table) followedBy(header []row) *table {
	next := &table{header: slices.Clip(header)}
	switch {
	case len(header) == 0 && t == nil:
		return &table{}
	case len(header) == 0:
		return nil
	case t == nil, mostLabels(header) > mostLabels(t.header) && t.header != nil, slices.ContainsFunc(header, row.isRule):
		return next
	case t.header == nil:
		if 2*mostLabels(header) > len(header[0].cells) {
			return next
		}
		return nil
	}
	hasFigures := slices.ContainsFunc(t.body, func(r row) bool { return !r.isLabels })
	switch first := header[0]; {
	case slices.EqualFunc(header, t.header, func(a, b row) bool { return slices.Equal(a.cells, b.cells) }):
		return next
	case first.isApart && (hasFigures || first.page == t.last().page) && 3*mostLabels(header) > 2*mostLabels(t.header):
		return next
	case (hasFigures || first.isApart) && mostLabels(header) == mostLabels(t.header):
		if next.above = t.above; t.above == nil {
			next.above = t.header
		}
		return next
	default:
		return nil
	}
}

func mostLabels(rows []row) (most int) {
	for _, r := range rows {
		most = max(most, r.labels())
	}
	return most
}
