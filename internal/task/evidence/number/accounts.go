package number

import (
	"strings"

	"winnow/internal/task/evidence/fold"
)

// brackets reads the accountant's (4,310), whose brackets may stand in the cells beside it.
// In prose, brackets as often hold a remark: "a fee ($5.00)", "thirty (30) days".
func (s surroundings) brackets() (_ polarity, before, after string) {
	before, opens := strings.CutSuffix(trimCellEdgeRight(s.before), "(")
	if !opens {
		return unmarked, "", ""
	}
	after, closes := strings.CutPrefix(trimCellEdgeLeft(strings.TrimPrefix(fold.CutSpace(s.after), "%")), ")")
	if strings.Contains(s.number, ")") { // $(4.2) million
		after, closes = s.after, true
	}
	if !closes {
		return unmarked, "", ""
	}
	return s.inBrackets(before, after), before, after
}

// inBrackets judges a number by what stands outside its brackets.
func (s surroundings) inBrackets(before, after string) polarity {
	outside, currencyOutside := cutCurrencyBefore(before)
	last := fold.LastRune(trimSpacesRight(outside))
	opensLine := last == fold.LineBreak || outside == ""
	isSetApart := strings.HasPrefix(trimCellEdgeLeft(s.after), ")") && s.after[0] != ')' // to align the digits
	standsAlone := currencyOutside && !fold.IsDigit(last) || last == ':' || isSetApart && !strings.HasSuffix(s.before, " ") ||
		fold.StartsCell(outside) && (!opensLine || s.hasSeparators())
	hasUnit := s.currencyBefore || s.currencyAfter || strings.HasPrefix(fold.CutSpace(s.after), "%")
	isInSentence := fold.IsLetter(last) && fold.IsLetter(fold.FirstRune(fold.CutSpace(after)))

	if s.isMoney() || s.hasSeparators() || currencyOutside {
		return max(eitherSign, when(standsAlone || s.hasCents() && !hasUnit && !isInSentence, minus))
	}
	isAreaCode := fold.DigitsAt(fold.CutSpace(after), 0) > 0 && last == ':' || strings.IndexByte(after[:min(len(after), len(" 555-"))], '-') > 1
	switch {
	case isAreaCode, s.isYear():
		return unmarked
	case standsAlone: // one digit may mark a footnote
		return max(eitherSign, when(len(s.number) > 1 && fold.EndsCell(after), minus))
	case fold.IsDigit(last), last == ')', len(s.number) > 1 && fold.EndsCell(after): // in a row whose cells are not marked
		return eitherSign
	default:
		return when(len(s.number) > 2 && !opensLine, eitherSign)
	}
}

func (s surroundings) isYear() bool {
	return len(s.number) == len("2024") && (strings.HasPrefix(s.number, "19") || strings.HasPrefix(s.number, "20"))
}

func trimCellEdgeRight(text string) string {
	if text = trimSpacesRight(text); strings.HasSuffix(text, "|") || strings.HasSuffix(text, "\t") {
		return trimSpacesRight(text[:len(text)-1])
	}
	return text
}

func trimCellEdgeLeft(text string) string {
	return strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(text, " \v\t"), "|"), " \v")
}

// ledgerSides give no sign: a debit is negative to a bank's customer, and positive to the holder of a card.
var ledgerSides = fold.Set("dr cr db od debit credit")

var conjunctions = fold.Set("and or to und oder bis")

// trailingMark reads the minus of 742,10- and the side of a ledger.
func (s surroundings) trailingMark() (_ polarity, after string) {
	rest := strings.TrimLeft(trimCellEdgeLeft(s.after), "(")
	if word := fold.FirstWord(rest); ledgerSides[word] {
		return when(s.isMoney() || s.hasSeparators() || word == "dr" || word == "cr", eitherSign), rest[len(word):]
	}
	if after, ok := strings.CutPrefix(s.after, " -"); ok {
		rest, isMoney := cutCurrencyAfter(after)
		// Between bars, the dash cannot be the next cell, standing for nothing.
		isOwn := strings.HasSuffix(trimSpacesRight(s.before), "|") && strings.HasPrefix(fold.CutSpace(rest), "|")
		return when((isMoney || s.isMoney()) && fold.EndsCell(rest), max(eitherSign, when(isOwn, minus))), after
	}
	after, ok := strings.CutPrefix(s.after, "-")
	if !ok {
		return unmarked, ""
	}
	rest, isMoney := cutCurrencyAfter(after)
	next := fold.FirstRune(after)
	switch {
	case isMoney && fold.DigitsAt(fold.CutSpace(rest), 0) == 0:
		return minus, after
	case isMoney && !fold.IsBlank(after[0]), fold.InWord(next), fold.IsUnspaced(next), next == '-', next == fold.Separator,
		next == '.' && fold.DigitsAt(after, 1) > 0, strings.HasSuffix(s.before, "-"): // 3-5, $3-$5, 5-day, -5-
		return unmarked, ""
	case s.hasCents():
		return minus, after
	case fold.InWord(fold.LastRune(s.before)) && !s.currencyBefore: // A5-
		return unmarked, ""
	case !fold.EndsCell(after): // not "10- and 20-year", or "1- Scope"
		word := fold.FirstWord(fold.CutSpace(after))
		return when(word != "" && !conjunctions[word] && !fold.StartsCell(s.before), eitherSign), after
	case s.isMoney() || s.hasSeparators():
		return minus, after
	case next == fold.LineBreak && fold.InWord(fold.FirstRune(strings.TrimLeft(after[1:], " "))), s.isYear():
		return eitherSign, after // a range or a code may go on in the next line, or be open
	default:
		return minus, after
	}
}
