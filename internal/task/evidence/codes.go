package evidence

import (
	"slices"
	"strings"

	"winnow/internal/task/evidence/fold"
	"winnow/internal/task/evidence/list"
)

// leaveCodes moves each number's evidence out of the codes of other items, as
// the 30 of P0030 is. A number that the text has nowhere else is absent.
func (s *selection) leaveCodes(text string) {
	const mostTries = 100 // which keeps the work linear
	var owners map[int]*list.Item
	for _, t := range s.targets {
		if !t.value.isNumber || !t.isFound() || !followsLetter(text, t.At) {
			continue
		}
		if owners == nil {
			owners = s.ownersOfDigits(text)
		}
		isFree := func(o fold.Occurrence) bool {
			return owners[o.Start] == nil || owners[o.Start] == t.item || !followsLetter(text, o.Range)
		}
		if isFree(fold.Occurrence{Range: t.At}) {
			continue
		}
		if i := slices.IndexFunc(t.Occurrences[:min(len(t.Occurrences), mostTries)], isFree); i >= 0 {
			t.At = t.Occurrences[i].Range
		} else {
			t.isAbsent = true
		}
	}
}

// ownersOfDigits maps the offset of each digit in a string of a list's item to that item.
func (s *selection) ownersOfDigits(text string) map[int]*list.Item {
	owners := map[int]*list.Item{}
	for _, item := range slices.Concat(s.lists...) {
		for _, v := range item.Values {
			if v.IsNumber || !s.targetOf[v].isFound() {
				continue
			}
			for at := v.At.Start; at < v.At.End; at++ {
				if fold.IsDigit(text[at]) && (owners[at] == nil || v.At.Overlaps(item.Row())) {
					owners[at] = item
				}
			}
		}
	}
	return owners
}

func followsLetter(text string, at fold.Range) bool {
	return fold.IsLetter(fold.LastRune(strings.TrimSuffix(text[:at.Start], "-")))
}
