package number

import (
	"strings"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/evidence/fold"
)

// EachInWords visits every number that is written in English words or in Han numerals.
func (r *Reader) EachInWords(visit func(Amount)) {
	for i := 0; i < len(r.text); {
		start, rest := i, r.text[i:]
		emit := func(value jsonvalue.Decimal, size, scale int) {
			visit(Amount{fold.Range{Start: start, End: start + size}, value, scale})
		}
		switch c, size := utf8.DecodeRuneInString(rest); {
		case fold.IsDigit(c): // the units after digits are read with them
			size = fold.DigitsAt(rest, 0)
			i += max(size, readCompound(rest, match{Range: fold.Range{End: size}, numeral: numeral{whole: rest[:size]}}).size)
		case fold.IsLetter(c):
			i += max(readEnglish(rest, emit), len(fold.FirstWord(rest)))
		case isHanNumeral(c):
			i += max(readHan(r.text[:i], rest, emit), size)
		default:
			i += size
		}
	}
}

// counters make a number of a single numeral, which is otherwise likely to be part of a word such as 统一.
const counters = "个個件台名人位次年月日天周週元円圆圓块塊本张張只条條份套箱瓶岁歳歲号號层層間间室回枚期倍点點時时分ヶかカつ包盒米斤吨頭匹冊部"

func readHan(before, text string, emit emitter) (size int) {
	var c compound
	c.read(text, 0)
	isOneNumeral := utf8.RuneCountInString(text[:c.size]) == 1
	if c.size == 0 || isOneNumeral && !strings.HasSuffix(before, "第") && !strings.ContainsRune(counters, fold.FirstRune(text[c.size:])) &&
		(!fold.StartsCell(before) || !fold.EndsCell(text[c.size:])) {
		return c.size
	}
	if change, size := changeAt(text[c.size:]); size > 0 {
		emit(plain(c.value().Add(change)), c.size+size, 0)
		return c.size + size
	}
	if strings.HasSuffix(before, "百分之") {
		emit(plain(c.value().Shift(-2)), c.size, 0)
	}
	if !strings.HasPrefix(text, "百分之") {
		c.eachValue(func(value jsonvalue.Decimal) { emit(value, c.size, 0) })
	}
	return c.size
}

// changeAt reads the tenths and hundredths of a yuan, as in 元伍角陆分.
func changeAt(text string) (change decimal.Decimal, size int) {
	yuan, width := utf8.DecodeRuneInString(text)
	if !strings.ContainsRune("元圆圓块", yuan) {
		return change, 0
	}
	rest := text[width:]
	for place, unit := range [...]string{"角", "分"} {
		digit, digitSize := coefficientAt(rest)
		if after, ok := strings.CutPrefix(rest[digitSize:], unit); ok && digitSize > 0 {
			change, rest, size = change.Add(digit.Shift(int32(-1-place))), after, len(text)-len(after)
		}
	}
	return change, size
}
