// Package number reads the numbers in folded text as a person would: by the text's own decimal
// mark, with their signs, scales and fractions, in digits or in words. It is pure.
package number

import (
	"strings"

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
	_, isMoney := cutCurrencyBefore(before)
	endsCode := fold.IsLetter(fold.LastRune(before)) && !isMoney && strings.Count(r.text[run.Start:run.End], ",") > 1 // B2,10,450
	return endsCode || strings.HasSuffix(before, ",") || strings.HasPrefix(after, ",") && fold.IsLetter(fold.FirstRune(after[1:])) ||
		strings.HasSuffix(before, "[") && strings.HasPrefix(after, "]")
}
