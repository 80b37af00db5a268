package confidence

import (
	"encoding/json"
	"slices"
)

// The bounds on what a model is fitted to. Beyond them, more labels gain little.
const (
	MostDocuments = 5000
	MostLabels    = 20_000
	// mostLabelsEach keeps a few long tables from crowding out the other documents.
	mostLabelsEach = 200
	// mostWorthEach is how many labels those of one record count for at most, since its errors go together.
	mostWorthEach = 20
	// mostFacts bounds a stored model to about 6 MB.
	mostFacts = 500_000
)

// Labels gathers what a model is fitted to. It keeps no document's text. The zero value is ready for use.
type Labels struct {
	values []label
	known  map[labelKey]bool
	facts  map[documentKey][]fact
	// factCount is the sum of the lengths in facts.
	factCount int
	// hasNoRoom says that some facts were left out.
	hasNoRoom bool
	newFields []string
}

// label is a model's value with its verdict.
type label struct {
	*observation
	document documentKey
	right    bool
	// worth is what it counts for in a fit, up to 1.
	worth float64
}

type labelKey struct {
	document   documentKey
	path, text string
}

// IsFull reports whether further answers should be left out.
func (l *Labels) IsFull() bool {
	return len(l.values) >= MostLabels || len(l.facts) >= MostDocuments || l.hasNoRoom
}

// Add takes verdicts on an answer's values, by path, and the document's right record, which may be nil.
// It counts the labels that it keeps. A value that a duplicate of the document has given already is left out.
func (l *Labels) Add(a *Answer, verdicts map[string]bool, truth json.RawMessage) Tally {
	if l.known == nil {
		l.known = map[labelKey]bool{}
	}
	document, facts := a.key(), factsOfTruth(a.Text, truth)
	judged := slices.DeleteFunc(observe(a), func(v *observation) bool {
		_, isJudged := verdicts[v.path]
		return !isJudged || l.known[labelKey{document, v.path, v.text}]
	})
	judged = spread(judged, mostLabelsEach)
	before, worth := len(l.values), min(1, mostWorthEach/float64(len(judged)))
	for _, v := range judged {
		isRight := verdicts[v.path]
		l.known[labelKey{document, v.path, v.text}] = true
		l.values, facts = append(l.values, label{v, document, isRight, worth}), append(facts, v.facts(isRight)...)
	}
	l.addFacts(document, facts)
	return tallyOf(l.values[before:])
}

// AddExample takes a document that no model has answered, with its right record.
// It reports false, and leaves it out, if the document has labels already or there is no room.
func (l *Labels) AddExample(text string, record json.RawMessage) bool {
	document := (&Answer{Text: text}).key()
	if _, isKnown := l.facts[document]; isKnown || l.hasNoRoom {
		return false
	}
	return l.addFacts(document, factsOfTruth(text, record))
}

func factsOfTruth(text string, record json.RawMessage) (facts []fact) {
	if record == nil {
		return nil
	}
	for _, p := range spread(locate(text, record), mostLabelsEach) {
		facts = append(facts, p.facts(true)...)
	}
	return facts
}

func (l *Labels) addFacts(document documentKey, facts []fact) bool {
	if l.facts == nil {
		l.facts = map[documentKey][]fact{}
	}
	facts = append(facts, l.facts[document]...)
	slices.Sort(facts)
	facts = slices.Clone(slices.Compact(facts))
	added := len(facts) - len(l.facts[document])
	if l.factCount+added > mostFacts {
		l.hasNoRoom = true
		return false
	}
	l.facts[document], l.factCount = facts, l.factCount+added
	return true
}

// spread picks at most n items, from all over a list. A fixed stride could pick one column of a table and no other.
func spread[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	shuffled(items)
	return items[:n]
}
