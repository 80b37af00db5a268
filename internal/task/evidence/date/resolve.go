package date

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"winnow/internal/task/evidence/fold"
)

// order is a set of the orders in which a date's numbers can stand.
type order uint8

const (
	dayFirst order = 1 << iota
	monthFirst
	yearFirst
)

// day is one reading of a date in the text. A month has day 0.
type day struct {
	fold.Range
	year, month, day int
	hasYear          bool
	// order is what this reading assumes, or 0 if the date has no other. separator stands between its numbers.
	order     order
	separator byte
}

// withoutYear stands for the slash of 03/25, which may be a fraction, and so says nothing about dates that have a year.
const withoutYear = 0

// A year of two digits is in this century up to 69, and in the last from 30 on: a birth in 58 and a lease to 45 are both usual.
const (
	latestShortYear   = 69
	earliestShortYear = 30
)

// resolve keeps the readings that fit the text's other dates, and gives each its full year.
// A date without a year can be in any year that the text names.
func (s *scanner) resolve(values []Value) (days []day) {
	var wantedYears []int
	for _, v := range values {
		if s.years[v.year] && !slices.Contains(wantedYears, v.year) {
			wantedYears = append(wantedYears, v.year)
		}
	}
	for _, d := range s.days {
		if d.order != 0 && d.order&s.ordersWith(d.separator) == 0 {
			continue
		}
		years := wantedYears
		if d.hasYear {
			years = fullYears(d.year)
		}
		for _, d.year = range years {
			days = append(days, d)
		}
	}
	return days
}

func fullYears(year int) []int {
	switch {
	case year >= 100:
		return []int{year}
	case year < earliestShortYear:
		return []int{2000 + year}
	case year > latestShortYear:
		return []int{1900 + year}
	default:
		return []int{1900 + year, 2000 + year}
	}
}

// ordersWith returns the orders that an ambiguous date may have: those of the dates that have the same
// separator and only one reading, or else those of any such date. Only the day comes first with points.
func (s *scanner) ordersWith(separator byte) order {
	orders := cmp.Or(s.orders[separator], s.orders['/']|s.orders['-'], s.orders['.'], dayFirst|monthFirst)
	switch separator {
	case '.':
		orders = cmp.Or(s.orders['.'], dayFirst)
	case withoutYear:
		orders = cmp.Or(s.orders['/'], orders)
	}
	if s.isEastAsian() {
		orders |= yearFirst
	}
	return orders
}

func (s *scanner) isEastAsian() bool {
	if s.eastAsian == nil {
		s.eastAsian = new(strings.ContainsFunc(s.text, func(r rune) bool {
			return r >= 0x1100 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
		}))
	}
	return *s.eastAsian
}
