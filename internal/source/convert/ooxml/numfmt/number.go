package numfmt

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/shopspring/decimal"
)

// A digitPattern is what a section does to a number. The formatting of excelize does not serve:
// it rounds, and it ignores conditions, the section for zero and the words around General.
type digitPattern struct {
	before, after string
	showsDigits   bool
	whole         []token // the placeholders before the point, and the literals among them
	zeros, places int     // after the point: how many digits are always shown, and how many at most
	shift         int32   // the power of ten by which it is scaled
	grouped       bool
	denominator   string // of a fraction, such as ?? or 16
	scientific    bool
}

func isPlaceholder(t token) bool { return t.symbol == "0" || t.symbol == "#" || t.symbol == "?" }

func isExponent(t token) bool { return len(t.symbol) > 2 && t.symbol[0] == 'e' }

var fractionBar = regexp.MustCompile(`[0#?] */ *([0-9#?]+)`)

func parseDigits(tokens []token) (p digitPattern) {
	placeholderAt := func(i int) bool { return i >= 0 && i < len(tokens) && isPlaceholder(tokens[i]) }
	var pending []token // the literals since the last digit
	pastPoint, afterDigit := false, false
	for i, t := range tokens {
		switch {
		case t.symbol == "," && afterDigit && placeholderAt(i+1):
			p.grouped = true
		case t.symbol == "," && afterDigit:
			p.shift -= 3
		case t.symbol == "." && placeholderAt(i+1):
			pastPoint = true
		case isExponent(t):
			p.scientific = true
		case t.symbol == "/" && p.showsDigits && fractionBar.MatchString(textOf(tokens)):
			p.denominator = fractionBar.FindStringSubmatch(textOf(tokens))[1]
			_, p.after, _ = strings.Cut(textOf(tokens[i:]), p.denominator)
			return p
		case isPlaceholder(t), t.symbol == general:
			p.addDigit(t, pending, pastPoint)
			pending, afterDigit = nil, true
		default:
			if pending, afterDigit = append(pending, t), false; t.symbol == "%" {
				p.shift += 2
			}
		}
	}
	p.after = textOf(pending)
	return p
}

func (p *digitPattern) addDigit(t token, literals []token, pastPoint bool) {
	if !p.showsDigits {
		p.before, p.showsDigits, literals = textOf(literals), true, nil
	}
	if !pastPoint {
		p.whole = append(append(p.whole, literals...), t)
	} else if p.places++; t.symbol == "0" {
		p.zeros = p.places
	}
}

// exactly returns a stored number without the noise of binary fractions, which starts after 15 digits.
func exactly(stored string, number float64) decimal.Decimal {
	const longestID = 40
	if len(stored) > longestID || strings.ContainsFunc(strings.TrimPrefix(stored, "-"), func(r rune) bool { return r < '0' || r > '9' }) {
		digits := 15
		if number == math.Trunc(number) && math.Abs(number) <= 1<<53 {
			digits = 16
		}
		stored = strconv.FormatFloat(number, 'g', digits, 64)
	}
	return decimal.RequireFromString(stored)
}

// showNumber writes a number as its format does, but with its sign and all its digits.
func (f *Format) showNumber(exact decimal.Decimal, number float64, isComputed bool) string {
	s := f.sectionFor(number)
	if number == 0 && (s.isEmpty() || !s.has("0", "#") && strings.ContainsAny(textOf(s.tokens), "-–—")) {
		s = f.sectionFor(1) // accountants write zero as a dash
	}
	p := s.digits
	if !p.showsDigits {
		return strings.TrimSpace(p.after) // a word stands for the number
	}
	size := exact.Abs().Shift(p.shift)
	if isComputed && !p.scientific && !s.has(general) {
		// A difference of two amounts has its noise well before the fifteenth digit.
		const noise = 7
		if rounded := size.Round(int32(p.places)); size.Sub(rounded).Abs().LessThan(decimal.New(1, -int32(p.places)-noise)) {
			size = rounded
		}
	}
	switch before := strings.TrimLeft(p.before, " "); {
	case number < 0 && size.IsZero():
		return f.showNumber(size, 0, false)
	case number >= 0, p.minusSigns() > f.sectionFor(-number).digits.minusSigns():
	case utf8.RuneCountInString(before) == 1: // -$5
		p.before = "-" + before
	default:
		p.before += "-"
	}
	if p.shift < 0 && number != 0 && !startsLikeDigits.MatchString(p.after) { // no heading need say that it counts in thousands
		return p.show(size) + " [stored: " + exact.String() + "]"
	}
	return p.show(size)
}

// minusSigns counts what a reader could take for one.
func (p digitPattern) minusSigns() (count int) {
	for _, sign := range "-−–－△▲" {
		count += strings.Count(p.before+p.after, string(sign))
	}
	return count + strings.Count(p.before, "(") + strings.Count(p.before, "（")
}

var startsLikeDigits = regexp.MustCompile(`^[.,]?\d`)

func (p digitPattern) show(size decimal.Decimal) string {
	const mostZeros = 20
	digits := size.String()
	whole, decimals, _ := strings.Cut(digits, ".")
	switch fraction, isExact := p.fraction(size); {
	case isExact:
		digits = fraction
	case size.Exponent() > mostZeros, len(decimals) > 2*mostZeros:
		digits = strconv.FormatFloat(size.InexactFloat64(), 'E', -1, 64)
	case p.scientific, p.denominator != "":
	case decimals != "" && startsLikeDigits.MatchString(p.after): // as in 0,",000"
		return strings.TrimSpace(p.before + size.Shift(-p.shift).String())
	default:
		digits = p.fill(whole)
		decimals += strings.Repeat("0", max(p.zeros-len(decimals), 0))
		if decimals != "" && !strings.Contains(digits, ".") { // 0"."0,"万" brings its own point
			digits += "."
		}
		digits += decimals
	}
	return strings.TrimSpace(p.before + digits + p.after)
}

// fill puts the digits of a whole number into the placeholders, from the right.
func (p digitPattern) fill(digits string) string {
	var parts []string
	for at, count := len(p.whole)-1, 0; at >= 0 || digits != ""; at-- {
		digit := "0"
		switch {
		case at >= 0 && !isPlaceholder(p.whole[at]):
			parts = append(parts, p.whole[at].text)
			continue
		case digits != "":
			digits, digit = digits[:len(digits)-1], digits[len(digits)-1:]
		case p.whole[at].symbol != "0":
			continue
		}
		if p.grouped && count > 0 && count%3 == 0 {
			digit += ","
		}
		parts, count = append(parts, digit), count+1
	}
	slices.Reverse(parts)
	return strings.TrimLeft(strings.Join(parts, ""), ",- ")
}

// fraction writes a number as a fraction, if the pattern has one that is exactly the number.
func (p digitPattern) fraction(size decimal.Decimal) (text string, isExact bool) {
	if p.denominator == "" || size.IsInteger() {
		return "", false
	}
	least, most := 2, int(math.Pow10(min(len(p.denominator), 3)))-1
	if fixed, _ := strconv.Atoi(p.denominator); fixed > 0 {
		least, most = fixed, fixed
	}
	const noise = 1e-13
	part := size.Sub(size.Floor()).InexactFloat64()
	for below := least; below <= most; below++ {
		if above := math.Round(part * float64(below)); above > 0 && math.Abs(above/float64(below)-part) < noise {
			return strings.TrimPrefix(size.Floor().String()+" "+strconv.Itoa(int(above))+"/"+strconv.Itoa(below), "0 "), true
		}
	}
	return "", false
}
