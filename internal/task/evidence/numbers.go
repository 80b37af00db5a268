package evidence

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"winnow/internal/jsonvalue"
)

// numberReader finds the numbers in folded text.
type numberReader struct {
	text string
	// These say which decimal marks the text uses in numbers that are not
	// ambiguous. They decide how to read those that are, such as 1,600 and 1.600.
	usesPoint, usesComma bool
}

// numberMatch is a number as the text has it. Matches overlap where the text can be
// split in two ways, as "2 150" can.
type numberMatch struct {
	byteRange
	numeral
	// alternative marks a match that is not the most likely interpretation of its digits.
	alternative bool
}

func newNumberReader(text string) *numberReader {
	r := &numberReader{text: text}
	for run := range r.runs() {
		if digitsAt(text, run.start) == run.end-run.start {
			continue
		}
		_, withPoint := readNumeral(text[run.start:run.end], '.')
		_, withComma := readNumeral(text[run.start:run.end], ',')
		r.usesPoint = r.usesPoint || withPoint && !withComma
		r.usesComma = r.usesComma || withComma && !withPoint
	}
	return r
}

// runs yields each stretch of digits that are joined by single separators.
func (r *numberReader) runs() iter.Seq[byteRange] {
	return func(yield func(byteRange) bool) {
		for i := 0; i < len(r.text); i++ {
			if !isDigit(r.text[i]) {
				continue
			}
			run := byteRange{i, r.runEnd(i)}
			if before := r.text[:i]; strings.HasSuffix(before, ".") && opensNumber(lastRune(before[:i-1])) {
				run.start-- // .5
			}
			if i = run.end; !yield(run) {
				return
			}
		}
	}
}

func opensNumber(r rune) bool {
	return r == unicode.ReplacementChar || unicode.IsSpace(r) || strings.ContainsRune("(-+=:~<>", r) || unicode.Is(unicode.Sc, r)
}

func (r *numberReader) runEnd(i int) int {
	for {
		i += digitsAt(r.text, i)
		if i+1 >= len(r.text) || !isDigit(r.text[i+1]) {
			return i
		}
		c := r.text[i]
		// An ordinary space may separate two numbers, but 000 is no number of its own.
		groups := c == '\'' || c == thinSpace || strings.HasPrefix(r.text[i:], " 000")
		if c != '.' && c != ',' && (!groups || digitsAt(r.text, i+1) != 3) {
			return i
		}
		i++
	}
}

// eachNumber calls visit for every interpretation of every number, run by run.
func (r *numberReader) eachNumber(visit func(numberMatch)) {
	for run := range r.runs() {
		r.eachSpacedNumber(run, visit)
		if !r.read(run, false, visit) {
			r.split(run, " \v',.", false, visit)
		} else if r.isCommaList(run) {
			r.split(run, ",", true, visit)
		}
	}
}

// read visits the interpretations of the text at p as one number, and reports whether it has any.
func (r *numberReader) read(p byteRange, alternative bool, visit func(numberMatch)) bool {
	text := r.text[p.start:p.end]
	if digitsAt(text, 0) == len(text) {
		visit(numberMatch{p, numeral{whole: text}, alternative})
		return true
	}
	point, withPoint := readNumeral(text, '.')
	comma, withComma := readNumeral(text, ',')
	switch {
	case withPoint:
		visit(numberMatch{p, point, alternative})
		// 1.600 is rarely meant as a fraction, so it may be 1600 until the text
		// shows a decimal point. 1,600 is 1.6 only when it shows a decimal comma.
		if withComma && comma != point && (r.usesComma || !r.usesPoint && comma.fraction == "") {
			visit(numberMatch{p, comma, true})
		}
	case withComma:
		visit(numberMatch{p, comma, alternative})
	}
	return withPoint || withComma
}

// split reads a run that is not one number, such as 3,4,5 or 12.05.2024, by
// cutting it at each of separators in turn.
func (r *numberReader) split(p byteRange, separators string, alternative bool, visit func(numberMatch)) {
	if separators == "" {
		return
	}
	start := p.start
	for piece := range strings.SplitSeq(r.text[p.start:p.end], separators[:1]) {
		part := byteRange{start, start + len(piece)}
		if piece != "" && !r.read(part, alternative, visit) {
			r.split(part, separators[1:], alternative, visit)
		}
		start = part.end + 1
	}
}

// isCommaList reports whether the commas in run may separate the values of a row or a list.
func (r *numberReader) isCommaList(run byteRange) bool {
	if !strings.Contains(r.text[run.start:run.end], ",") {
		return false
	}
	after := r.text[run.end:]
	return strings.HasSuffix(r.text[:run.start], ",") || strings.HasPrefix(after, ",") && isLetter(firstRune(after[1:])) ||
		strings.HasSuffix(r.text[:run.start], "[") && strings.HasPrefix(after, "]")
}

// eachSpacedNumber visits the numbers that begin with run and go on after ordinary
// spaces, as 1 600 does, from the shortest to the longest.
func (r *numberReader) eachSpacedNumber(run byteRange, visit func(numberMatch)) {
	const mostGroups = 4 // more are a row of a table
	var ends [mostGroups]int
	groups := 0
	for end := run.end; strings.HasPrefix(r.text[end:], " ") && digitsAt(r.text, end+1) == 3; groups++ {
		if groups == mostGroups {
			return
		}
		end = r.runEnd(end + 1)
		ends[groups] = end
	}
	for _, end := range ends[:groups] {
		if !r.read(byteRange{run.start, end}, true, visit) {
			return
		}
	}
}

// findNumbers finds each target that is a number, at the first match with its value.
func findNumbers(r *numberReader, targets []*target) {
	wanted := map[jsonvalue.Decimal][]*target{}
	for _, t := range targets {
		if !t.isNumber {
			continue
		}
		if n, ok := jsonvalue.ParseDecimal(t.value); ok {
			wanted[n] = append(wanted[n], t)
		}
	}
	if len(wanted) == 0 {
		return
	}
	markFound := func(n jsonvalue.Decimal, p byteRange) {
		for _, t := range wanted[n] {
			t.at = new(p)
		}
		delete(wanted, n)
	}
	r.eachNumber(func(match numberMatch) {
		if len(wanted) == 0 {
			return
		}
		sign := signBefore(r.text, match.byteRange)
		try := func(n jsonvalue.Decimal, end int) {
			if sign.negative {
				markFound(negated(n), byteRange{sign.start, end})
			}
			if sign.positive {
				markFound(n, byteRange{match.start, end})
			}
		}
		try(match.value(0), match.end)
		if exponent, size := scaleAt(r.text[match.end:]); size > 0 {
			try(match.value(exponent), match.end+size)
		}
	})
}

// SameNumbers reports whether two texts hold the same numbers, with the same signs, in the same order.
func SameNumbers(a, b string) bool { return slices.Equal(numbersIn(a), numbersIn(b)) }

func numbersIn(document string) (numbers []jsonvalue.Decimal) {
	r := newNumberReader(fold(document))
	r.eachNumber(func(match numberMatch) {
		exponent, _ := scaleAt(r.text[match.end:])
		n := match.value(exponent)
		if signBefore(r.text, match.byteRange).negative {
			n = negated(n)
		}
		numbers = append(numbers, n)
	})
	return numbers
}
