// Package phrase finds strings in folded text, whatever their spacing, the spelling of their
// numbers and the breaks in their lines, and never as a piece of a word or a number. It is pure.
package phrase

import (
	"slices"
	"strings"

	"winnow/internal/task/evidence/fold"
	"winnow/internal/task/evidence/number"
)

// Phrase is a string that is looked for.
type Phrase struct {
	text   *Text
	digits int
	// A code such as AB12 is not found in AB12C, though 16 is in 16GB.
	startsAsCode, endsAsCode bool
}

// New prepares a value that is not yet folded.
func New(value string) Phrase {
	text := strings.TrimSpace(fold.Text(value))
	p := Phrase{text: NewText(text, number.NewReader(text))}
	for i := range len(text) {
		if fold.IsDigit(text[i]) {
			p.digits++
		}
	}
	first := text[:len(text)-len(strings.TrimLeftFunc(text, fold.InWord))]
	last := text[len(strings.TrimRightFunc(text, fold.InWord)):]
	p.startsAsCode = fold.IsLetter(fold.FirstRune(first)) && strings.ContainsFunc(first, fold.IsDigit[rune])
	p.endsAsCode = strings.ContainsFunc(last, fold.IsLetter) && strings.ContainsFunc(last, fold.IsDigit[rune])
	return p
}

// Seeker is whoever looks for a phrase.
type Seeker interface {
	Phrase() Phrase
	// IsSatisfied reports whether a further pass over the text, in a looser spelling, can be spared.
	IsSatisfied() bool
	// Add takes an occurrence, and reports whether more are wanted.
	Add(fold.Occurrence) bool
}

// Find looks for the seekers' phrases. Each spelling takes one pass over the text, for all who are not yet satisfied.
func Find[S Seeker](t *Text, seekers []S) {
	isSatisfied := func(s S) bool { return s.IsSatisfied() }
	search(t, literal, seekers)
	if seekers = slices.DeleteFunc(slices.Clone(seekers), isSatisfied); len(seekers) == 0 {
		return
	}
	likely := withSkeletonIn(t, seekers)
	for _, s := range byLine {
		likely = slices.DeleteFunc(likely, isSatisfied)
		search(t, s, likely)
	}
	for _, s := range byColumn {
		seekers = slices.DeleteFunc(seekers, isSatisfied)
		search(t, s, seekers)
	}
}

// skeleton keeps the bytes that every spelling keeps: the letters, and the digits other than 0.
func skeleton(text string) []byte {
	kept := make([]byte, 0, len(text))
	for _, c := range []byte(text) {
		if c >= 'a' && c != '|' || '1' <= c && c <= '9' {
			kept = append(kept, c)
		}
	}
	return kept
}

// withSkeletonIn returns the seekers that a spelling by line could satisfy. One quick pass spares several slow ones.
func withSkeletonIn[S Seeker](t *Text, seekers []S) (likely []S) {
	var sought []S
	var patterns [][]byte
	for _, seeker := range seekers {
		if pattern := skeleton(seeker.Phrase().text.text); len(pattern) > 0 {
			sought, patterns = append(sought, seeker), append(patterns, pattern)
		} else {
			likely = append(likely, seeker)
		}
	}
	m := newMatcher(patterns)
	for _, c := range skeleton(t.text) {
		if m.feed(c) {
			m.matches(func(pattern, _ int) bool { likely = append(likely, sought[pattern]); return true })
		}
	}
	return likely
}

func search[S Seeker](t *Text, s spelling, all []S) {
	var seekers []S
	var patterns [][]byte
	for _, seeker := range all {
		if pattern := s.pattern(seeker.Phrase()); len(pattern) > 0 {
			seekers, patterns = append(seekers, seeker), append(patterns, pattern)
		}
	}
	if len(seekers) == 0 || !s.appliesTo(t) {
		return
	}
	m := newMatcher(patterns)
	size := 1
	for size < m.longest {
		size *= 2
	}
	starts := make([]int, size) // of the latest bytes, as a ring
	fed := 0
	s.spell(t, func(c byte, from fold.Range) bool {
		starts[fed&(size-1)] = from.Start
		fed++
		if !m.feed(c) || !t.canCut(from.End) {
			return true
		}
		m.matches(func(pattern, length int) (isDone bool) {
			at := fold.Range{Start: starts[(fed-length)&(size-1)], End: from.End}
			return t.holds(seekers[pattern].Phrase(), at) && (!s.joinsWords || t.hasBreakIn(at)) &&
				!seekers[pattern].Add(fold.OccurrenceAt(t.text, at))
		})
		return m.pending > 0
	})
}
