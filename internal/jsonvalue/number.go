package jsonvalue

import (
	"strconv"
	"strings"
)

// The limits of a schema and of a record. They are well within what Postgres can store as jsonb,
// and the validator panics on far larger numbers.
const (
	MaxNesting      = 200
	MaxNumberLength = 1000 // in characters
	MaxExponent     = 1000 // in both directions
)

// IsWithinLimits reports whether a JSON number keeps to [MaxNumberLength] and [MaxExponent].
func IsWithinLimits(number string) bool {
	exponent, err := 0, error(nil)
	if at := strings.IndexAny(number, "eE"); at >= 0 {
		exponent, err = strconv.Atoi(number[at+1:])
	}
	return err == nil && len(number) <= MaxNumberLength && -MaxExponent <= exponent && exponent <= MaxExponent
}

// Decimal is a number in a form that all its spellings share: 0.Digits × 10^Point.
// Unlike with a big number, a huge exponent costs nothing.
type Decimal struct {
	Negative bool
	// Digits has no zero at either end.
	Digits string
	Point  int
}

// ParseDecimal reads a number as JSON writes it, or with a plus, leading zeros or a bare point.
func ParseDecimal(text string) (Decimal, bool) {
	const longestExponent = 9
	mantissa, exponent := text, "0"
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		mantissa, exponent = text[:i], text[i+1:]
	}
	whole, fraction, _ := strings.Cut(withoutSign(mantissa), ".")
	power, err := strconv.Atoi(exponent)
	digits := whole + fraction
	if err != nil || len(withoutSign(exponent)) > longestExponent || digits == "" || strings.Trim(digits, "0123456789") != "" {
		return Decimal{}, false
	}
	if digits = strings.TrimLeft(digits, "0"); digits == "" {
		return Decimal{}, true
	}
	return Decimal{text[0] == '-', strings.TrimRight(digits, "0"), len(digits) - len(fraction) + power}, true
}

func withoutSign(text string) string {
	if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
		return text[1:]
	}
	return text
}

// SameNumber reports whether two texts are numbers, and exactly equal.
func SameNumber(a, b string) bool {
	x, isNumber := ParseDecimal(a)
	y, isNumberToo := ParseDecimal(b)
	return isNumber && isNumberToo && x == y
}
