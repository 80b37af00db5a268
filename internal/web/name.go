package web

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const longestName = 100

// cleanName keeps what can be seen of a name, with single spaces. It is empty unless that has a letter or a digit.
func cleanName(typed string) string {
	visible := strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.Is(unicode.Join_Control, r): // some scripts are spelt with these
			return r
		case !unicode.IsGraphic(r), unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r), r == unicode.ReplacementChar:
			return -1
		default:
			return r
		}
	}, typed)
	letters := []rune(norm.NFC.String(strings.Join(strings.Fields(visible), " ")))
	name := strings.TrimSpace(string(letters[:min(len(letters), longestName)]))
	if !strings.ContainsFunc(name, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return ""
	}
	return name
}

// sameName reports whether two clean names differ in no more than case.
func sameName(a, b string) bool { return cases.Fold().String(a) == cases.Fold().String(b) }
