package number

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"winnow/internal/task/evidence/fold"
)

// currencies leaves out the codes that are also common words, such as ALL and TOP.
var currencies = fold.Set(`usd eur gbp jpy cny rmb chf cad aud nzd hkd sgd twd krw inr idr myr thb php vnd pkr bdt lkr
	sek nok dkk isk pln czk huf ron bgn rsd rub uah try ils nis aed sar qar kwd bhd omr jod egp zar ngn kes ghs
	brl mxn ars clp cop uyu euro euros teur kr zł kč ft fr sfr rs rp rm lei tl руб грн`)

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
	if word := fold.LastWord(rest); currencies[word] {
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
	if word := fold.FirstWord(rest); currencies[word] {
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
