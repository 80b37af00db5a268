package evidence

import (
	"winnow/internal/jsonvalue"
	"winnow/internal/lists"
	"winnow/internal/task/evidence/date"
	"winnow/internal/task/evidence/fold"
	"winnow/internal/task/evidence/number"
	"winnow/internal/task/evidence/phrase"
)

// mostOccurrences bounds the memory for one record. Beyond it, each value gets only its first.
const mostOccurrences = 2 << 20

// finder finds the occurrences of values in one folded text.
type finder struct {
	text        string
	numbers     *number.Reader
	phrases     *phrase.Text
	occurrences int
}

func newFinder(text string) *finder {
	numbers := number.NewReader(text)
	return &finder{text: text, numbers: numbers, phrases: phrase.NewText(text, numbers)}
}

func (f *finder) isCutShort() bool { return f.occurrences >= mostOccurrences }

// add notes an occurrence, and reports whether more are wanted.
func (f *finder) add(v *value, o fold.Occurrence) bool {
	if len(v.Occurrences) == 0 || !f.isCutShort() && (v.wantsAll || !v.hasWhole && (o.Whole || v.isNumber)) {
		v.Occurrences, v.hasWhole = append(v.Occurrences, o), v.hasWhole || o.Whole
		f.occurrences++
	}
	return !v.isComplete() && !f.isCutShort()
}

// find looks for values, in looser spellings only for as long as they are missing.
func (f *finder) find(values []*value) {
	f.findNumbers(values, f.numbers.EachInDigits)
	f.findNumbers(lists.Filter(values, func(v *value) bool { return !v.isSatisfied() }), f.numbers.EachInWords)
	f.findDates(values)
	f.findPhrases(values)
	for _, v := range values {
		v.sort()
	}
}

// findThoroughly looks again, in all spellings.
func (f *finder) findThoroughly(values []*value) {
	values = lists.Filter(values, func(v *value) bool {
		isNew := !v.isDoubted
		v.isDoubted = true
		return isNew
	})
	f.findNumbers(values, f.numbers.EachInWords)
	f.findPhrases(values)
	for _, v := range values {
		v.sort()
	}
}

func (f *finder) findNumbers(values []*value, each func(visit func(number.Amount))) {
	byMagnitude := map[jsonvalue.Decimal][]*value{}
	for _, v := range values {
		if magnitude := v.number; v.hasNumber {
			magnitude.Negative = false
			byMagnitude[magnitude] = append(byMagnitude[magnitude], v)
		}
	}
	if len(byMagnitude) == 0 {
		return
	}
	each(func(a number.Amount) {
		for _, v := range byMagnitude[a.Value] {
			if v.isComplete() || len(v.Occurrences) > 0 && f.isCutShort() || a.Scale != 0 && a.Scale != v.licence().scale {
				continue
			}
			o := fold.OccurrenceAt(f.text, a.Range)
			switch sign := f.numbers.SignOf(a.Range); {
			case v.number.Negative && sign.Negative:
				o.Range = sign.Range
				f.add(v, o)
			case !v.number.Negative && (sign.Positive || v.number.Digits == "" || v.licence().dropsSign):
				f.add(v, o)
			}
		}
	})
}

func (f *finder) findDates(values []*value) {
	var dates []date.Value
	values = lists.Filter(values, func(v *value) bool { return v.IsDate })
	for _, v := range values {
		dates = append(dates, v.date)
	}
	if len(dates) > 0 {
		date.Find(f.text, dates, func(i int, o fold.Occurrence) { f.add(values[i], o) })
	}
}

func (f *finder) findPhrases(values []*value) {
	var seekers []*seeker
	for _, v := range values {
		// What looks like a date may be a code, but 10:30 is not in "10:30 PM".
		if v.isNumber || v.IsDate && (len(v.Occurrences) > 0 || v.date.IsTime()) {
			continue
		}
		seekers = append(seekers, &seeker{f, v, phrase.New(v.text)})
	}
	phrase.Find(f.phrases, seekers)

	seekers = nil
	for _, v := range values {
		if signs := currencySigns[v.text]; signs != nil && !v.isSatisfied() {
			for _, sign := range signs {
				seekers = append(seekers, &seeker{f, v, phrase.New(sign)})
			}
		}
	}
	phrase.Find(f.phrases, seekers)
}

// seeker looks for one spelling of a value.
type seeker struct {
	finder *finder
	value  *value
	phrase phrase.Phrase
}

func (s *seeker) Phrase() phrase.Phrase      { return s.phrase }
func (s *seeker) IsSatisfied() bool          { return s.value.isSatisfied() }
func (s *seeker) Add(o fold.Occurrence) bool { return s.finder.add(s.value, o) }
