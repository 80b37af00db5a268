package number

import (
	"strings"

	"winnow/internal/task/evidence/fold"
)

// decimalMarks weighs what a text shows of its decimal mark, in the numerals that have one reading.
type decimalMarks struct {
	point, comma int
	// groupsByComma says that the text's language or currency is one that writes thousands as 1,600.
	groupsByComma bool
	// hasCommaInAmount says that some decimal comma is more than the 1,2 or 38,40 of a list.
	hasCommaInAmount bool
}

// An amount such as 35,90 or 1.600,5 outweighs several numerals such as 7.1, which may be a clause or a version.
const (
	weakHint   = 1
	strongHint = 4
)

var signsOfCommaGrouping = []string{"$", "£", "¥", "₹", "₩", "円", "元", "的", "の", "usd", "gbp",
	" the ", " and ", " with ", " of ", " to ", "amount", "price", "invoice", "qty", "quantity", "weigh"}

// chooseMark decides between the two readings of 1.600 or 1,600. Where the text gives no hint, both stand.
func (r *Reader) chooseMark(p fold.Range, point, comma numeral) (withPoint, withComma bool) {
	if point == comma {
		return true, false
	}
	if r.marks == nil {
		r.marks = r.weighMarks()
	}
	switch m := r.marks; {
	case hasNoCents(r.text[p.End:]):
		return r.text[p.End] == '.', r.text[p.End] == ','
	case m.point > 2*m.comma && (m.groupsByComma || m.point >= strongHint):
		return true, false
	case m.comma > 2*m.point && (!m.groupsByComma || m.hasCommaInAmount || comma.fraction == ""):
		return false, true
	case m.point+m.comma == 0 && r.isRoundSum(p):
		return point.fraction == "", comma.fraction == ""
	default: // 16,000 is 16 only beside other decimal commas
		return true, comma.fraction == "" || m.comma > 0 || !m.groupsByComma && comma.fraction != "000"
	}
}

var currenciesInThousandths = fold.Set("kwd bhd omr jod tnd lyd iqd")

// isRoundSum reports whether a numeral is an amount such as 12.500 EUR. A price has three decimals only if it needs the last.
func (r *Reader) isRoundSum(p fold.Range) bool {
	before, after := trimSpacesRight(r.text[:p.Start]), fold.CutSpace(r.text[p.End:])
	_, isBefore := cutCurrencyBefore(before)
	rest, isAfter := cutCurrencyAfter(after)
	isRate := strings.HasPrefix(rest, "/")
	return (isAfter || isBefore && !r.marks.groupsByComma) && r.text[p.End-1] == '0' && !isRate &&
		!currenciesInThousandths[fold.FirstWord(after)] && !currenciesInThousandths[fold.LastWord(before)]
}

// hasNoCents reports whether a dash stands for the cents, as in 100,- and 100.-
func hasNoCents(after string) bool {
	return (strings.HasPrefix(after, ",-") || strings.HasPrefix(after, ".-")) && fold.DigitsAt(after, 2) == 0
}

func (r *Reader) weighMarks() *decimalMarks {
	m := &decimalMarks{}
	for start := 0; start < len(r.text); start++ {
		if !fold.IsDigit(r.text[start]) {
			continue
		}
		run := fold.Range{Start: start, End: r.runEnd(start)}
		text := r.text[run.Start:run.End]
		if start = run.End; fold.DigitsAt(text, 0) == len(text) {
			continue
		}
		point, withPoint := readNumeral(text, '.')
		comma, withComma := readNumeral(text, ',')
		if withPoint && !withComma {
			m.point += r.weight(run, point)
		} else if withComma && !withPoint && !r.isCommaList(run) {
			m.comma += r.weight(run, comma)
			m.hasCommaInAmount = m.hasCommaInAmount || r.isAmount(run, comma) || len(comma.fraction) == 2 && fold.EndsCell(r.text[run.End:])
		}
	}
	for _, sign := range signsOfCommaGrouping {
		m.groupsByComma = m.groupsByComma || strings.Contains(r.text, sign)
	}
	return m
}

// weight says how surely a numeral shows the text's decimal mark.
func (r *Reader) weight(run fold.Range, n numeral) int {
	before, after := r.text[:run.Start], r.text[run.End:]
	switch {
	case r.isAmount(run, n):
		return strongHint
	case fold.IsLetter(fold.LastRune(before)), // v2.0
		strings.HasPrefix(after, ".") && len(n.fraction) == 2 && n.fraction <= "12", // 24.12.
		strings.HasPrefix(after, " uhr"),
		isClauseNumber(before, after):
		return 0
	case len(n.fraction) == 2:
		return strongHint
	default:
		return weakHint
	}
}

// isAmount reports whether a numeral has a currency, or groups of digits.
func (r *Reader) isAmount(run fold.Range, n numeral) bool {
	return run.End-run.Start > len(n.whole)+1+len(n.fraction) || r.isMoney(match{Range: run}, 0)
}

var clauseWords = fold.Set("section clause version abschnitt ziffer punkt nr artikel article art kapitel")

func isClauseNumber(before, after string) bool {
	before = strings.TrimSuffix(strings.TrimSuffix(before, " "), ".")
	const longestUnit = 3
	opensHeading := (before == "" || strings.HasSuffix(before, "\n") || strings.HasSuffix(before, "#")) &&
		len(fold.FirstWord(fold.CutSpace(after))) > longestUnit
	return opensHeading || strings.HasSuffix(before, "§") || clauseWords[fold.LastWord(before)]
}
