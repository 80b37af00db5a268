package number

import (
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/evidence/fold"
)

// numeral is one interpretation of digits and separators.
type numeral struct{ whole, fraction string }

// readNumeral reads text with mark as its decimal separator. Any other
// separator must group the whole part's digits properly.
func readNumeral(text string, mark byte) (numeral, bool) {
	whole, fraction, _ := strings.Cut(text, string(mark))
	if fold.DigitsAt(fraction, 0) != len(fraction) {
		return numeral{}, false
	}
	head := fold.DigitsAt(whole, 0)
	if head == len(whole) {
		return numeral{whole, fraction}, true
	}
	if head == 0 || head > 3 || whole[0] == '0' {
		return numeral{}, false
	}
	separator := whole[head : head+1]
	groups := whole[head+1:]
	// India groups by two before the last three: 12,34,567.
	if !groupedBy(groups, separator, 3) && (separator != "," || head > 2 || !groupedBy(groups, separator, 2)) {
		return numeral{}, false
	}
	return numeral{strings.ReplaceAll(whole, separator, ""), fraction}, true
}

// groupedBy reports whether text is groups of size digits, then one of three.
func groupedBy(text, separator string, size int) bool {
	for len(text) > 3 {
		if fold.DigitsAt(text, 0) != size || text[size] != separator[0] {
			return false
		}
		text = text[size+1:]
	}
	return fold.DigitsAt(text, 0) == 3
}

// value returns the numeral times ten to the exponent.
func (n numeral) value(exponent int) jsonvalue.Decimal {
	digits := strings.TrimLeft(n.whole+n.fraction, "0")
	if digits == "" {
		return jsonvalue.Decimal{}
	}
	return jsonvalue.Decimal{Digits: strings.TrimRight(digits, "0"), Point: len(digits) - len(n.fraction) + exponent}
}

// String is the plain spelling. Leading zeros stay, because 007 is a code.
func (n numeral) String() string {
	whole := n.whole
	if whole == "" {
		whole = "0"
	}
	if fraction := strings.TrimRight(n.fraction, "0"); fraction != "" {
		return whole + "." + fraction
	}
	return whole
}
