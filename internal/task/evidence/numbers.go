package evidence

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

// numberReader finds the numbers in folded text.
type numberReader struct {
	text string
	// These say which decimal marks the text uses where only one reading is
	// possible. They settle 1,600 and 1.600.
	usesPoint, usesComma bool
}

// figure is a number as the text has it. Figures overlap where the text can be
// split in two ways, as "2 150" can.
type figure struct {
	place
	numeral
	// alternative marks a figure that is not the plainest reading of its digits.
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
func (r *numberReader) runs() iter.Seq[place] {
	return func(yield func(place) bool) {
		for i := 0; i < len(r.text); i++ {
			if !isDigit(r.text[i]) {
				continue
			}
			run := place{i, r.runEnd(i)}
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
		// An ordinary space may part two numbers, but 000 is no number of its own.
		groups := c == '\'' || c == thinSpace || strings.HasPrefix(r.text[i:], " 000")
		if c != '.' && c != ',' && (!groups || digitsAt(r.text, i+1) != 3) {
			return i
		}
		i++
	}
}

// figures calls visit for every reading of every number, run by run.
func (r *numberReader) figures(visit func(figure)) {
	for run := range r.runs() {
		r.spacedFigures(run, visit)
		if !r.read(run, false, visit) {
			r.split(run, " \v',.", false, visit)
		} else if r.amongFields(run) {
			r.split(run, ",", true, visit)
		}
	}
}

// read visits the readings of the text at p as one number, and reports whether it has any.
func (r *numberReader) read(p place, alternative bool, visit func(figure)) bool {
	text := r.text[p.start:p.end]
	if digitsAt(text, 0) == len(text) {
		visit(figure{p, numeral{whole: text}, alternative})
		return true
	}
	point, withPoint := readNumeral(text, '.')
	comma, withComma := readNumeral(text, ',')
	switch {
	case withPoint:
		visit(figure{p, point, alternative})
		// 1.600 is rarely meant as a fraction, so it may be 1600 until the text
		// shows a decimal point. 1,600 is 1.6 only when it shows a decimal comma.
		if withComma && comma != point && (r.usesComma || !r.usesPoint && comma.fraction == "") {
			visit(figure{p, comma, true})
		}
	case withComma:
		visit(figure{p, comma, alternative})
	}
	return withPoint || withComma
}

// split reads a run that is not one number, such as 3,4,5 or 12.05.2024, by
// cutting it at each of separators in turn.
func (r *numberReader) split(p place, separators string, alternative bool, visit func(figure)) {
	if separators == "" {
		return
	}
	start := p.start
	for piece := range strings.SplitSeq(r.text[p.start:p.end], separators[:1]) {
		part := place{start, start + len(piece)}
		if piece != "" && !r.read(part, alternative, visit) {
			r.split(part, separators[1:], alternative, visit)
		}
		start = part.end + 1
	}
}

// amongFields reports whether the commas in run may part the values of a row or a list.
func (r *numberReader) amongFields(run place) bool {
	if !strings.Contains(r.text[run.start:run.end], ",") {
		return false
	}
	after := r.text[run.end:]
	return strings.HasSuffix(r.text[:run.start], ",") || strings.HasPrefix(after, ",") && isLetter(firstRune(after[1:])) ||
		strings.HasSuffix(r.text[:run.start], "[") && strings.HasPrefix(after, "]")
}

// spacedFigures visits the numbers that begin with run and go on after ordinary
// spaces, as 1 600 does, from the shortest to the longest.
func (r *numberReader) spacedFigures(run place, visit func(figure)) {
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
		if !r.read(place{run.start, end}, true, visit) {
			return
		}
	}
}

// findNumbers places each claim that is a number at the first figure with its value.
func findNumbers(r *numberReader, claims []*claim) {
	wanted := map[number][]*claim{}
	for _, c := range claims {
		if !c.isNumber {
			continue
		}
		if n, ok := parseJSONNumber(c.value); ok {
			wanted[n] = append(wanted[n], c)
		}
	}
	if len(wanted) == 0 {
		return
	}
	settle := func(n number, p place) {
		for _, c := range wanted[n] {
			c.at = new(p)
		}
		delete(wanted, n)
	}
	r.figures(func(f figure) {
		if len(wanted) == 0 {
			return
		}
		sign := signBefore(r.text, f.place)
		offer := func(n number, end int) {
			if sign.negative {
				settle(n.negated(), place{sign.start, end})
			}
			if sign.positive {
				settle(n, place{f.start, end})
			}
		}
		offer(newNumber(f.whole, f.fraction, 0), f.end)
		if exponent, size := scaleAt(r.text[f.end:]); size > 0 {
			offer(newNumber(f.whole, f.fraction, exponent), f.end+size)
		}
	})
}

// SameNumbers reports whether two texts hold the same numbers, with the same signs, in the same order.
func SameNumbers(a, b string) bool { return slices.Equal(numbersIn(a), numbersIn(b)) }

func numbersIn(document string) (numbers []number) {
	r := newNumberReader(fold(document))
	r.figures(func(f figure) {
		exponent, _ := scaleAt(r.text[f.end:])
		n := newNumber(f.whole, f.fraction, exponent)
		if signBefore(r.text, f.place).negative {
			n = n.negated()
		}
		numbers = append(numbers, n)
	})
	return numbers
}
