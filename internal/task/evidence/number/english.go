package number

import (
	"strings"

	"github.com/shopspring/decimal"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/evidence/fold"
)

var (
	cardinals = counted("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen",
		"twenty thirty forty fifty sixty seventy eighty ninety")
	ordinals = counted("zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth",
		"twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth")
	multipliers = map[string]int64{"dozen": 12, "hundred": 100, "thousand": 1e3, "lakh": 1e5, "million": 1e6, "crore": 1e7, "billion": 1e9, "trillion": 1e12}
	// parts are the denominators that are not mistaken for ordinals.
	parts = map[string]int64{"half": 2, "third": 3, "thirds": 3, "quarter": 4, "quarters": 4, "fourths": 4, "fifths": 5, "eighths": 8, "tenths": 10}
)

func counted(belowTwenty, tens string) map[string]int {
	values := map[string]int{}
	for i, word := range strings.Fields(belowTwenty) {
		values[word] = i
	}
	for i, word := range strings.Fields(tens) {
		values[word] = 20 + 10*i
	}
	return values
}

// wordCursor steps through words that are joined by a hyphen or a few blanks.
type wordCursor struct {
	text string
	// end is where the last word that was taken ends.
	end int
}

func (w wordCursor) next() (word string, after wordCursor) {
	start := w.end
	if start > 0 {
		if rest := w.text[start:]; strings.HasPrefix(rest, "-") || strings.HasPrefix(rest, " ") {
			start++
		}
		if strings.HasPrefix(w.text[start:], "\n") {
			start = len(w.text) - len(strings.TrimLeft(w.text[start+1:], " "))
		}
	}
	word = fold.FirstWord(w.text[start:])
	return word, wordCursor{w.text, start + len(word)}
}

// take steps over the words if they all come next.
func (w *wordCursor) take(words ...string) bool {
	at := *w
	for _, want := range words {
		var word string
		if word, at = at.next(); word != want {
			return false
		}
	}
	*w = at
	return true
}

// belowHundred takes a number such as twelve, twenty-five or twenty-first.
func (w *wordCursor) belowHundred() (n int, isOrdinal, ok bool) {
	word, after := w.next()
	if n, ok = ordinals[word]; ok {
		*w = after
		return n, true, true
	}
	if n, ok = cardinals[word]; !ok {
		return 0, false, false
	}
	*w = after
	if n >= 20 {
		word, after = w.next()
		if unit := max(cardinals[word], ordinals[word]); 0 < unit && unit < 10 {
			*w = after
			return n + unit, ordinals[word] > 0, true
		}
	}
	return n, false, true
}

// EnglishAt reads the number below 100, cardinal or ordinal, that text begins with. Its size is 0 if there is none.
func EnglishAt(text string) (n, size int) {
	w := wordCursor{text: text}
	n, _, _ = w.belowHundred()
	return n, w.end
}

// group takes the number before a thousand or a million: "two hundred and five", "one and a half", "half a", "a".
func (w *wordCursor) group() (value decimal.Decimal, isLast, ok bool) {
	word, after := w.next()
	switch word {
	case "half":
		*w = after
		if word, _ := after.afterArticle().next(); multipliers[word] > 0 {
			*w = after.afterArticle()
		}
		return decimal.New(5, -1), false, true
	case "a":
		if word, _ := after.next(); multipliers[word] == 0 {
			return value, false, false
		}
		*w, value = after, decimal.NewFromInt(1)
	default:
		n, isOrdinal, ok := w.belowHundred()
		if !ok {
			return value, false, false
		}
		if value = decimal.NewFromInt(int64(n)); isOrdinal {
			return value, true, true
		}
	}
	if w.take("hundred") {
		value = value.Shift(2)
		rest := *w
		rest.take("and")
		// In "one hundred and two hundred", the two begins another number.
		if n, _, ok := rest.belowHundred(); ok && !rest.take("hundred") {
			*w, value = rest, value.Add(decimal.NewFromInt(int64(n)))
		}
	}
	return w.withFraction(value), false, true
}

func (w wordCursor) afterArticle() wordCursor {
	w.take("a")
	return w
}

// withFraction reads on in "two thirds", "two and a half", "two point five" and "two and 50/100".
func (w *wordCursor) withFraction(whole decimal.Decimal) decimal.Decimal {
	if word, after := w.next(); whole.LessThan(decimal.NewFromInt(parts[word])) {
		*w = after
		return whole.Div(decimal.NewFromInt(parts[word]))
	}
	if rest := *w; rest.take("point") {
		for place := int32(-1); place > -10; place-- {
			word, after := rest.next()
			digit, ok := cardinals[word]
			if !ok || digit > 9 {
				break
			}
			*w, rest, whole = after, after, whole.Add(decimal.New(int64(digit), place))
		}
	} else if rest.take("and") {
		if part, size := fractionAt(strings.TrimPrefix(rest.text[rest.end:], " ")); size > 0 {
			w.end = rest.end + 1 + size
			return whole.Add(part)
		}
		count, rest := rest.next()
		if word, after := rest.next(); parts[word] > 0 && (count == "a" || cardinals[count] > 0) {
			*w = after
			return whole.Add(decimal.NewFromInt(int64(max(1, cardinals[count]))).Div(decimal.NewFromInt(parts[word])))
		}
	}
	return whole
}

// readEnglish emits the number in words that text begins with, and returns its size.
func readEnglish(text string, emit emitter) (size int) {
	var total decimal.Decimal
	var previous int64
	for w := (wordCursor{text: text}); ; {
		value, isLast, ok := w.group()
		if !ok {
			break
		}
		word, after := w.next()
		factor := multipliers[word]
		if isLast || factor == 0 {
			total, size = total.Add(value), w.end
			break
		}
		if previous > 0 && factor >= previous { // "one million and two million"
			break
		}
		total, size, previous, w = total.Add(value.Mul(decimal.NewFromInt(factor))), after.end, factor, after
		if strings.HasPrefix(text[w.end:], ", ") {
			w.end++
		}
		w.take("and")
	}
	if size == 0 {
		return 0
	}
	if w := (wordCursor{text, size}); w.take("percent") || w.take("per", "cent") {
		emit(plain(total.Shift(-2)), w.end, 0)
	} else if w.take("dollars", "and") {
		if cents, _, ok := w.belowHundred(); ok && w.take("cents") {
			total, size = total.Add(decimal.New(int64(cents), -2)), w.end
		}
	}
	eachRounding(total, func(value jsonvalue.Decimal) { emit(value, size, 0) })
	return size
}
