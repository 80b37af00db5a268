package evidence

import (
	"strconv"
	"strings"
)

// number is an exact value in the one form that all its spellings share:
// digits, with no zero at either end, times ten to the exponent.
type number struct {
	negative bool
	digits   string
	exponent int
}

func newNumber(whole, fraction string, exponent int) number {
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return number{}
	}
	significant := strings.TrimRight(digits, "0")
	return number{digits: significant, exponent: exponent - len(fraction) + len(digits) - len(significant)}
}

func (n number) negated() number {
	n.negative = !n.negative && n.digits != ""
	return n
}

// parseJSONNumber fails only on an exponent too large to be in any document.
func parseJSONNumber(literal string) (number, bool) {
	literal, negative := strings.CutPrefix(strings.ToLower(literal), "-")
	mantissa, power, hasPower := strings.Cut(literal, "e")
	exponent, err := strconv.ParseInt(power, 10, 32)
	whole, fraction, _ := strings.Cut(mantissa, ".")
	n := newNumber(whole, fraction, int(exponent))
	if negative {
		n = n.negated()
	}
	return n, !hasPower || err == nil
}

// numeral is one reading of digits and separators.
type numeral struct{ whole, fraction string }

// readNumeral reads text with mark as its decimal separator. Any other
// separator must group the whole part's digits properly.
func readNumeral(text string, mark byte) (numeral, bool) {
	whole, fraction, _ := strings.Cut(text, string(mark))
	if digitsAt(fraction, 0) != len(fraction) {
		return numeral{}, false
	}
	head := digitsAt(whole, 0)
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
		if digitsAt(text, 0) != size || text[size] != separator[0] {
			return false
		}
		text = text[size+1:]
	}
	return digitsAt(text, 0) == 3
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

// digitsAt counts the digits from text[i] on.
func digitsAt(text string, i int) int {
	n := 0
	for i+n < len(text) && isDigit(text[i+n]) {
		n++
	}
	return n
}
