package phrase

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"winnow/internal/task/evidence/fold"
	"winnow/internal/task/evidence/number"
)

// Text is folded text, and what is known of where a value may begin and end in it.
type Text struct {
	text    string
	numbers *number.Reader
	// The rest is worked out when it is first needed.
	inNumber offsets
	columns  *columns
	breaks   *wordBreaks
}

// NewText expects folded text, and its reader.
func NewText(text string, numbers *number.Reader) *Text { return &Text{text: text, numbers: numbers} }

// offsets is a set of offsets in a text.
type offsets []uint64

func newOffsets(text string) offsets { return make(offsets, len(text)/64+1) }
func (o offsets) add(i int)          { o[i/64] |= 1 << (i % 64) }
func (o offsets) has(i int) bool     { return o != nil && o[i/64]&(1<<(i%64)) != 0 }

// holds reports whether the match at r, which ends where a value may, is an occurrence of p.
func (t *Text) holds(p Phrase, r fold.Range) bool {
	return t.canCut(r.Start) && r.Start < r.End &&
		(!p.startsAsCode || !fold.InWord(fold.LastRune(t.text[:r.Start]))) &&
		(!p.endsAsCode || !fold.InWord(fold.FirstRune(t.text[r.End:]))) &&
		(p.digits == 0 || t.keepsSign(r))
}

// canCut reports whether i cuts no character, word or number in two.
func (t *Text) canCut(i int) bool {
	if i == insideNumber {
		return false
	}
	if i == 0 || i == len(t.text) {
		return true
	}
	before, after := fold.LastRune(t.text[:i]), fold.FirstRune(t.text[i:])
	cutsWord := fold.IsLetter(before) && fold.IsLetter(after) || fold.IsDigit(before) && fold.IsDigit(after)
	return utf8.RuneStart(t.text[i]) && !fold.IsMark(after) && !cutsWord && !t.cutsNumber(i) && !t.wordBreaks().halves.has(i)
}

func (t *Text) cutsNumber(i int) bool {
	const longestJoint = len("万 ")
	isDigit := fold.IsDigit[rune]
	if !strings.ContainsFunc(t.text[max(0, i-longestJoint-1):min(len(t.text), i+2)], isDigit) {
		return false
	}
	if t.inNumber == nil {
		t.inNumber = newOffsets(t.text)
		t.numbers.EachIndivisible(func(r fold.Range) {
			for i := r.Start + 1; i < r.End; i++ {
				t.inNumber.add(i)
			}
		})
	}
	return t.inNumber.has(i)
}

// keepsSign reports whether a value at r neither leaves a minus behind nor takes a hyphen for one.
func (t *Text) keepsSign(r fold.Range) bool {
	text := t.text[r.Start:r.End]
	digits := strings.TrimLeftFunc(strings.TrimPrefix(text, "-"), func(c rune) bool { return unicode.Is(unicode.Sc, c) })
	if fold.DigitsAt(digits, 0) == 0 {
		return true
	}
	rest := strings.TrimLeft(digits, "0123456789.,'\v")
	at := fold.Range{Start: r.End - len(digits), End: r.End - len(rest)}
	sign := t.numbers.SignOf(at)
	if text[0] == '-' {
		return sign.Negative
	}
	return sign.Positive || r.Start <= sign.Start && sign.End <= r.End
}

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
		if !fold.EndsCell(t.text[i:]) || utf8.RuneCountInString(fold.LastWord(t.text[:hyphen])) < 2 {
			continue
		}
		if rest := t.continuation(i); rest > 0 && fold.IsLetter(fold.FirstRune(t.text[rest:])) {
			if t.breaks.hyphens == nil {
				t.breaks.hyphens, t.breaks.halves = newOffsets(t.text), newOffsets(t.text)
			}
			t.breaks.hyphens.add(hyphen)
			t.breaks.halves.add(hyphen)
			if word := fold.FirstWord(t.text[rest:]); !isGrade(fold.LastWord(t.text[:hyphen])) && !conjunctions[word] {
				t.breaks.halves.add(rest)
			}
		}
	}
}

// conjunctions follow a hyphen that breaks no word, as in "pre- and post-war".
var conjunctions = fold.Set("and or und oder")

// isGrade reports whether a word and a minus may be a rating or a blood group.
func isGrade(word string) bool { return word == "ab" || strings.Count(word, word[:1]) == len(word) }

// continuation returns where the text goes on that ends its cell at i, or 0.
func (t *Text) continuation(i int) int {
	const longestEnd = 8
	if rest := strings.TrimLeft(t.text[i:min(len(t.text), i+longestEnd)], " "); strings.HasPrefix(rest, "\n") {
		next := strings.TrimLeft(t.text[i:], " \n")
		if !strings.HasPrefix(t.text[len(t.text)-len(next)-1:], " ") && t.isPlainLineEnd(i) {
			return len(t.text) - len(next)
		}
	}
	return t.byColumn().below(i)
}

// isPlainLineEnd reports whether the line that ends at i is prose, in which two spaces can only follow a sentence.
func (t *Text) isPlainLineEnd(i int) bool {
	line := t.text[strings.LastIndexByte(t.text[:i], fold.LineBreak)+1 : i]
	line = strings.TrimLeft(line, " ")
	return !strings.ContainsAny(line, "|\t") && strings.Count(line, "  ") == strings.Count(line, ".  ")
}
