package date

import (
	"strings"

	"winnow/internal/task/evidence/fold"
)

// readNamed reads a date that names its month, and returns where it ends, or 0.
func (s *scanner) readNamed(first token) (end int) {
	second, between := s.after(first)
	switch {
	case first.kind == monthName:
		return s.readFromMonth(first, second, between)
	case s.isYear(first) && second.kind == monthName && !strings.Contains(between, "\n"):
		if third, _ := s.after(second); third.isDay() && !s.goesOn(third) && !s.beginsWithMonth(second) {
			return s.add(day{Range: fold.Range{Start: first.Start, End: third.End}, year: first.n, month: second.n, day: third.n, hasYear: true})
		}
	case !first.isDay():
	case second.kind == monthName && !s.beginsWithMonth(second):
		d := day{Range: fold.Range{Start: first.Start, End: second.End}, month: second.n, day: first.n}
		if d = s.withYear(d, second); d.hasYear {
			return s.add(d)
		}
		if s.add(d); between == "" || between == "-" || strings.Contains(between, "th") {
			return d.End
		} // In "2 March 5" the month may begin a date too.
	default: // 3-5 March 2024
		last, _ := s.lastOfRange(first)
		if !last.isDay() {
			break
		}
		if month, _ := s.after(last); month.kind == monthName {
			s.add(s.withYear(day{Range: fold.Range{Start: first.Start, End: month.End}, month: month.n, day: first.n}, month))
		}
	}
	return 0
}

// readFromMonth reads "March 5, 2024", "March 3-5, 2024", "March 5" and "March 2024".
func (s *scanner) readFromMonth(month, next token, between string) (end int) {
	d := day{Range: month.Range, month: month.n}
	if !next.isDay() || s.goesOn(next) && !s.beginsWithMonth(month) {
		if d = s.withYear(d, month); d.hasYear {
			return s.add(d)
		}
		return 0
	}
	if between == "-" || strings.HasSuffix(between, "'") { // Mar-24
		if asMonth := s.withYear(d, month); asMonth.hasYear && !s.beginsWithMonth(month) {
			s.add(asMonth)
		}
	}
	d.End, d.day = next.End, next.n
	if last, between := s.lastOfRange(next); last.isDay() {
		if other := s.withYear(d, last); other.hasYear || between != "-" {
			other.End = max(other.End, last.End)
			s.add(other)
			other.day = last.n
			return s.add(other)
		}
	}
	return s.add(s.withYear(d, next))
}

// beginsWithMonth reports whether a day and a full year follow a month's name.
func (s *scanner) beginsWithMonth(month token) bool {
	dayOfMonth, _ := s.after(month)
	if !dayOfMonth.isDay() {
		return false
	}
	year, _ := s.after(dayOfMonth)
	return s.isYear(year)
}

func (s *scanner) isYear(t token) bool {
	const earliest, latest = 1000, 2700
	return t.digits == 4 && earliest <= t.n && t.n < latest && !s.goesOn(t)
}

// withYear adds the year that follows a date's last token, if one does.
func (s *scanner) withYear(d day, last token) day {
	year, between := s.after(last)
	if year.kind == numeral && year.digits == 2 && strings.HasPrefix(s.text[year.End:], ":") { // Mar 5 14:30:00 UTC 2024
		rest := strings.TrimLeft(s.text[year.End:], "0123456789:")
		if word := fold.FirstWord(fold.CutSpace(rest)); word != "" {
			rest = fold.CutSpace(rest)[len(word):]
		}
		if year = s.tokenAt(len(s.text) - len(fold.CutSpace(rest))); s.isYear(year) {
			d.year, d.hasYear = year.n, true // the time is still to be read
		}
		return d
	}
	isShort := year.digits == 2 && !s.goesOn(year) && !fold.IsLetter(fold.FirstRune(s.text[year.End:])) &&
		(len(between) <= 1 && between != "\n" || between == ". " || between == ", " || strings.HasSuffix(between, "'"))
	if next, _ := s.after(year); isShort && next.kind == monthName { // 1 Mar-15 Apr
		isShort = false
	}
	if s.isYear(year) || isShort {
		d.End, d.year, d.hasYear = year.End, year.n, true
	}
	return d
}

var rangeWords = fold.Set("to until through and bis und au et al tot")

// lastOfRange returns the later day of "3-5" or "3 to 5" and what stands before it, or no token.
func (s *scanner) lastOfRange(first token) (last token, between string) {
	last, between = s.after(first)
	isRange := strings.Contains(between, "-")
	if rangeWords[s.text[last.Start:last.End]] {
		last, between = s.after(last)
		isRange = true
	}
	if !isRange || !last.isDay() || last.n <= first.n {
		return token{}, ""
	}
	return last, between
}
