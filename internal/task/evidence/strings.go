package evidence

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// phrase is a string that is looked for.
type phrase struct {
	*claim
	numbers *numberReader // of the folded value
	digits  int
	// A code such as AB12 is not found in AB12C, though 16 is in 16GB.
	startsAsCode, endsAsCode bool
}

// findStrings places the claims that are not numbers. Each spelling takes one
// pass over the document, for all the values that are still missing.
func findStrings(document *numberReader, claims []*claim) {
	var phrases []phrase
	for _, c := range claims {
		if !c.isNumber {
			phrases = append(phrases, newPhrase(c))
		}
	}
	if len(phrases) == 0 {
		return
	}
	edges := newEdges(document)
	for s := literal; s <= joinedDigits; s++ {
		var sought []phrase
		var patterns [][]byte
		for _, p := range phrases {
			if p.at == nil && p.numbers.text != "" && p.digits >= s.fewestDigits() {
				var pattern []byte
				s.spell(p.numbers, func(c byte, _ place) bool { pattern = append(pattern, c); return true })
				sought, patterns = append(sought, p), append(patterns, pattern)
			}
		}
		if len(sought) > 0 {
			search(document, s, edges, sought, newMatcher(patterns))
		}
	}
}

func newPhrase(c *claim) phrase {
	text := strings.TrimSpace(fold(c.value))
	p := phrase{claim: c, numbers: newNumberReader(text)}
	for i := range len(text) {
		if isDigit(text[i]) {
			p.digits++
		}
	}
	first := text[:len(text)-len(strings.TrimLeftFunc(text, inWord))]
	last := text[len(strings.TrimRightFunc(text, inWord)):]
	p.startsAsCode = isLetter(firstRune(first)) && strings.ContainsFunc(first, unicode.IsDigit)
	p.endsAsCode = strings.ContainsFunc(last, isLetter) && strings.ContainsFunc(last, unicode.IsDigit)
	return p
}

func inWord(r rune) bool { return isLetter(r) || unicode.IsDigit(r) }

func search(document *numberReader, s spelling, e edges, sought []phrase, m *matcher) {
	starts := make([]int, m.longest) // of the latest bytes, as a ring
	fed := 0
	s.spell(document, func(c byte, from place) bool {
		starts[fed%len(starts)] = from.start
		fed++
		if !m.feed(c) || !e.canCut(from.end) {
			return true
		}
		m.matches(func(pattern, length int) bool {
			p, start := sought[pattern], starts[(fed-length)%len(starts)]
			if !e.canCut(start) || p.startsAsCode && inWord(lastRune(e.text[:start])) ||
				p.endsAsCode && inWord(firstRune(e.text[from.end:])) || !e.keepsSign(start) {
				return false
			}
			p.at = &place{start, from.end}
			return true
		})
		return m.pending > 0
	})
}

// edges knows where in a folded text a value may begin and end.
type edges struct {
	text string
	// inNumber has a bit for each offset that would cut a number in two.
	inNumber []uint64
}

func newEdges(r *numberReader) edges {
	e := edges{text: r.text, inNumber: make([]uint64, len(r.text)/64+1)}
	r.figures(func(f figure) {
		if f.alternative || r.amongFields(f.place) {
			return
		}
		for i := f.start + 1; i < f.end; i++ {
			e.inNumber[i/64] |= 1 << (i % 64)
		}
	})
	return e
}

// canCut reports whether i cuts no character, word or number in two.
func (e edges) canCut(i int) bool {
	if i == inside || e.inNumber[i/64]&(1<<(i%64)) != 0 {
		return false
	}
	if i == 0 || i == len(e.text) {
		return true
	}
	before, after := lastRune(e.text[:i]), firstRune(e.text[i:])
	cutsWord := isLetter(before) && isLetter(after) || unicode.IsDigit(before) && unicode.IsDigit(after)
	return utf8.RuneStart(e.text[i]) && !isMark(after) && !cutsWord
}

// keepsSign reports whether a value that begins at i neither leaves a minus
// behind nor takes a hyphen for one.
func (e edges) keepsSign(i int) bool {
	if e.text[i] == '-' && digitsAt(e.text, i+1) > 0 {
		return signBefore(e.text, place{i + 1, i + 2}).negative
	}
	return !isDigit(e.text[i]) || signBefore(e.text, place{i, i + 1}).positive
}
