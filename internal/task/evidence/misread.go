package evidence

import (
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/evidence/fold"
	"winnow/internal/task/evidence/number"
)

// misreading is a number in the text that a wrong value may have been made from.
type misreading struct {
	fold.Range
	// ofSign says that only the sign differs. Otherwise the scale or the decimal mark does.
	ofSign bool
}

// findMisreadings gives each of some numbers the places that it may have been misread from, in the order of the text.
func (f *finder) findMisreadings(values []*value) map[*value][]misreading {
	found, byDigits := map[*value][]misreading{}, map[string][]*value{}
	for _, v := range values {
		if _, isKnown := found[v]; v.hasNumber && v.number.Digits != "" && !isKnown {
			found[v], byDigits[v.number.Digits] = nil, append(byDigits[v.number.Digits], v)
		}
	}
	if len(byDigits) == 0 {
		return nil
	}
	room := mostOccurrences
	f.numbers.EachInDigits(func(a number.Amount) {
		for _, v := range byDigits[a.Value.Digits] {
			if m, ok := f.misread(v.number, a); ok && room > 0 {
				found[v], room = append(found[v], m), room-1
			}
		}
	})
	return found
}

// misread reports whether a value is what becomes of an amount with the same digits when its sign, scale or decimal mark is mistaken.
func (f *finder) misread(value jsonvalue.Decimal, a number.Amount) (m misreading, ok bool) {
	written := f.text[a.Start:a.End]
	mark := strings.LastIndexAny(written, ".,")
	if mark < 0 && !fold.OccurrenceAt(f.text, a.Range).Whole {
		return m, false
	}
	sign := f.numbers.SignOf(a.Range)
	if m.Range = a.Range; !sign.Positive {
		m.Range = sign.Range
	}
	if a.Value.Point == value.Point {
		m.ofSign = a.Scale == 0 && (value.Negative && !sign.Negative || !value.Negative && !sign.Positive)
		return m, m.ofSign || a.Scale != 0
	}
	return m, mark >= 0 && (value.Point == countDigits(written) || value.Point == countDigits(written[:mark]))
}

// countDigits leaves out leading zeros.
func countDigits(text string) (n int) {
	for _, r := range strings.TrimLeft(text, "0.,") {
		if fold.IsDigit(r) {
			n++
		}
	}
	return n
}

// misreadingOf chooses the one in a target's own row. Another counts only if the text lacks the value altogether.
func misreadingOf(t *target, all []misreading) (m misreading, isInRow bool) {
	if t.item != nil {
		row := t.item.Row()
		i, _ := slices.BinarySearchFunc(all, row.Start+1, func(m misreading, end int) int { return m.End - end })
		if i < len(all) && all[i].Overlaps(row) {
			return all[i], true
		}
	}
	if len(all) > 0 && len(t.Occurrences) == 0 {
		return all[0], false
	}
	return m, false
}
