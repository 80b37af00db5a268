package jsonvalue

import (
	"cmp"
	"regexp"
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

var numeral = regexp.MustCompile(`^([-+]?)(\d*)(?:\.(\d*))?(?:[eE]([-+]?\d{1,9}))?$`)

// ParseDecimal reads a number as JSON writes it, or with a plus, leading zeros or a bare point.
func ParseDecimal(text string) (Decimal, bool) {
	parts := numeral.FindStringSubmatch(text)
	if parts == nil || parts[2]+parts[3] == "" {
		return Decimal{}, false
	}
	digits := strings.TrimLeft(parts[2]+parts[3], "0")
	if digits == "" {
		return Decimal{}, true
	}
	exponent, _ := strconv.Atoi(cmp.Or(parts[4], "0")) // nine digits fit
	return Decimal{parts[1] == "-", strings.TrimRight(digits, "0"), len(digits) - len(parts[3]) + exponent}, true
}

// SameNumber reports whether two texts are numbers, and exactly equal.
func SameNumber(a, b string) bool {
	x, isNumber := ParseDecimal(a)
	y, isNumberToo := ParseDecimal(b)
	return isNumber && isNumberToo && x == y
}
