package number

import (
	"strconv"
	"strings"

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
		if m.fraction == "" && after[0] == 'e' && fold.DigitsAt(after, 1) > 0 { // 4E2 may be a code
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
	digits := fold.DigitsAt(rest, 0)
	size = len(after) - len(rest) + digits
	isMoney := r.isMoney(m, size)
	if digits == 2 && (isMoney || m.whole != "10") {
		emit(numeral{m.whole, rest[:digits]}.value(0), size, 0)
		if !isMoney {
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
