package split

import (
	"fmt"
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
)

// mostSuspects is the most earlier items that a settle call is asked to compare one item with.
const mostSuspects = 4

// A doubt is an item that the text does not show to be either a duplicate or a further one.
type doubt struct {
	item *item
	// suspects are the items of the part before that it may be.
	suspects []*item
}

// doubtAbout returns the doubt about a later item that has no partner, or nil.
func (y boundary) doubtAbout(b *item, suspects []*item) *doubt {
	// Of the items that nothing ties to the header, only the first is likely to be from it.
	b.inHeader = b.inHeader && (b == y.later[0] || b.spelled != nil && !y.mayBePictured(b))
	if suspects == nil && !b.inHeader {
		return nil
	}
	return &doubt{b, suspects}
}

func (d *doubt) hasEqual() bool {
	return slices.ContainsFunc(d.suspects, func(a *item) bool { return areEqual(a, d.item) })
}

// An outcome is what an option does to the entry that is in doubt. It joins it to
// the entry of an earlier item, drops it, or in the zero value leaves it as it is.
type outcome struct {
	earlier, overruled *item
	drops              bool
}

// resolve puts the doubt about an entry to the settle call, and carries out the choice if there is one.
func (m *merger) resolve(e *entry, entries []*entry, path string) {
	dispute, outcomes := e.doubt.dispute(path, m.parts)
	i := m.decide(dispute)
	if i < 0 {
		return
	}
	switch chosen := outcomes[i]; {
	case chosen.drops:
		e.readings = nil
	case chosen.earlier != nil:
		n := entryOf(entries, chosen.earlier)
		if n < 0 || slices.ContainsFunc(entries[n].readings, func(it *item) bool { return it.part == e.doubt.item.part }) {
			m.Undecided = append(m.Undecided, path) // the choices contradict each other
			return
		}
		chosen.overruled.overruled = true
		entries[n].readings, e.readings = append(entries[n].readings, e.readings...), nil
	}
}

// dispute returns the question for a settle call, and the outcome of each of its options.
func (d *doubt) dispute(path string, parts []Part) (dispute Dispute, outcomes []outcome) {
	b := d.item
	question := fmt.Sprintf("Part %d gives the item %s, which may have been listed already.\n", b.part+1, jsonvalue.Encode(b.value))
	dispute = Dispute{Path: path, question: question + quoteBoundary(parts, b.part)}
	offer := func(value any, o outcome, meaning string) {
		option := newOption(path, meaning, b.inner(value))
		if !slices.ContainsFunc(dispute.Options, func(other Option) bool { return other.Label == option.Label }) {
			dispute.Options, outcomes = append(dispute.Options, option), append(outcomes, o)
		}
	}
	for _, a := range d.suspects {
		meaning := fmt.Sprintf("It is the item that part %d gives as %s. List it once, like this.", a.part+1, jsonvalue.Encode(a.value))
		offer(a.value, outcome{earlier: a, overruled: b}, meaning)
		if !same(a.value, b.value) {
			offer(b.value, outcome{earlier: a, overruled: a}, meaning)
		}
	}
	if b.inHeader {
		offer(nil, outcome{drops: true}, "It is from the table's first lines, which an earlier part has read. Leave it out.")
	}
	offer(b.value, outcome{}, "It is a further item. List it as well.")
	return dispute, outcomes
}

// quoteBoundary shows the text on both sides of the start of parts[n].
func quoteBoundary(parts []Part, n int) string {
	var b strings.Builder
	quote := func(what, text string) {
		if strings.TrimSpace(text) != "" {
			fmt.Fprintf(&b, "%s:\n<<<\n%s\n>>>\n", what, strings.TrimSpace(text))
		}
	}
	later := parts[n]
	quote("The table's first lines, which were repeated for it", later.Header)
	if n > 0 {
		own := parts[n-1].Text[:len(parts[n-1].Text)-later.Shared]
		quote(fmt.Sprint("The end of the text that is only in part ", n), own[runeStart(own, max(0, len(own)-shortestPassage)):])
	}
	quote("The text that both parts have", later.Text[:later.Shared])
	own := later.Text[later.Shared:]
	quote(fmt.Sprint("The start of the text that is only in part ", n+1), own[:runeStart(own, min(len(own), shortestPassage))])
	return b.String()
}
