package date

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"winnow/internal/task/evidence/fold"
	"winnow/internal/task/evidence/number"
)

// scanner collects the dates and times of a text, and what they show of its conventions.
type scanner struct {
	text  string
	days  []day
	times []timeOfDay
	// orders holds, for each separator, the orders of the dates that have only one reading.
	orders    map[byte]order
	years     map[int]bool
	eastAsian *bool
}

func scan(text string, withTimes bool) *scanner {
	s := &scanner{text: text, orders: map[byte]order{}, years: map[int]bool{}}
	for i := 0; i < len(text); {
		t := s.tokenAt(i)
		end := 0
		if t.kind != other && fold.StartsCell(text[:i]) {
			s.readCells(t)
		}
		if t.kind == numeral && withTimes {
			end = s.readTime(t)
		}
		if t.kind == numeral && end == 0 {
			if t.digits == 4 {
				s.years[t.n] = true
			}
			end = s.readNumeric(t)
		}
		if t.kind != other && end == 0 {
			end = s.readEastAsian(t)
		}
		if t.kind != other && end == 0 {
			end = s.readNamed(t)
		}
		i = max(t.End, end)
	}
	return s
}

// add notes a reading if there is such a day, and returns where it ends, or else 0.
func (s *scanner) add(d day) (end int) {
	const buddhistEra, earliestBuddhistYear = 543, 2400
	if d.month < 1 || d.month > 12 || d.day > 31 {
		return 0
	}
	if d.year >= earliestBuddhistYear && d.year < earliestBuddhistYear+300 {
		d.year -= buddhistEra
	}
	if d.hasYear && d.order != yearFirst {
		for _, year := range fullYears(d.year) {
			s.years[year] = true
		}
	}
	s.days = append(s.days, d)
	return d.End
}

type kind uint8

const (
	other kind = iota
	numeral
	monthName
	eraName
)

// token is a run of digits, a word or one other character.
type token struct {
	fold.Range
	kind kind
	// n is a numeral's value, a month's number, or the year before an era's first.
	n int
	// digits is 0 for a numeral in words.
	digits int
}

func (t token) isDay() bool { return t.kind == numeral && t.digits <= 2 && 1 <= t.n && t.n <= 31 }

func (s *scanner) tokenAt(i int) token {
	rest := s.text[i:]
	r, size := utf8.DecodeRuneInString(rest)
	t := token{}
	switch {
	case fold.IsDigit(r):
		if size = fold.DigitsAt(rest, 0); size <= len("20060102") {
			t.kind, t.digits = numeral, size
			t.n, _ = strconv.Atoi(rest[:size]) // they are digits
		}
	case fold.IsLetter(r):
		word := fold.FirstWord(rest)
		size = len(word)
		if t.n = months[word]; t.n > 0 {
			t.kind = monthName
		} else if n, wordsSize := number.EnglishAt(rest); wordsSize > 0 {
			t.kind, t.n, size = numeral, n, wordsSize
		} else if t.n = eras[word]; t.n > 0 {
			t.kind = eraName
		}
	case r >= '○':
		const nameSize = len("令和")
		if t.n = eras[rest[:min(len(rest), nameSize)]]; t.n > 0 {
			t.kind, size = eraName, nameSize
		} else if n, hanSize := number.HanAt(rest); hanSize > 0 {
			t.kind, t.n, size = numeral, n, hanSize
		} else if strings.HasPrefix(rest, "元年") {
			t.kind, t.n = numeral, 1
		}
	}
	t.Range = fold.Range{Start: i, End: i + size}
	return t
}

// after returns the token that follows t in a date, and what stands between them: marks, and words such as "of".
func (s *scanner) after(t token) (next token, between string) {
	const mostBlanks = 3
	i, blanks, lines := t.End, 0, 0
	for steps := 0; i < len(s.text) && blanks <= mostBlanks && steps < 12; steps++ {
		switch c := s.text[i]; {
		case c == fold.LineBreak && lines == 0:
			i, lines = len(s.text)-len(strings.TrimLeft(s.text[i+1:], " ")), 1
		case c == fold.Space || c == fold.ThinSpace || c == fold.Separator:
			i, blanks = i+1, blanks+1
		case strings.IndexByte(",./-'^", c) >= 0:
			i++
		case strings.HasPrefix(s.text[i:], "°"):
			i += len("°")
		default:
			word := fold.FirstWord(s.text[i:])
			if !fillers[word] {
				return s.tokenAt(i), s.text[t.End:i]
			}
			i, blanks = i+len(word), 0
		}
	}
	return token{}, ""
}

// goesOn reports whether a numeral is only the start of an amount or a time, as 45 is in 45.00.
func (s *scanner) goesOn(t token) bool {
	rest := s.text[t.End:]
	if t.digits == 4 && strings.HasPrefix(rest, ",") { // the next cell of a CSV file
		return false
	}
	return rest != "" && strings.IndexByte(".,:", rest[0]) >= 0 && fold.DigitsAt(rest, 1) > 0
}
