package number

import (
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/evidence/fold"
)

// Amount is one reading of a number in the text, without its sign.
type Amount struct {
	fold.Range
	Value jsonvalue.Decimal
	// Scale is the power of ten that this reading leaves out: 6 for 4.2 in "4.2 million".
	Scale int
}

// EachInDigits visits every reading of every number that is written with digits.
func (r *Reader) EachInDigits(visit func(Amount)) {
	var last fold.Range // a number's later parts are no numbers of their own
	r.eachMatch(true, func(m match) {
		if m.Start > last.Start && m.Start < last.End || isRaised(r.text[:m.Start]) {
			return
		}
		emit := func(value jsonvalue.Decimal, size, scale int) {
			visit(Amount{fold.Range{Start: m.Start, End: m.End + size}, value, scale})
		}
		if size := r.readSuffix(m, emit); size > 0 && !m.alternative {
			last = fold.Range{Start: m.Start, End: m.End + size}
		}
	})
}

func isRaised(before string) bool {
	return strings.HasSuffix(before, "^") || strings.HasSuffix(before, "^-")
}

// emitter takes a value that the numeral has together with the size bytes after it.
type emitter func(value jsonvalue.Decimal, size, scale int)

// readSuffix emits a numeral's values in the light of what follows it, and returns the size of what belongs to it.
func (r *Reader) readSuffix(m match, emit emitter) (size int) {
	after := r.text[m.End:]
	if c := readCompound(r.text[m.Start:], m); c.size > 0 {
		size = c.size - (m.End - m.Start)
		c.eachValue(func(value jsonvalue.Decimal) { emit(value, size, 0) })
		if c.parts == 1 && c.mayBeUnit {
			emit(m.value(0), 0, 0)
		} else if c.parts == 1 {
			emit(m.value(0), size, c.exponent)
		}
		return size
	}
	if size = r.readFraction(m, emit); size > 0 {
		return size
	}
	if size = r.readRaised(m, emit); size > 0 {
		return size
	}
	if exponent, size := exponentAt(after); size > 0 {
		emit(m.value(exponent), size, 0)
		if fold.InWord(fold.LastRune(r.text[:m.Start])) || fold.IsLetter(fold.FirstRune(after[size:])) { // a code
			emit(m.value(0), 0, 0)
			return 0
		}
		return size
	}
	switch s := r.scaleAfter(m); {
	case s.size == 0:
		emit(m.value(0), 0, 0)
		if exponent := scaleOfRange(after); exponent > 0 {
			emit(m.value(exponent), 0, 0)
		}
	case s.isCertain:
		emit(m.value(s.exponent), s.size, 0)
		emit(m.value(0), s.size, s.exponent)
	default:
		emit(m.value(0), 0, 0)
		emit(m.value(s.exponent), s.size, 0)
	}
	return 0
}

// readRaised reads the power in 10^6 and the cents in $19^99. Any other raised digits mark a footnote.
func (r *Reader) readRaised(m match, emit emitter) (size int) {
	after := r.text[m.End:]
	rest, isRaised := strings.CutPrefix(strings.TrimPrefix(strings.TrimPrefix(after, "."), ","), "^")
	if !isRaised || m.fraction != "" {
		return 0
	}
	_, isMoney := cutCurrencyBefore(r.text[:m.Start])
	digits := fold.DigitsAt(rest, 0)
	if _, isMoneyToo := cutCurrencyAfter(rest[digits:]); digits == 2 && (isMoney || isMoneyToo || m.whole != "10") {
		size = len(after) - len(rest) + digits
		emit(numeral{m.whole, rest[:digits]}.value(0), size, 0)
		if !isMoney && !isMoneyToo {
			emit(m.value(0), 0, 0)
		}
		return size
	}
	if exponent, size := integerAt(rest); size > 0 && m.whole == "10" && !isMoney && after[0] == '^' {
		emit(numeral{whole: "1"}.value(exponent), 1+size, 0)
		return 1 + size
	}
	return 0
}

// exponentAt reads the e3 of 1.6e3, or the "× 10^3" of its longer form.
func exponentAt(text string) (exponent, size int) {
	rest, ok := strings.CutPrefix(text, "e")
	if !ok {
		for _, times := range [...]string{"×", "x", "*", "·"} {
			if factor, isProduct := strings.CutPrefix(fold.CutSpace(text), times); isProduct {
				rest, ok = strings.CutPrefix(fold.CutSpace(factor), "10^")
			}
		}
	}
	if !ok {
		return 0, 0
	}
	if exponent, size = integerAt(rest); size == 0 {
		return 0, 0
	}
	return exponent, len(text) - len(rest) + size
}

// integerAt reads an integer of at most three digits, which may have a sign.
func integerAt(text string) (n, size int) {
	if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
		size++
	}
	digits := fold.DigitsAt(text, size)
	if digits == 0 || digits > 3 {
		return 0, 0
	}
	n, _ = strconv.Atoi(text[:size+digits]) // they are digits
	return n, size + digits
}

// readFraction reads 1½, 1 1/2 and 3/4. The last may be a date or a page, so its parts stay numbers too.
func (r *Reader) readFraction(m match, emit emitter) (size int) {
	after := r.text[m.End:]
	if after == "" || m.fraction != "" || strings.HasSuffix(r.text[:m.Start], "/") {
		return 0
	}
	whole, start := "0", m.Start
	if strings.IndexByte(" \v\r-", after[0]) >= 0 {
		whole, start = m.whole, m.End+1
	} else if after[0] != '/' {
		return 0
	}
	part, partSize := fractionAt(r.text[start:])
	if partSize == 0 || len(whole) > len("999") && r.text[start-1] != fold.Separator {
		return 0
	}
	size = start + partSize - m.End
	eachRounding(decimal.RequireFromString(whole).Add(part), func(value jsonvalue.Decimal) { emit(value, size, 0) })
	if isOneCharacter := strings.HasPrefix(after[size:], string(fold.Separator)); start == m.Start && !isOneCharacter {
		return 0
	}
	return size
}

var denominators = fold.Set("2 3 4 5 6 8 10 16 32 64 100")

// fractionAt reads a proper fraction with a denominator that people use.
func fractionAt(text string) (value decimal.Decimal, size int) {
	slash := fold.DigitsAt(text, 0)
	if slash == 0 || slash > 2 || !strings.HasPrefix(text[slash:], "/") {
		return value, 0
	}
	size = slash + 1 + fold.DigitsAt(text, slash+1)
	rest := text[size:]
	if goesOn := rest != "" && strings.IndexByte("/.,", rest[0]) >= 0 && fold.DigitsAt(rest, 1) > 0; goesOn || !denominators[text[slash+1:size]] {
		return value, 0
	}
	above, _ := integerAt(text)
	below, _ := integerAt(text[slash+1:])
	if above >= below || text[0] == '0' && below != 100 {
		return value, 0
	}
	return decimal.NewFromInt(int64(above)).Div(decimal.NewFromInt(int64(below))), size
}

// eachRounding visits a value or, if its digits never end as those of a third do not, its usual roundings.
func eachRounding(value decimal.Decimal, visit func(jsonvalue.Decimal)) {
	const fewestPlaces, mostPlaces = 2, 6 // 1/64 has six
	if value.Equal(value.Round(mostPlaces)) {
		visit(plain(value))
		return
	}
	for places := int32(fewestPlaces); places <= mostPlaces; places++ {
		visit(plain(value.Round(places)))
	}
}

func plain(value decimal.Decimal) jsonvalue.Decimal {
	whole, fraction, _ := strings.Cut(value.String(), ".")
	return numeral{whole, fraction}.value(0)
}
