package evidence

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// sign says which signs a number can be read with.
type sign struct {
	positive, negative bool
	// start is where the number begins if it is read as negative.
	start int
}

// signBefore tells a minus from the hyphen of "3-5", "X-5" or "3%-5%".
func signBefore(text string, p byteRange) sign {
	before := text[:p.start]
	r, size := utf8.DecodeLastRuneInString(before)
	isMoney := unicode.Is(unicode.Sc, r)
	if isMoney {
		before = before[:len(before)-size]
	}
	if strings.HasSuffix(before, "(") && strings.HasPrefix(text[p.end:], ")") {
		// Accountants write a loss as (5.00) or ($5).
		return sign{positive: true, negative: isMoney || strings.ContainsAny(text[p.start:p.end], ".,"), start: p.start}
	}
	before, hasDash := strings.CutSuffix(before, "-")
	if !hasDash {
		return sign{positive: true}
	}
	switch r := lastRune(before); {
	case r == '-':
		isRange := unicode.IsDigit(lastRune(before[:len(before)-1])) // -3--5, not a long dash
		return sign{positive: !isRange, negative: isRange, start: len(before)}
	case unicode.IsDigit(r), isLetter(r), strings.ContainsRune("%)]", r):
		return sign{positive: true}
	default:
		return sign{positive: endsInQuantity(before), negative: true, start: len(before)}
	}
}

// endsInQuantity reports whether text ends in a digit and a short unit, as "3元"
// and "3°" do, so that a dash after it may be that of a range.
func endsInQuantity(text string) bool {
	const longestUnit = 2
	for range longestUnit {
		r, size := utf8.DecodeLastRuneInString(text)
		if !isUnspaced(r) && !unicode.Is(unicode.Sc, r) && !strings.ContainsRune(`°"'`, r) {
			return false
		}
		if text = text[:len(text)-size]; unicode.IsDigit(lastRune(text)) {
			return true
		}
	}
	return false
}

// scaleAt reads the power of ten that text begins with, as after 1.6 in 1.6e3
// and 1.6万. Its size is 0 when there is none.
func scaleAt(text string) (exponent, size int) {
	switch r, size := utf8.DecodeRuneInString(text); r {
	case '万', '萬':
		return 4, size
	case '亿', '億':
		return 8, size
	case 'e':
		if strings.HasPrefix(text, "e-") || strings.HasPrefix(text, "e+") {
			size++
		}
		size += digitsAt(text, size)
		if exponent, err := strconv.ParseInt(text[1:size], 10, 16); err == nil {
			return int(exponent), size
		}
	}
	return 0, 0
}
