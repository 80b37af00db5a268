package form

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"winnow/internal/jsonvalue"
)

var (
	plainNumber = regexp.MustCompile(`^([-+]?)(\d*)(?:\.(\d*))?([eE][-+]?\d+)?$`)
	withMarks   = regexp.MustCompile(`^[-+]?[\d.,'’ \x{a0}\x{202f}]*\d[.,]?$`)
	// The two ways to write a number for people. Each has the whole part and the decimals as its groups.
	decimalPoint = regexp.MustCompile(`^([-+]?(?:[1-9]\d{0,2}(?:[,'’ \x{a0}\x{202f}]\d{3})+|\d+))(?:\.(\d+))?$`)
	decimalComma = regexp.MustCompile(`^([-+]?(?:[1-9]\d{0,2}(?:[.'’ \x{a0}\x{202f}]\d{3})+|\d+))(?:,(\d+))?$`)
	notDigit     = regexp.MustCompile(`[^-\d]`)
)

func looksNumeric(text string) bool { return withMarks.MatchString(text) }

// readNumber keeps a number's digits as they are typed. It takes no comma and no separator, since those mean different
// things in different countries, and says instead what to write.
func readNumber(text string) (number json.RawMessage, fault string) {
	text = strings.Replace(text, "−", "-", 1)
	parts := plainNumber.FindStringSubmatch(text)
	if parts == nil || parts[2]+parts[3] == "" {
		return nil, numberAdvice(text)
	}
	spelt := strings.TrimPrefix(parts[1], "+") + cmp.Or(strings.TrimLeft(parts[2], "0"), "0") + decimals(parts[3]) + parts[4]
	if !jsonvalue.IsWithinLimits(spelt) {
		return nil, "Has too many digits."
	}
	return json.RawMessage(spelt), ""
}

func numberAdvice(text string) string {
	var readings []string
	for _, way := range []*regexp.Regexp{decimalPoint, decimalComma} {
		if parts := way.FindStringSubmatch(text); parts != nil {
			readings = append(readings, notDigit.ReplaceAllString(parts[1], "")+decimals(parts[2]))
		}
	}
	switch {
	case len(readings) == 0:
		return "Must be a number like 1234.5, with no unit and no thousands separator."
	case len(readings) == 2 && readings[0] != readings[1]:
		return fmt.Sprintf("The comma could mean %s or %s. Write the one that you mean.", readings[0], readings[1])
	default:
		return fmt.Sprintf("Write %s, with a point before any decimals and no thousands separator.", readings[0])
	}
}

func decimals(digits string) string {
	if digits == "" {
		return ""
	}
	return "." + digits
}
