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
	inNumber              offsets
	columns, pagedColumns *columns
	breaks                *wordBreaks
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
