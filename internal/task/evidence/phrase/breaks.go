package phrase

import (
	"strings"

	"winnow/internal/task/evidence/fold"
)

// wordBreaks knows the words that are broken at the end of a line, or of a cell that wraps.
type wordBreaks struct {
	// hyphens holds their hyphens, and halves the offsets at which a value would be half of one. Both are nil if there are none.
	hyphens, halves offsets
}

func (t *Text) wordBreaks() *wordBreaks {
	if t.breaks != nil {
		return t.breaks
	}
	t.breaks = &wordBreaks{}
	for i := 0; ; {
		found := strings.IndexByte(t.text[i:], '-')
		if found < 0 {
			return t.breaks
		}
		hyphen := i + found
		i = hyphen + 1
		if fold.IsLetter(fold.LastRune(t.text[:hyphen])) {
			t.noteBreak(hyphen)
		}
	}
}

// noteBreak notes a hyphen after a letter, if the word goes on after a blank.
func (t *Text) noteBreak(hyphen int) {
	after := t.text[hyphen+1:]
	rest, isCertain := len(t.text)-len(fold.CutSpace(after)), strings.HasPrefix(after, string(fold.ThinSpace))
	if fold.EndsCell(after) {
		rest, isCertain = t.continuation(hyphen+1), true
	}
	if rest <= hyphen+1 || !fold.IsLetter(fold.FirstRune(t.text[rest:])) {
		return
	}
	if t.breaks.hyphens == nil {
		t.breaks.hyphens, t.breaks.halves = newOffsets(t.text), newOffsets(t.text)
	}
	if t.breaks.hyphens.add(hyphen); !isCertain {
		return
	}
	t.breaks.halves.add(hyphen)
	if !isGrade(fold.LastWord(t.text[:hyphen])) && !conjunctions[fold.FirstWord(t.text[rest:])] {
		t.breaks.halves.add(rest)
	}
}

func (t *Text) hasBreakIn(r fold.Range) bool {
	for i := r.Start; i < r.End; i++ {
		if t.wordBreaks().hyphens.has(i) {
			return true
		}
	}
	return false
}

// conjunctions follow a hyphen that breaks no word, as in "pre- and post-war".
var conjunctions = fold.Set("and or und oder")

// isGrade reports whether a word and a minus may be a rating or a blood group.
func isGrade(word string) bool { return word == "ab" || strings.Count(word, word[:1]) == len(word) }

// continuation returns where the text goes on that ends its cell at i: in the cell below or, in prose, on the next line. Otherwise it is 0.
func (t *Text) continuation(i int) int {
	if below := t.byColumn().below(i); below > 0 {
		return below
	}
	if rest := strings.TrimLeft(t.text[i:], " \f"); strings.HasPrefix(rest, "\n") {
		return len(t.text) - len(strings.TrimLeft(rest, " \f\n"))
	}
	return 0
}
