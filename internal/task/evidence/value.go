package evidence

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/evidence/date"
	"winnow/internal/task/evidence/fold"
	"winnow/internal/task/evidence/list"
)

// wanted tells apart the values that are looked for.
type wanted struct {
	text     string
	isNumber bool
	// field is set for a number, since it may ask for less than is printed.
	field named
}

// value is a value that is looked for, and its occurrences so far.
type value struct {
	wanted
	list.Sought
	// number is set for a negative number in a string too, since its sign may be written in many ways.
	number    jsonvalue.Decimal
	hasNumber bool
	date      date.Value
	// siblings is the object that it is a member of, and allowed caches its licence.
	siblings map[string]any
	allowed  *licence
	// isNeeded says that it is more than context, wantsAll that all of its occurrences
	// are wanted, and isDoubted that they are wanted in all spellings.
	isNeeded, wantsAll, isDoubted bool
	hasWhole                      bool
}

func newValue(w wanted, siblings map[string]any) *value {
	v := &value{wanted: w, siblings: siblings}
	if w.isNumber || strings.HasPrefix(w.text, "-") {
		v.number, v.hasNumber = jsonvalue.ParseDecimal(w.text)
	}
	if !w.isNumber {
		v.date, v.IsDate = date.Parse(w.text)
	}
	v.IsNumber = w.isNumber || !v.IsDate && !strings.ContainsFunc(w.text, unicode.IsLetter)
	v.IsImplied = v.hasNumber && (v.number.Digits == "" || v.number == jsonvalue.Decimal{Digits: "1", Point: 1})
	return v
}

// isComplete reports whether no further occurrence could change a value's evidence.
func (v *value) isComplete() bool { return v.hasWhole && !v.wantsAll }

// isSatisfied reports whether the looser spellings need not be tried.
func (v *value) isSatisfied() bool { return !v.isDoubted && (len(v.Occurrences) > 0 || !v.isNeeded) }

// sort puts the occurrences in the order of the text, each place once.
func (v *value) sort() {
	slices.SortFunc(v.Occurrences, func(a, b fold.Occurrence) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	v.Occurrences = slices.CompactFunc(v.Occurrences, func(a, b fold.Occurrence) bool { return a.Start == b.Start })
}

// best returns the first occurrence that is a whole token, or else the first.
func (v *value) best() fold.Range {
	return v.Occurrences[max(0, slices.IndexFunc(v.Occurrences, func(o fold.Occurrence) bool { return o.Whole }))].Range
}

// currencySigns lists the signs and words that stand for a currency's code. Several currencies share a sign.
var currencySigns = map[string][]string{
	"USD": {"$"}, "CAD": {"$"}, "AUD": {"$"}, "NZD": {"$"}, "SGD": {"$"}, "HKD": {"$"}, "MXN": {"$"}, "BRL": {"R$"},
	"EUR": {"€", "euro", "euros"}, "GBP": {"£"}, "JPY": {"¥", "円"}, "CNY": {"¥", "元", "RMB"}, "KRW": {"₩", "원"},
	"INR": {"₹", "Rs"}, "ILS": {"₪", `ש"ח`, "NIS"}, "PLN": {"zł"}, "CZK": {"Kč"}, "RUB": {"₽", "руб"}, "TRY": {"₺"},
	"UAH": {"₴", "грн"}, "THB": {"฿"}, "VND": {"₫"}, "PHP": {"₱"}, "NGN": {"₦"}, "SEK": {"kr"}, "NOK": {"kr"}, "DKK": {"kr"},
}
