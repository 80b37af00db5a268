package date

import (
	"strings"

	"winnow/internal/task/evidence/fold"
)

// numerals reads up to three numerals from first on, with one kind of separator between them.
func (s *scanner) numerals(first token) (parts [3]token, count int, separator byte) {
	parts[0] = first
	for count = 1; count < len(parts); count++ {
		rest := s.text[parts[count-1].End:]
		if strings.HasPrefix(rest, " / ") || strings.HasPrefix(rest, " - ") && separator != '/' && separator != '.' {
			rest = rest[1:]
		}
		isInBoxes := first.digits == 2 && strings.HasPrefix(s.text[first.End:], " ") &&
			fold.DigitsAt(s.text, first.End+1) == 2 && fold.DigitsAt(s.text, first.End+4) == 4 // 05 03 2024
		if rest == "" || strings.IndexByte("./-", rest[0]) < 0 && (!isInBoxes || rest[0] != ' ') || separator != 0 && rest[0] != separator {
			break
		}
		digits := strings.TrimPrefix(fold.CutSpace(rest[1:]), "'")
		if n := fold.DigitsAt(digits, 0); n == 0 || n > 4 {
			break
		}
		parts[count], separator = s.tokenAt(len(s.text)-len(digits)), rest[0]
	}
	return parts, count, separator
}

// readNumeric reads a date that is all numbers, and returns where it ends, or 0.
func (s *scanner) readNumeric(first token) (end int) {
	if first.digits == len("20060102") && first.n%100 > 0 {
		return s.add(day{Range: first.Range, year: first.n / 1e4, month: first.n / 100 % 100, day: first.n % 100, hasYear: true})
	}
	parts, count, separator := s.numerals(first)
	if count == 1 || first.digits == 0 {
		return 0
	}
	a, b, c := parts[0], parts[1], parts[2]
	d := day{Range: fold.Range{Start: a.Start, End: parts[count-1].End}, hasYear: true, separator: separator}
	if s.isInLongerCode(d.Range, separator) && (a.digits != 4 || count < 3) {
		return 0
	}
	reading := func(o order, year, month, dayOfMonth int) day {
		d.order, d.year, d.month, d.day = o, year, month, dayOfMonth
		return d
	}
	const republicOfChina = 1911
	switch {
	case count == 3 && a.digits == 4 && b.digits <= 2 && c.isDay():
		return s.add(reading(0, a.n, b.n, c.n))
	case count == 3 && a.digits == 3 && c.isDay() && s.isEastAsian():
		return s.add(reading(0, republicOfChina+a.n, b.n, c.n))
	case count == 3 && a.digits == 2 && a.n > 31 && c.isDay():
		return s.add(reading(0, a.n, b.n, c.n))
	case count == 3 && a.isDay() && b.isDay() && (c.digits == 2 || c.digits == 4):
		if a.digits == 2 && c.isDay() {
			s.add(reading(yearFirst, a.n, b.n, c.n))
		}
		return s.addBothOrders(reading(0, c.n, 0, 0), a.n, b.n, c.digits == 4 || !s.isEastAsian())
	case count == 2 && a.digits == 4 && b.digits <= 2:
		return s.add(reading(0, a.n, b.n, 0))
	case count == 2 && a.digits <= 2 && b.digits == 4:
		return s.add(reading(0, b.n, a.n, 0))
	case count == 2 && a.isDay() && b.isDay() && (separator == '/' || separator == '.' && strings.HasPrefix(s.text[b.End:], ".")):
		if separator == '/' && a.digits == 2 && b.digits == 2 { // a card's expiry
			s.add(reading(0, b.n, a.n, 0))
		}
		if d.hasYear = false; separator == '/' {
			d.separator = withoutYear
		}
		return s.addBothOrders(reading(0, 0, 0, 0), a.n, b.n, a.digits == 2 && b.digits == 2)
	}
	return 0
}

// addBothOrders adds the readings of a date that begins with a and b. If it has only one, it may show the text's order.
func (s *scanner) addBothOrders(d day, a, b int, isHint bool) (end int) {
	withDayFirst, withMonthFirst := d, d
	withDayFirst.day, withDayFirst.month = a, b
	withMonthFirst.month, withMonthFirst.day = a, b
	switch {
	case a <= 12 && b <= 12:
		withDayFirst.order, withMonthFirst.order = dayFirst, monthFirst
	case isHint && b <= 12:
		s.orders[d.separator] |= dayFirst
	case isHint && a <= 12:
		s.orders[d.separator] |= monthFirst
	}
	return max(s.add(withDayFirst), s.add(withMonthFirst))
}

// isInLongerCode reports whether more numbers follow or precede with the same separator, as in 10.1.12.24.
func (s *scanner) isInLongerCode(r fold.Range, separator byte) bool {
	before, follows := strings.CutSuffix(s.text[:r.Start], string(rune(separator)))
	after, precedes := strings.CutPrefix(s.text[r.End:], string(rune(separator)))
	return follows && fold.IsDigit(fold.LastRune(before)) || precedes && fold.IsDigit(fold.FirstRune(after))
}

// The marks that follow a year, a month and a day in Chinese, Japanese and Korean.
var yearMarks, monthMarks, dayMarks = marks("年 년"), marks("月 월"), marks("日 号 號 일")

func marks(list string) []string { return strings.Fields(fold.Text(list)) }

// marked returns where t and the mark after it end, and the token after that. end is 0 if t has no such mark.
func (s *scanner) marked(t token, marks []string) (end int, next token) {
	for _, mark := range marks {
		if rest, ok := strings.CutPrefix(fold.CutSpace(s.text[t.End:]), mark); ok && t.kind == numeral {
			return len(s.text) - len(rest), s.tokenAt(len(s.text) - len(strings.TrimLeft(rest, " \r\n")))
		}
	}
	return 0, t
}

// readEastAsian reads 2024年3月5日, 令和6年3月5日, R6.3.5 and 3月5日, and returns where the date ends, or 0.
func (s *scanner) readEastAsian(t token) (end int) {
	d := day{Range: t.Range}
	if t.kind == eraName {
		d.year, t = t.n, s.tokenAt(len(s.text)-len(fold.CutSpace(s.text[t.End:])))
		if parts, count, _ := s.numerals(t); count == 3 && t.isDay() || count == 3 && t.digits == 2 {
			d.End, d.year, d.month, d.day, d.hasYear = parts[2].End, d.year+t.n, parts[1].n, parts[2].n, true
			return s.add(d)
		}
	}
	if fold.FirstRune(fold.CutSpace(s.text[t.End:])) < 0x1100 {
		return 0
	}
	end, month := s.marked(t, yearMarks)
	if d.hasYear = end > 0; d.hasYear {
		d.year += t.n
		if d.year >= 100 && d.year < 200 {
			d.year += eras["民國"]
		}
		s.years[d.year] = true
	}
	end, dayOfMonth := s.marked(month, monthMarks)
	if end == 0 {
		return 0
	}
	d.End, d.month = end, month.n
	if end, _ := s.marked(dayOfMonth, dayMarks); end > 0 {
		d.End, d.day = end, dayOfMonth.n
	}
	return s.add(d)
}
