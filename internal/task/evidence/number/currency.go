package number

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"

	"winnow/internal/task/evidence/fold"
)

var (
	currencyWords = fold.Set("euro euros teur rmb nis kr zł kč ft fr sfr rs rp rm lei tl руб грн")
	// notCurrencies are codes that are more often words or units.
	notCurrencies = fold.Set("all top cup pen mad bob gel mop sos sit sur dem bad ban bel ara che mgf ltl pte std xxx")
)

func isCurrencyWord(word string) bool {
	if len(word) == len("usd") && !notCurrencies[word] {
		if _, err := currency.ParseISO(word); err == nil {
			return true
		}
	}
	return currencyWords[word]
}

// widestPadding bounds the spaces between a currency and its amount, which accountants set at the two edges of a cell.
const widestPadding = 40

func isCurrencySign(r rune) bool {
	return r == '$' || r >= utf8.RuneSelf && (unicode.Is(unicode.Sc, r) || r == '円' || r == '元')
}

// cutCurrencyBefore removes the currency sign or code that text may end with, and the spaces after it.
func cutCurrencyBefore(text string) (rest string, found bool) {
	rest = trimSpacesRight(text)
	if r, size := utf8.DecodeLastRuneInString(rest); isCurrencySign(r) {
		const longestCountry = 2 // US$, R$
		rest = rest[:len(rest)-size]
		if country := fold.LastWord(rest); r == '$' && len(country) <= longestCountry {
			rest = rest[:len(rest)-len(country)]
		}
		return rest, true
	}
	rest = strings.TrimSuffix(rest, ".")
	if word := fold.LastWord(rest); isCurrencyWord(word) {
		return rest[:len(rest)-len(word)], true
	}
	return text, false
}

// cutCurrencyAfter removes the currency sign or code that text may begin with, and a space before it.
func cutCurrencyAfter(text string) (rest string, found bool) {
	rest = fold.CutSpace(text)
	if r, size := utf8.DecodeRuneInString(rest); isCurrencySign(r) {
		return rest[size:], true
	}
	if word := fold.FirstWord(rest); isCurrencyWord(word) {
		return rest[len(word):], true
	}
	return text, false
}

func trimSpacesRight(text string) string {
	for range widestPadding {
		if !strings.HasSuffix(text, " ") && !strings.HasSuffix(text, "\v") {
			break
		}
		text = text[:len(text)-1]
	}
	return text
}
