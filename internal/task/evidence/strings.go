package evidence

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// phrase is a string that is looked for.
type phrase struct {
	*target
	numbers *numberReader // of the folded value
	digits  int
	// A code such as AB12 is not found in AB12C, though 16 is in 16GB.
	startsAsCode, endsAsCode bool
}

// findStrings finds the targets that are not numbers. Each spelling takes one
// pass over the document, for all the values that are still missing.
func findStrings(document *numberReader, targets []*target) {
	var phrases []phrase
	for _, t := range targets {
		if !t.isNumber {
			phrases = append(phrases, newPhrase(t))
		}
	}
	if len(phrases) == 0 {
		return
	}
	boundaries := newBoundaries(document)
	for s := literal; s <= joinedDigits; s++ {
		var sought []phrase
		var patterns [][]byte
		for _, p := range phrases {
			if p.at == nil && p.numbers.text != "" && p.digits >= s.fewestDigits() {
				var pattern []byte
				s.spell(p.numbers, func(c byte, _ byteRange) bool { pattern = append(pattern, c); return true })
				sought, patterns = append(sought, p), append(patterns, pattern)
			}
		}
		if len(sought) > 0 {
			search(document, s, boundaries, sought, newMatcher(patterns))
		}
	}
}

func newPhrase(t *target) phrase {
	text := strings.TrimSpace(fold(t.value))
	p := phrase{target: t, numbers: newNumberReader(text)}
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

func search(document *numberReader, s spelling, b boundaries, sought []phrase, m *matcher) {
	starts := make([]int, m.longest) // of the latest bytes, as a ring
	fed := 0
	s.spell(document, func(c byte, from byteRange) bool {
		starts[fed%len(starts)] = from.start
		fed++
		if !m.feed(c) || !b.canCut(from.end) {
			return true
		}
		m.matches(func(pattern, length int) bool {
			p, start := sought[pattern], starts[(fed-length)%len(starts)]
			if !b.canCut(start) || p.startsAsCode && inWord(lastRune(b.text[:start])) ||
				p.endsAsCode && inWord(firstRune(b.text[from.end:])) || !b.keepsSign(start) {
				return false
			}
			p.at = &byteRange{start, from.end}
			return true
		})
		return m.pending > 0
	})
}

// boundaries knows where in a folded text a value may begin and end.
type boundaries struct {
	text string
	// inNumber has a bit for each offset that would cut a number in two.
	inNumber []uint64
}

func newBoundaries(r *numberReader) boundaries {
	b := boundaries{text: r.text, inNumber: make([]uint64, len(r.text)/64+1)}
	r.eachNumber(func(match numberMatch) {
		if match.alternative || r.isCommaList(match.byteRange) {
			return
		}
		for i := match.start + 1; i < match.end; i++ {
			b.inNumber[i/64] |= 1 << (i % 64)
		}
	})
	return b
}

// canCut reports whether i cuts no character, word or number in two.
func (b boundaries) canCut(i int) bool {
	if i == insideNumber || b.inNumber[i/64]&(1<<(i%64)) != 0 {
		return false
	}
	if i == 0 || i == len(b.text) {
		return true
	}
	before, after := lastRune(b.text[:i]), firstRune(b.text[i:])
	cutsWord := isLetter(before) && isLetter(after) || unicode.IsDigit(before) && unicode.IsDigit(after)
	return utf8.RuneStart(b.text[i]) && !isMark(after) && !cutsWord
}

// keepsSign reports whether a value that begins at i neither leaves a minus
// behind nor takes a hyphen for one.
func (b boundaries) keepsSign(i int) bool {
	if b.text[i] == '-' && digitsAt(b.text, i+1) > 0 {
		return signBefore(b.text, byteRange{i + 1, i + 2}).negative
	}
	return !isDigit(b.text[i]) || signBefore(b.text, byteRange{i, i + 1}).positive
}
