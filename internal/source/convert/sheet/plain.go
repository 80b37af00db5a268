package sheet

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"
)

// plainRow returns a row's cells as in [Row.Plain], from those that the library has formatted.
//
// Changing what it returns makes every row with no id a new job, to be paid for again.
func (w *Workbook) plainRow(formatted []string, stored []storedCell) []string {
	for _, c := range stored {
		if c.column >= len(formatted) {
			continue
		}
		switch shown := &formatted[c.column]; {
		case c.kind == "s", c.kind == "inlineStr":
			if w.styleOf(c).format.AddsToText() {
				*shown = strings.TrimSpace(*shown)
			}
		case *shown != c.value:
			*shown = unrounded(*shown, c.value)
		}
	}
	return formatted
}

// Both bound the exponent, since arithmetic on a huge one would never end.
var (
	shownNumber  = regexp.MustCompile(`^\D*?(\d[\d,]*(?:\.\d+)?(?:E[+-]\d{1,3})?)(%?)\D*$`)
	storedNumber = regexp.MustCompile(`^-?\d{1,40}(\.\d{1,40})?([Ee][+-]?\d{1,3})?$`)
)

// unrounded returns shown, with the stored number in place of one that is a rounding of it.
func unrounded(shown, stored string) string {
	at := shownNumber.FindStringSubmatchIndex(shown)
	if at == nil || !storedNumber.MatchString(stored) {
		return strings.TrimSpace(shown) // formats pad numbers to line them up
	}
	if strings.ContainsAny(stored, ".Ee") {
		// Beyond 15 digits a fraction has only the noise of binary arithmetic.
		binary, _ := strconv.ParseFloat(stored, 64)
		stored = strconv.FormatFloat(binary, 'g', 15, 64)
	}
	exact, err := decimal.NewFromString(strings.TrimPrefix(stored, "-"))
	rounded, shownErr := decimal.NewFromString(strings.ReplaceAll(shown[at[2]:at[3]], ",", ""))
	if isPercentage := at[5] > at[4]; isPercentage {
		exact = exact.Shift(2)
	}
	// The library itself rounds long numbers to 15 digits.
	tolerance := decimal.Max(decimal.New(1, rounded.Exponent()), exact.Shift(-14))
	if off := exact.Sub(rounded).Abs(); err == nil && shownErr == nil && !off.IsZero() && off.LessThan(tolerance) {
		shown = shown[:at[2]] + exact.String() + shown[at[3]:]
	}
	return strings.TrimSpace(shown)
}
