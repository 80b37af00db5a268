package split

import (
	"fmt"
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/lists"
)

// longestRun is the most items that a settle call is offered as those of one overlap.
const longestRun = 64

// A run is the items on both sides of a boundary that the text does not place, as in a translation.
// If both lists follow the text, the overlap's items are the last of tail and the first of head.
type run struct {
	tail, head []*item
	// longest is how many items the overlap has room for.
	longest int
	// isWide says that some item could be any of too many others to ask about it alone.
	isWide bool
}

func (y boundary) run() (r run) {
	isSuspect := map[*item]bool{}
	for _, b := range y.unpaired(y.later, func(*item) bool { return true }) {
		suspects := y.suspects(b)
		if suspects != nil {
			r.head, r.isWide = append(r.head, b), r.isWide || len(suspects) > mostSuspects
		}
		for _, a := range suspects {
			isSuspect[a] = true
		}
	}
	if r.head != nil {
		later := y.parts[r.head[0].part]
		r.tail = y.unpaired(y.earlier, func(a *item) bool { return isSuspect[a] })
		r.longest = min(len(r.tail), len(r.head), len(words(later.Text[:later.Shared])))
	}
	return r
}

// last returns the last n items of the tail.
func (r run) last(n int) []*item { return r.tail[len(r.tail)-n:] }

func areEqual(a, b *item) bool { return same(a.value, b.value) }

// evidentLength returns n if the earlier list ends with the n items that the later begins with, and that is no chance:
// no other n fits, and half of the items are nowhere else. Otherwise it returns 0.
func (y boundary) evidentLength(r run) (length int) {
	for n := 1; n <= r.longest; n++ {
		if slices.EqualFunc(r.last(n), r.head[:n], areEqual) {
			if length > 0 {
				return 0
			}
			length = n
		}
	}
	if !slices.Equal(r.last(length), y.earlier[len(y.earlier)-length:]) || !slices.Equal(r.head[:length], y.later[:length]) {
		return 0
	}
	both := slices.Concat(r.tail, r.head)
	isUnique := func(it *item) bool {
		return lists.Count(both, func(other *item) bool { return areEqual(it, other) }) == 2
	}
	mayBeRepeat := func(it *item) bool { return !it.weak || y.mayBePictured(it) }
	if 2*lists.Count(r.head[:length], isUnique) < length || slices.ContainsFunc(slices.Concat(r.last(length), r.head[:length]), mayBeRepeat) {
		return 0
	}
	return length
}

// settleRun finds the duplicates in a boundary's run, by their order or by a settle call's choice.
// ok is false if that is left to a question about each item.
func (m *merger) settleRun(y boundary, path string) (duplicates run, ok bool) {
	r := y.run()
	if n := y.evidentLength(r); n > 0 || !r.isWide {
		return run{tail: r.last(n), head: r.head[:n]}, n > 0
	}
	dispute, choices := r.dispute(path, m.parts)
	switch i := m.decide(dispute); {
	case i == len(choices):
		m.Undecided = append(m.Undecided, path)
	case i >= 0:
		duplicates = choices[i]
	}
	return duplicates, true
}

// dispute returns the question for a settle call, and the items that each option pairs. The last option has no answer.
func (r run) dispute(path string, parts []Part) (dispute Dispute, choices []run) {
	n, longest := r.head[0].part, min(r.longest, longestRun)
	dispute = Dispute{Path: path, question: fmt.Sprintf("Which items have parts %d and %d both listed?\nThe list of part %[1]d ends:\n%[3]sThe list of part %[2]d begins:\n%[4]s%[5]s",
		n, n+1, listing(r.last(min(len(r.tail), longest+1))), listing(r.head[:min(len(r.head), longest+1)]), quoteBoundary(parts, n))}
	offer := func(items int, meaning string) {
		dispute.Options = append(dispute.Options, newOption(path, fmt.Sprintf("Parts %d and %d: %s.", n, n+1, meaning), partValue{value: items}))
	}
	for length := range longest + 1 {
		offer(length, fmt.Sprintf("the last %d of the one are the first %[1]d of the other", length))
		choices = append(choices, run{tail: r.last(length), head: r.head[:length]})
	}
	if equal := r.equalItems(); equal.head != nil {
		offer(len(equal.head), "those that are spelled alike, in any order")
		choices = append(choices, equal)
	}
	offer(-1, "no other option is right")
	return dispute, choices
}

// equalItems pairs the items that both sides have.
func (r run) equalItems() (equal run) {
	rest := slices.Clone(r.tail)
	slices.Reverse(rest)
	for _, b := range r.head {
		if i := slices.IndexFunc(rest, func(a *item) bool { return areEqual(a, b) }); i >= 0 {
			equal.tail, equal.head = append(equal.tail, rest[i]), append(equal.head, b)
			rest = slices.Delete(rest, i, i+1)
		}
	}
	return equal
}

func listing(items []*item) string {
	var b strings.Builder
	for _, it := range items {
		fmt.Fprintf(&b, "%s\n", jsonvalue.Encode(it.value))
	}
	return b.String()
}
