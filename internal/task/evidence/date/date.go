// Package date finds, in folded text, the dates and times that a record gives in ISO 8601,
// however people have written them. It is pure.
package date

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"winnow/internal/task/evidence/fold"
)

// Value is a month, a day, a time of day, or a day and a time.
type Value struct {
	// A month has no day, and a time of day has neither.
	year, month, day int
	hasClock         bool
	clock            clock
}

// Parse reads an ISO 8601 value.
func Parse(text string) (v Value, ok bool) {
	const shortest, longest = len("15:04"), len("2006-01-02T15:04:05.000000000+07:00")
	if len(text) < shortest || len(text) > longest || fold.DigitsAt(text, 0) < 2 || text[2] != ':' && text[4] != '-' {
		return v, false
	}
	if month, err := time.Parse("2006-01", text); err == nil {
		return Value{year: month.Year(), month: int(month.Month())}, true
	}
	if day, err := time.Parse(time.DateOnly, text[:min(len(text), len(time.DateOnly))]); err == nil {
		v = Value{year: day.Year(), month: int(day.Month()), day: day.Day()}
		if text = text[len(time.DateOnly):]; text == "" {
			return v, true
		}
		text = strings.TrimLeft(text, "Tt ")
	}
	for _, layout := range [...]string{"15:04:05", "15:04", "15:04:05Z07:00", "15:04Z07:00", "15:04:05Z0700"} {
		// A fraction of a second is compared as it is spelt.
		if t, err := time.Parse(layout, text); err == nil && t.Nanosecond() == 0 {
			_, offset := t.Zone()
			v.hasClock, v.clock = true, clock{minutes: 60*t.Hour() + t.Minute(), seconds: t.Second(), offset: offset / 60}
			v.clock.hasSeconds, v.clock.hasOffset = strings.Contains(layout, "05"), strings.Contains(layout, "Z")
			return v, true
		}
	}
	return Value{}, false
}

// IsTime reports whether the value is a time of day, with no date.
func (v Value) IsTime() bool { return v.month == 0 }

// Find visits each place where text has one of values.
func Find(text string, values []Value, visit func(value int, at fold.Occurrence)) {
	wanted := map[key][]int{}
	for i, v := range values {
		wanted[v.key()] = append(wanted[v.key()], i)
		if v.hasClock && v.day > 0 && v.clock.minutes == 0 && v.clock.seconds == 0 { // how a schema that wants a time gives a day
			day := key{v.year, v.month, v.day, noClock}
			wanted[day] = append(wanted[day], i)
		}
		if v.clock.hasOffset && v.day > 0 {
			wanted[v.instant()] = append(wanted[v.instant()], i)
		}
	}
	s := scan(text, slices.ContainsFunc(values, func(v Value) bool { return v.hasClock }))
	days := s.resolve(values)
	for _, d := range days {
		at := fold.Occurrence{Range: d.Range, Whole: d.hasYear}
		for _, i := range wanted[key{d.year, d.month, 0, noClock}] {
			visit(i, at)
		}
		if d.day > 0 {
			for _, i := range wanted[key{d.year, d.month, d.day, noClock}] {
				visit(i, at)
			}
		}
	}
	for _, t := range s.times {
		offer := func(k key, at fold.Range, sameOffset bool) {
			for _, i := range wanted[k] {
				if c := values[i].clock; (!c.hasSeconds || c.seconds == t.seconds) &&
					(!sameOffset || !c.hasOffset || !t.hasOffset || c.offset == t.offset) {
					visit(i, fold.Occurrence{Range: at, Whole: true})
				}
			}
		}
		offer(key{minutes: t.minutes}, t.Range, true)
		for _, d := range daysOf(text, t.Range, days) {
			v, at := Value{d.year, d.month, d.day, true, t.clock}, t.Range
			if both := (fold.Range{Start: min(d.Start, t.Start), End: max(d.End, t.End)}); isOneLine(text, both) {
				at = both
			}
			if offer(v.key(), at, true); t.hasOffset {
				offer(v.instant(), at, false)
			}
		}
	}
}

// key is a value to the minute.
type key struct{ year, month, day, minutes int }

const noClock = -1

func (v Value) key() key {
	if !v.hasClock {
		return key{v.year, v.month, v.day, noClock}
	}
	return key{v.year, v.month, v.day, v.clock.minutes}
}

// instant is the same for one moment in all time zones. Its year is negative, to keep it apart from the other keys.
func (v Value) instant() key {
	t := time.Date(v.year, time.Month(v.month), v.day, 0, v.clock.minutes-v.clock.offset, 0, 0, time.UTC)
	return key{-t.Year(), int(t.Month()), t.Day(), 60*t.Hour() + t.Minute()}
}

// daysOf returns the readings of the date that a time belongs to: the one that it is joined to by a
// word, as in "10:00 on 3 March"; or else the nearest before it on its line, after it there, or above it.
func daysOf(text string, at fold.Range, days []day) []day {
	next, _ := slices.BinarySearchFunc(days, at.Start, func(d day, start int) int { return cmp.Compare(d.Start, start) })
	chosen := next - 1
	if next < len(days) {
		between := fold.Range{Start: at.End, End: max(at.End, days[next].Start)}
		if next == 0 || isOneLine(text, between) && (joinsDate[strings.TrimSpace(text[between.Start:between.End])] ||
			!isOneLine(text, fold.Range{Start: days[chosen].Start, End: at.Start})) {
			chosen = next
		}
	}
	if chosen < 0 {
		return nil
	}
	first, end := chosen, chosen
	for first > 0 && days[first-1].Start == days[chosen].Start {
		first--
	}
	for end < len(days) && days[end].Start == days[chosen].Start {
		end++
	}
	return days[first:end]
}

var joinsDate = fold.Set("on am le del")

func isOneLine(text string, r fold.Range) bool {
	const longestLine = 200
	return r.End-r.Start <= longestLine && strings.IndexByte(text[r.Start:r.End], fold.LineBreak) < 0
}
