package number

import (
	"strings"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/evidence/fold"
)

// The digits and the powers of ten of Chinese, Japanese and Korean, with the forms that are used on cheques.
var (
	hanDigits = byRune("〇零○", "一壹壱", "二贰貳弐两兩", "三叁參参叄", "四肆", "五伍", "六陆陸", "七柒", "八捌", "九玖")
	hanUnits  = byRune("", "十拾", "百佰", "千仟阡", "万萬", "", "", "", "亿億", "", "", "", "兆")
	// Folding takes Korean syllables apart, so these are strings.
	koreanUnits = fold.Vocabulary(map[int]string{1: "십", 2: "백", 3: "천", 4: "만", 8: "억", 12: "조"})
)

const (
	// myriad is the first power of ten that multiplies all the smaller parts before it.
	myriad = 4
	// longestCompound is in bytes, and ample for any real number.
	longestCompound = 120
)

func byRune(forms ...string) map[rune]int {
	values := map[rune]int{}
	for value, runes := range forms {
		for _, r := range runes {
			values[r] = value
		}
	}
	return values
}

// compound is a number that is written with units, such as 3億5000万 or 叁万贰仟.
type compound struct {
	size int
	// parts counts the coefficients, and exponent adds up the units of the first.
	parts, exponent int
	// mayBeUnit says that its units may belong to what follows, as in 千円 (a table's unit) and 千克 (kilograms).
	mayBeUnit bool

	total, section decimal.Decimal // what the large units have closed, and what the small ones have since
	pending        decimal.Decimal // the coefficient that waits for its unit
	isPending      bool
	// lastUnit is 0 after a zero. A single digit that ends a number may stand for the next unit down: 三万五 is 35,000.
	lastUnit, lastLarge int
}

// readCompound reads the number that text begins with, if its first numeral has a unit after it.
func readCompound(text string, first match) (c compound) {
	size := first.End - first.Start
	if _, unitSize := unitAt(fold.CutSpace(text[size:])); unitSize == 0 || size > longestCompound {
		return c
	}
	c.pending, c.isPending, c.parts = decimal.RequireFromString(first.String()), true, 1
	c.read(text, len(text)-len(fold.CutSpace(text[size:])))
	units := strings.TrimSpace(text[size:c.size])
	c.mayBeUnit = units == "千" || units == "百万" || units == "百萬" || c.exponent == 12 || len(units) < c.size-size
	return c
}

func unitAt(text string) (exponent, size int) {
	r, size := utf8.DecodeRuneInString(text)
	if r < 0x1100 {
		return 0, 0
	}
	if exponent, ok := hanUnits[r]; ok {
		return exponent, size
	}
	size = len(text) - len(strings.TrimLeftFunc(text[size:], fold.IsMark))
	if exponent, ok := koreanUnits[text[:size]]; ok {
		return exponent, size
	}
	return 0, 0
}

// read goes on from text[i] for as long as the units descend.
func (c *compound) read(text string, i int) {
	for i < longestCompound {
		if exponent, size := unitAt(text[i:]); size > 0 && c.apply(exponent) {
			i += size
			c.size = i
			continue
		}
		rest := fold.CutSpace(text[i:])
		value, size := coefficientAt(rest)
		if size == 0 || c.isPending {
			return
		}
		next, _ := unitAt(rest[size:])
		isSpaced := len(rest) < len(text[i:])
		// 3万5万 is two numbers, and so is 3万 5000.
		if c.parts > 0 && (next >= myriad && next == c.lastLarge || isSpaced && (next == 0 || next >= c.lastUnit)) {
			return
		}
		if r := fold.FirstRune(rest); r == '零' || r == '〇' {
			c.lastUnit = 0
		}
		c.pending, c.isPending = value, true
		c.parts++
		i = len(text) - len(rest) + size
		c.size = i
	}
}

func (c *compound) apply(exponent int) bool {
	switch {
	case exponent < myriad && (c.isPending || c.lastUnit == 0 || exponent < c.lastUnit):
		if !c.isPending || c.pending.IsZero() {
			c.pending = decimal.NewFromInt(1)
			c.parts++
		}
		c.section = c.section.Add(c.pending.Shift(int32(exponent)))
	case exponent < myriad, c.parts == 0, exponent == c.lastLarge:
		return false
	case exponent > c.lastLarge: // 3万亿
		c.total, c.section, c.lastLarge = c.value().Shift(int32(exponent)), decimal.Decimal{}, exponent
	default:
		c.total, c.section, c.lastLarge = c.total.Add(c.section.Add(c.pending).Shift(int32(exponent))), decimal.Decimal{}, exponent
	}
	if c.parts == 1 {
		c.exponent += exponent
	}
	c.pending, c.isPending, c.lastUnit = decimal.Decimal{}, false, exponent
	return true
}

func (c *compound) value() decimal.Decimal { return c.total.Add(c.section).Add(c.pending) }

func (c *compound) eachValue(visit func(jsonvalue.Decimal)) {
	visit(plain(c.value()))
	if c.isPending && c.lastUnit > 1 && c.pending.LessThan(decimal.NewFromInt(10)) {
		visit(plain(c.total.Add(c.section).Add(c.pending.Shift(int32(c.lastUnit - 1)))))
	}
}

// coefficientAt reads the digits, Arabic or Han, that text begins with.
func coefficientAt(text string) (value decimal.Decimal, size int) {
	var digits []byte
	for size < min(len(text), longestCompound) {
		r, width := utf8.DecodeRuneInString(text[size:])
		digit, isHan := hanDigits[r]
		next := fold.FirstRune(text[size+width:])
		_, hanFollows := hanDigits[next]
		switch {
		case fold.IsDigit(r):
			digits = append(digits, byte(r))
		case isHan:
			digits = append(digits, byte('0'+digit))
		case len(digits) > 0 && r == ',' && fold.DigitsAt(text, size+1) == 3:
		case len(digits) > 0 && (r == '.' && fold.IsDigit(next) || (r == '点' || r == '點') && hanFollows) && !strings.Contains(string(digits), "."):
			digits = append(digits, '.')
		default:
			width = 0
		}
		if width == 0 {
			break
		}
		size += width
	}
	if value, err := decimal.NewFromString(string(digits)); size > 0 && err == nil {
		return value, size
	}
	return value, 0
}

// HanAt reads the whole number in Han numerals that text begins with, such as 二〇二四 or 十五. Its size is 0 if there is none.
func HanAt(text string) (n, size int) {
	if !isHanNumeral(fold.FirstRune(text)) {
		return 0, 0
	}
	var c compound
	c.read(text, 0)
	return int(c.value().IntPart()), c.size
}

func isHanNumeral(r rune) bool {
	if r < '○' {
		return false
	}
	_, isDigit := hanDigits[r]
	return isDigit || hanUnits[r] > 0
}
