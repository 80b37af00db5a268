package number

import (
	"strings"

	"winnow/internal/task/evidence/fold"
)

// scaleWords are powers of ten wherever they follow a number.
var scaleWords = fold.Vocabulary(map[int]string{
	2: "hundred",
	3: "thousand thousands tausend tsd mille mila duizend tys тыс тысяч тысячи тысяча ألف אלף",
	5: "lakh lakhs lac lacs लाख",
	6: `million millions mn mln mio millionen millón millones milione milioni milhão milhões miljoen miljoner millioner
		miliony milyon juta triệu млн миллион миллиона миллионов مليون מיליון`,
	7: "crore crores करोड़",
	9: `billion billions bn bln mrd mld milliard milliards milliarde milliarden miliardo miliardi bilhão bilhões miljard
		miljarder milliarder milyar miliar млрд миллиард миллиарда миллиардов مليار מיליארד`,
	12: "trillion trillions tn trn billionen трлн",
})

// homonyms are scale words that are also names of other things. They are certain only in an amount of money or after a fraction.
var homonyms = fold.Set("mn tn mille mila lac lacs")

// scaleLetters may be units too, as in 5 m and 4K. They are scales for certain only in an amount of money.
var scaleLetters = fold.Vocabulary(map[int]string{3: "k", 6: "m mm", 9: "b", 12: "t"})

// optionalScales leave a number right as it is printed too: a share, or the unit of a table.
var optionalScales = fold.Vocabulary(map[int]string{
	-4: "bp bps", -2: "percent pct prozent procent cent cents", 3: "teur keur kusd mil", 6: "meur musd", 7: "cr",
})

var shares = []struct {
	sign     string
	exponent int
}{{"%", -2}, {"per cent", -2}, {"‰", -3}}

type scale struct {
	exponent, size int
	// isCertain says that the numeral alone would be a wrong value.
	isCertain bool
}

func (r *Reader) scaleAfter(m match) scale {
	after := r.text[m.End:]
	rest := fold.CutSpace(after)
	if strings.HasPrefix(after, ") ") && strings.HasSuffix(r.text[:m.Start], "(") && scaleWords[fold.FirstWord(after[2:])] > 0 {
		rest = after[2:]
	}
	for _, share := range shares {
		if strings.HasPrefix(rest, share.sign) {
			return scale{share.exponent, len(after) - len(rest) + len(share.sign), false}
		}
	}
	if strings.HasPrefix(rest, "\n") || strings.HasPrefix(after, "-") {
		rest = rest[1:] // a line may end between the two, and "a $4-million deal" has a hyphen
	}
	word := fold.FirstWord(rest)
	if word == "" || fold.DigitsAt(rest, len(word)) > 0 {
		return scale{}
	}
	size := len(after) - len(rest) + len(word)
	if exponent, ok := scaleWords[word]; ok {
		isDoubtful := homonyms[word] || strings.Contains(after[:size], "\n")
		return withSecondScale(scale{exponent, size, !isDoubtful || m.fraction != "" || r.isMoney(m, size)}, after)
	}
	if strings.ContainsAny(after[:size], "\n-") {
		return scale{}
	}
	if exponent, ok := optionalScales[word]; ok {
		return withSecondScale(scale{exponent, size, false}, after)
	}
	exponent, ok := scaleLetters[word]
	if !ok {
		return scale{}
	}
	switch isAttached := size == len(word); {
	case r.isMoney(m, size):
		_, isBeforeCurrency := cutCurrencyAfter(after[size:])
		return scale{exponent, size, isAttached || isBeforeCurrency} // a receipt marks the tax with a letter: $4.20 T
	case word == "k", isAttached && (word == "m" || word == "b"):
		return scale{exponent, size, false}
	default:
		return scale{}
	}
}

// isMoney reports whether a currency stands before a numeral, or after it and the size bytes that belong to it.
func (r *Reader) isMoney(m match, size int) bool {
	_, isBefore := cutCurrencyBefore(r.text[:m.Start])
	_, isAfter := cutCurrencyAfter(r.text[m.End+size:])
	return isBefore || isAfter
}

// withSecondScale reads on in "2 hundred thousand", "3 mil millones" and "1 lakh crore".
func withSecondScale(s scale, after string) scale {
	word := fold.FirstWord(strings.TrimPrefix(after[s.size:], " "))
	if exponent := scaleWords[word]; s.exponent > 0 && exponent > s.exponent {
		return scale{s.exponent + exponent, s.size + 1 + len(word), true}
	}
	return s
}

// scaleOfRange returns the scale that the first number of "3-5 million" or "3 to 5 million" shares with the second.
func scaleOfRange(after string) (exponent int) {
	for _, joint := range [...]string{"-", " - ", " to ", " and "} {
		if rest, ok := strings.CutPrefix(after, joint); ok {
			const longest = 32
			rest = strings.TrimLeft(rest[:min(len(rest), longest)], "$€£")
			if fold.DigitsAt(rest, 0) > 0 {
				return scaleWords[fold.FirstWord(fold.CutSpace(strings.TrimLeft(rest, "0123456789.,")))]
			}
		}
	}
	return 0
}

// ScaleNamed returns the power of ten that a folded word stands for, such as 6 for "millions", "m" or "百万". Otherwise it is 0.
func ScaleNamed(word string) (exponent int) {
	if c := readCompound("1"+word, match{Range: fold.Range{End: 1}, numeral: numeral{whole: "1"}}); c.parts == 1 {
		return c.exponent
	}
	return max(scaleWords[word], scaleLetters[word])
}
