// Package number reads the numbers in folded text as a person would: by the text's own decimal
// mark, with their signs, scales and fractions, in digits or in words. It is pure.
package number

import (
	"iter"
	"strings"
	"unicode"

	"winnow/internal/task/evidence/fold"
)

// Reader finds the numbers in one folded text.
type Reader struct {
	text string
	// These are worked out when they are first needed.
	marks      *decimalMarks
	isJapanese *bool
}

// NewReader expects folded text.
func NewReader(text string) *Reader { return &Reader{text: text} }

// match is a numeral as the text has it. Matches overlap where the text can be
// split in two ways, as "2 150" can.
type match struct {
	fold.Range
	numeral
	// alternative marks a match that is not the most likely interpretation of its digits.
	alternative bool
}

// EachNumeral visits the likeliest reading of each numeral in turn, with its plain spelling: 1600.5 for
// 1,600.50. If joinSpaced is set, digits with ordinary spaces between their groups are one numeral.
func (r *Reader) EachNumeral(joinSpaced bool, visit func(at fold.Range, plain string)) {
	var best match // the longest of the matches that start at one offset
	flush := func() {
		if best.End > 0 {
			visit(best.Range, best.String())
		}
	}
	r.eachMatch(joinSpaced, func(m match) {
		switch {
		case m.alternative && !strings.Contains(r.text[m.Start:m.End], " "):
		case m.Start >= best.End:
			flush()
			best = m
		case m.Start == best.Start && m.End > best.End:
			best = m
		}
	})
	flush()
}

// EachIndivisible visits the stretches that are one number, and that no value may begin or end in.
func (r *Reader) EachIndivisible(visit func(fold.Range)) {
	r.eachMatch(false, func(m match) {
		if m.alternative || r.isCommaList(m.Range) {
			return
		}
		if c := readCompound(r.text[m.Start:], m); c.parts > 1 {
			m.End = m.Start + c.size
		} else if rest := r.text[m.End:]; strings.HasPrefix(rest, "^") && fold.DigitsAt(rest, 1) > 0 {
			visit(fold.Range{Start: m.End, End: m.End + 1 + fold.DigitsAt(rest, 1)})
		}
		visit(m.Range)
	})
}

// eachMatch visits every interpretation of every numeral, run by run.
func (r *Reader) eachMatch(withSpaced bool, visit func(match)) {
	for run := range r.runs() {
		if withSpaced {
			r.eachSpaced(run, func(spaced fold.Range) bool { return r.read(spaced, true, visit) })
		}
		if !r.read(run, false, visit) {
			r.split(run, " \v',.", false, visit)
		} else if r.isCommaList(run) {
			r.split(run, ",", true, visit)
		}
	}
}

// runs yields each stretch of digits that are joined by single separators.
func (r *Reader) runs() iter.Seq[fold.Range] {
	return func(yield func(fold.Range) bool) {
		for i := 0; i < len(r.text); i++ {
			if !fold.IsDigit(r.text[i]) {
				continue
			}
			run := fold.Range{Start: i, End: r.runEnd(i)}
			if before := r.text[:i]; strings.HasSuffix(before, ".") && opensNumber(fold.LastRune(before[:i-1])) {
				run.Start-- // .5
			}
			run = r.extendedToCell(run)
			if i = run.End; !yield(run) {
				return
			}
		}
	}
}

func opensNumber(r rune) bool {
	return r == unicode.ReplacementChar || unicode.IsSpace(r) || strings.ContainsRune("(-+=~<>±", r) || unicode.Is(unicode.Sc, r)
}

func (r *Reader) runEnd(i int) int {
	for {
		i += fold.DigitsAt(r.text, i)
		if i+1 >= len(r.text) || !fold.IsDigit(r.text[i+1]) {
			return i
		}
		c := r.text[i]
		// An ordinary space may separate two numbers, but 000 is no number of its own.
		groups := c == '\'' || c == fold.ThinSpace || strings.HasPrefix(r.text[i:], " 000")
		if c != '.' && c != ',' && (!groups || fold.DigitsAt(r.text, i+1) != 3) {
			return i
		}
		i++
	}
}

