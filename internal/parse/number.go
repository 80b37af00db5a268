package parse

import (
	"encoding/json"
	"regexp"
	"strings"

	"golang.org/x/text/width"
)

// Numbers are handled as text throughout, so that none is ever rounded.

func leadingDigits(s string) string {
	end := 0
	for end < len(s) && '0' <= s[end] && s[end] <= '9' {
		end++
	}
	return s[:end]
}

func isJSONNumber(s string) bool {
	// Only a number starts with a digit, after any minus, and ends with one.
	return leadingDigits(strings.TrimPrefix(s, "-")) != "" && leadingDigits(s[len(s)-1:]) != "" && json.Valid([]byte(s))
}

var (
	// quantity splits text such as "-$1,200.50" or "1.6 kg" into sign, prefix, sign, digits and suffix.
	quantity = regexp.MustCompile(`^([+-]?)([^\d.,+-]*?) ?([+-]?)(\.?\d(?:[\d,._]*\d)?\.?(?:[eE][+-]?\d+)?) ?([^\d.,].*)?$`)
	// Separators are removed only where they cannot be a decimal mark: 1,600 and 1.600 stay unread or as written.
	commaGroups = regexp.MustCompile(`^[1-9]\d{0,2}(?:(?:,\d{3}){2,}|(?:,\d{3})+\.\d+)$`)
	pointGroups = regexp.MustCompile(`^[1-9]\d{0,2}(?:\.\d{3})+,\d+$`)
	underscores = regexp.MustCompile(`^[1-9]\d{0,2}(?:_\d{3})+(?:\.\d+)?$`)
	// thousandOrOne is "2.000", which to a German is a whole number too.
	thousandOrOne = regexp.MustCompile(`^[1-9]\d{0,2}\.000$`)
	minusAndSpace = strings.NewReplacer("−", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ")
)

// readQuantity reads a number as people write one. It returns the number in JSON's spelling
// and the unit that stood before or after it, if any.
func readQuantity(written string) (number, unit string, ok bool) {
	parts := quantity.FindStringSubmatch(minusAndSpace.Replace(width.Fold.String(strings.TrimFunc(written, isBlank))))
	if parts == nil || parts[1] != "" && parts[3] != "" || parts[2] != "" && parts[5] != "" {
		return "", "", false
	}
	digits := parts[4]
	switch {
	case thousandOrOne.MatchString(digits):
		return "", "", false
	case commaGroups.MatchString(digits):
		digits = strings.ReplaceAll(digits, ",", "")
	case pointGroups.MatchString(digits):
		digits = strings.Replace(strings.ReplaceAll(digits, ".", ""), ",", ".", 1)
	case underscores.MatchString(digits):
		digits = strings.ReplaceAll(digits, "_", "")
	}
	if digits = strings.TrimLeft(strings.TrimSuffix(digits, "."), "0"); leadingDigits(digits) == "" {
		digits = "0" + digits
	}
	number = strings.TrimPrefix(parts[1]+parts[3], "+") + digits
	return number, parts[2] + parts[5], isJSONNumber(number)
}
