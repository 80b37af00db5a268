package date

import (
	"strings"

	"winnow/internal/task/evidence/fold"
)

// readCells reads a date whose day, month and year have a cell each, as on a form.
// They may as well be three values, so they are left for the other readers too.
func (s *scanner) readCells(a token) {
	b := s.inNextCell(a)
	c := s.inNextCell(b)
	if c.kind != numeral || !fold.EndsCell(s.text[c.End:]) && !strings.HasPrefix(s.text[c.End:], "日") {
		return
	}
	d := day{Range: fold.Range{Start: a.Start, End: c.End}, year: c.n, hasYear: true, separator: '|'}
	hasYearLast := s.isYear(c) || a.digits != 1 && b.digits != 1 && c.digits == 2
	switch {
	case s.isYear(a) && c.isDay():
		d.year, d.month, d.day = a.n, b.n, c.n
		s.add(d)
	case !hasYearLast:
	case a.isDay() && b.isDay():
		s.addBothOrders(d, a.n, b.n, false)
	case a.isDay() && b.kind == monthName:
		d.day, d.month = a.n, b.n
		s.add(d)
	case a.kind == monthName && b.isDay():
		d.month, d.day = a.n, b.n
		s.add(d)
	}
}

// inNextCell returns the token that begins the cell after t, past any cell that holds only a mark.
func (s *scanner) inNextCell(t token) token {
	const longestGap = 16
	after := s.text[t.End:min(len(s.text), t.End+longestGap)]
	gap := after[:len(after)-len(strings.TrimLeft(after, " \t|/.,-年月"))]
	if t.kind == other || !strings.ContainsAny(gap, "|\t") && !strings.Contains(gap, "  ") {
		return token{}
	}
	return s.tokenAt(t.End + len(gap))
}