// extendedToCell joins 1 234,50 into one run where it is all that a cell holds, or all that follows a label or a minus.
func (r *Reader) extendedToCell(run fold.Range) fold.Range {
	if !r.startsGroup(run.End) {
		return run
	}
	before, _ := cutCurrencyBefore(r.text[:run.Start])
	last := fold.LastRune(strings.TrimSuffix(before, " "))
	isSigned := last == '-' && !fold.InWord(fold.LastRune(strings.TrimSuffix(before, "-"))) && !strings.HasSuffix(before, " ")
	if !isSigned && last != ':' && last != '(' && (!fold.StartsCell(before) || last == fold.LineBreak || before == "") {
		return run
	}
	r.eachSpaced(run, func(spaced fold.Range) bool {
		after, isMoney := cutCurrencyAfter(r.text[spaced.End:])
		isNumber := r.read(spaced, true, func(match) {})
		if isNumber && (isMoney && fold.DigitsAt(after, 0) == 0 || fold.EndsCell(strings.TrimPrefix(strings.TrimPrefix(after, ")"), "-"))) {
			run = spaced
		}
		return isNumber
	})
	return run
}

func (r *Reader) startsGroup(i int) bool {
	return i < len(r.text) && r.text[i] == ' ' && fold.DigitsAt(r.text, i+1) == 3
}

// eachSpaced visits the stretches that begin with run and go on after ordinary spaces,
// as 1 600 does, from the shortest to the longest, until visit returns false.
func (r *Reader) eachSpaced(run fold.Range, visit func(fold.Range) bool) {
	const mostGroups = 4 // more are a row of a table
	var ends [mostGroups]int
	groups := 0
	for end := run.End; r.startsGroup(end); groups++ {
		if groups == mostGroups {
			return
		}
		end = r.runEnd(end + 1)
		ends[groups] = end
	}
	for _, end := range ends[:groups] {
		if !visit(fold.Range{Start: run.Start, End: end}) {
			return
		}
	}
}

// read visits the interpretations of the text at p as one numeral, and reports whether it has any.
func (r *Reader) read(p fold.Range, alternative bool, visit func(match)) bool {
	text := r.text[p.Start:p.End]
	if fold.DigitsAt(text, 0) == len(text) {
		visit(match{p, numeral{whole: text}, alternative})
		return true
	}
	point, withPoint := readNumeral(text, '.')
	comma, withComma := readNumeral(text, ',')
	if withPoint && withComma {
		withPoint, withComma = r.chooseMark(p, point, comma)
	}
	if withPoint {
		visit(match{p, point, alternative})
	}
	if withComma {
		visit(match{p, comma, alternative || withPoint})
	}
	return withPoint || withComma
}

// split reads a run that is not one numeral, such as 3,4,5 or 12.05.2024, by
// cutting it at each of separators in turn.
func (r *Reader) split(p fold.Range, separators string, alternative bool, visit func(match)) {
	if separators == "" {
		return
	}
	start := p.Start
	for piece := range strings.SplitSeq(r.text[p.Start:p.End], separators[:1]) {
		part := fold.Range{Start: start, End: start + len(piece)}
		if piece != "" && !r.read(part, alternative, visit) {
			r.split(part, separators[1:], alternative, visit)
		}
		start = part.End + 1
	}
}

// isCommaList reports whether the commas in run may separate the values of a row or a list.
func (r *Reader) isCommaList(run fold.Range) bool {
	if strings.IndexByte(r.text[run.Start:run.End], ',') < 0 {
		return false
	}
	before, after := strings.TrimSuffix(r.text[:run.Start], "-"), r.text[run.End:]
	return strings.HasSuffix(before, ",") || strings.HasPrefix(after, ",") && fold.IsLetter(fold.FirstRune(after[1:])) ||
		strings.HasSuffix(before, "[") && strings.HasPrefix(after, "]")
}
