package number

import (
	"iter"
	"strings"
	"unicode"

	"winnow/internal/task/evidence/fold"
)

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
	return r == unicode.ReplacementChar || unicode.IsSpace(r) || strings.ContainsRune("(-+=:~<>±", r) || unicode.Is(unicode.Sc, r)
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

// wordsBeforeSums are followed by one amount, where a product's name may be followed by a quantity and a price.
var wordsBeforeSums = fold.Set("total totale totalt subtotal summe summa suma razem celkem итого сумма montant solde prix ttc ht amount price of de à soit von")

// extendedToCell joins 1 234,50 into one run where it is all that a cell holds, or all that follows a label or a minus.
func (r *Reader) extendedToCell(run fold.Range) fold.Range {
	if !r.startsGroup(run.End) {
		return run
	}
	before, _ := cutCurrencyBefore(r.text[:run.Start])
	last := fold.LastRune(strings.TrimSuffix(before, " "))
	isSigned := last == '-' && !fold.InWord(fold.LastRune(strings.TrimSuffix(before, "-"))) && !strings.HasSuffix(before, " ")
	isLabelled := last == ':' || last == '(' || wordsBeforeSums[fold.LastWord(strings.TrimSuffix(before, " "))]
	if !isSigned && !isLabelled && (!fold.StartsCell(before) || last == fold.LineBreak || before == "") {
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
