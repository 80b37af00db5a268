package number

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"winnow/internal/task/evidence/fold"
)

// Sign says which signs a number can be read with.
type Sign struct {
	Positive, Negative bool
	// Range is the number together with the marks that make it negative.
	fold.Range
}

// polarity is what one mark says of a number.
type polarity uint8

const (
	unmarked polarity = iota
	eitherSign
	minus
)

// surroundings is the text around a number, beyond its currency.
type surroundings struct {
	before, number, after         string
	currencyBefore, currencyAfter bool
}

// SignOf reads the sign of the number at p.
func (r *Reader) SignOf(p fold.Range) Sign {
	s := surroundings{number: r.text[p.Start:p.End]}
	s.before, s.currencyBefore = cutCurrencyBefore(r.text[:p.Start])
	s.after, s.currencyAfter = cutCurrencyAfter(r.text[p.End:])

	sign := Sign{Positive: true, Range: p}
	mark := func(said polarity, before, after string) {
		if said != unmarked && sign.Positive {
			sign.Positive, sign.Negative = said == eitherSign, true
			sign.Range = fold.Range{Start: len(before), End: len(r.text) - len(after)}
		}
	}
	said, before := s.leadingDash()
	mark(said, before, r.text[p.End:])
	said, before = r.leadingSymbol(s.before)
	mark(said, before, r.text[p.End:])
	mark(s.brackets())
	said, after := s.trailingMark()
	mark(said, r.text[:p.Start], after)
	return sign
}

func (s surroundings) hasSeparators() bool { return strings.ContainsAny(s.number, ".,'") }

func (s surroundings) hasCents() bool {
	n := len(s.number)
	return n > 3 && (s.number[n-3] == '.' || s.number[n-3] == ',')
}

func (s surroundings) isMoney() bool { return s.currencyBefore || s.currencyAfter || s.hasCents() }

// leadingDash tells a minus from the hyphen of "3-5", "X-5" or "3%-5%", and from a rule.
func (s surroundings) leadingDash() (_ polarity, before string) {
	if before, ok := strings.CutSuffix(strings.TrimSuffix(s.before, "\v"), "-"); ok {
		return s.attachedDash(before), before
	}
	if before, ok := strings.CutSuffix(s.before, "- "); ok && s.attachedDash(before) == minus {
		return s.spacedDash(before), before
	}
	return unmarked, ""
}

func (s surroundings) attachedDash(before string) polarity {
	last, size := utf8.DecodeLastRuneInString(before)
	afterDigit := fold.IsDigit(fold.LastRune(before[:len(before)-size]))
	switch {
	case last == '-':
		return when(afterDigit, minus) // -3--5, not a long dash
	case last == '+', strings.HasSuffix(before, "+/"):
		return eitherSign
	case fold.IsDigit(last), strings.ContainsRune("%)]", last), endsInQuantity(before):
		return unmarked
	case fold.IsLetter(last):
		if rest, isCurrency := cutCurrencyBefore(before); isCurrency && !fold.IsDigit(fold.LastRune(trimSpacesRight(rest))) {
			return max(eitherSign, when(s.hasSeparators(), minus)) // EUR-5 may be a code
		}
		return unmarked
	case last == '.' || last == ',' || last == '/':
		// 100,- has no cents, but a row of a CSV file may go on with a negative number.
		return when(!afterDigit || last == ',' && len(s.before) == len(before)+1 && !s.currencyBefore, minus)
	default:
		return minus
	}
}

// spacedDash tells a minus from a bullet, a range and a dash between words.
func (s surroundings) spacedDash(before string) polarity {
	rest, _ := cutCurrencyBefore(before)
	switch last := fold.LastRune(trimSpacesRight(before)); {
	case !s.isMoney() && !s.hasSeparators() && !fold.EndsCell(s.after):
		return unmarked
	case strings.HasSuffix(before, ":"): // "Total:- 500" is how India writes a colon
		return unmarked
	case last == fold.LineBreak, strings.TrimLeft(before, " ") == "":
		return when(s.isMoney() && fold.EndsCell(s.after), eitherSign)
	case last == ':', last == '=', last == '(', fold.StartsCell(before):
		return max(eitherSign, when(s.currencyBefore || s.currencyAfter || s.hasCents() && fold.EndsCell(s.after), minus))
	case last == '%', fold.IsDigit(fold.LastRune(trimSpacesRight(rest))):
		return unmarked
	default:
		return when(s.isMoney(), eitherSign)
	}
}

// endsInQuantity reports whether text ends in a digit and a short unit, as "3元"
// and "3°" do, so that a dash after it is that of a range.
func endsInQuantity(text string) bool {
	const longestUnit = 2
	for range longestUnit {
		r, size := utf8.DecodeLastRuneInString(text)
		if !fold.IsUnspaced(r) && !isCurrencySign(r) && !strings.ContainsRune(`°"'`, r) {
			return false
		}
		if text = text[:len(text)-size]; fold.IsDigit(fold.LastRune(text)) {
			return true
		}
	}
	return false
}

var negativeWords = []string{"minus", "negative", "负", "負", "マイナス"}

// leadingSymbol reads a triangle, which is a minus in Japanese accounts and an arrow elsewhere, or a word.
func (r *Reader) leadingSymbol(text string) (_ polarity, before string) {
	text = strings.TrimSuffix(text, " ")
	last, size := utf8.DecodeLastRuneInString(text)
	switch before = text[:len(text)-size]; last {
	case '△', '▲':
		if r.isJapanese == nil {
			r.isJapanese = new(strings.ContainsFunc(r.text, func(c rune) bool { return unicode.In(c, unicode.Han, unicode.Hiragana, unicode.Katakana) }))
		}
		return max(eitherSign, when(*r.isJapanese, minus)), before
	case '▽', '▼', '±':
		return eitherSign, before
	}
	for _, word := range negativeWords {
		if before, ok := strings.CutSuffix(text, word); ok && !fold.IsLetter(fold.LastRune(before)) {
			return max(eitherSign, when(fold.StartsCell(before) || strings.HasSuffix(before, ": "), minus)), before
		}
	}
	return unmarked, ""
}

func when(condition bool, p polarity) polarity {
	if condition {
		return p
	}
	return unmarked
}
