package report

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"winnow/internal/store/internal/db"
)

const (
	firstAccent, lastAccent = '\u0300', '\u036f'
	anyAccents              = "[\u0300-\u036f]*"
	anySpace                = "[\\s\u00a0\u2009\u202f\u3000]+"
)

// TextPattern is a regular expression, for Postgres and Go alike, that finds a text whatever its case, its
// accents and its spacing. It spells out each letter's variants, since lower() and ILIKE depend on the
// database's locale and unaccent is an extension.
func TextPattern(text string) string {
	text = db.Text(text)
	words := strings.Fields(withoutAccents(text))
	if len(words) == 0 {
		return regexp.QuoteMeta(text)
	}
	for i, word := range words {
		var pattern strings.Builder
		for _, r := range word {
			pattern.WriteString(runePattern(r))
		}
		words[i] = pattern.String()
	}
	return strings.Join(words, anySpace)
}

func runePattern(r rune) string {
	literal := regexp.QuoteMeta(string(r))
	if parts := norm.NFD.String(string(r)); parts != string(r) { // as in Korean and Japanese
		return "(?:" + literal + "|" + parts + ")"
	}
	variants := []rune{r}
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		variants = append(variants, other)
	}
	if len(variants) == 1 {
		return literal + anyAccents
	}
	for _, letter := range slices.Clone(variants) {
		variants = append(variants, accentedForms()[letter]...)
	}
	return "[" + string(variants) + "]" + anyAccents
}

func withoutAccents(text string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if firstAccent <= r && r <= lastAccent {
			return -1
		}
		return r
	}, norm.NFD.String(text)))
}

// accentedForms lists, for each Latin, Greek and Cyrillic letter, the letters that add accents to it.
var accentedForms = sync.OnceValue(func() map[rune][]rune {
	forms := map[rune][]rune{}
	for r := 'À'; r <= '\u1fff'; r++ {
		if plain := []rune(withoutAccents(string(r))); len(plain) == 1 && plain[0] != r {
			forms[plain[0]] = append(forms[plain[0]], r)
		}
	}
	return forms
})
