package number

import (
	"strings"

	"github.com/shopspring/decimal"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/evidence/fold"
)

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
