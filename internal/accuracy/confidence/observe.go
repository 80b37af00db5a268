package confidence

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"winnow/internal/accuracy/vote"
	"winnow/internal/jsonvalue"
	"winnow/internal/lists"
)

// unknown stands for a signal that a value lacks. The regression puts the signal's mean in its place.
var unknown = math.NaN()

// observation is what a value's own job says of it.
type observation struct {
	phrase
	opinions []opinion
	// logprob may be unknown.
	logprob   float64
	unchecked bool
	job       *jobFacts
}

func (v *observation) isMissing() bool { return v.isWritten && !v.found }

// jobFacts are the same for all the values of a record.
type jobFacts struct {
	repaired, reasked, fallback, unread bool
	// agreement is the share of the record's values that all readings gave. It may be unknown.
	agreement float64
}

// opinion is how one reading stands to a value.
type opinion struct {
	model  string
	stance stance
}

type stance int

const (
	same stance = iota
	absent
	longer
	shorter
	different
)

func observe(a *Answer) []*observation {
	phrases := locate(a.Text, a.Record)
	job := &jobFacts{repaired: a.Repaired, reasked: a.Reasked, fallback: a.Fallback, unread: a.Unread, agreement: unknown}
	unchecked := map[string]bool{}
	for _, path := range a.Unchecked {
		unchecked[path] = true
	}
	ofValue := logprobsOf(a)
	values := make([]*observation, len(phrases))
	for i, p := range phrases {
		values[i] = &observation{phrase: p, logprob: ofValue[i], unchecked: unchecked[dotted(p.path)], job: job}
	}
	if len(a.Readings) > 1 {
		for i, ballot := range vote.Ballots(a.Record, a.Readings, a.Shape) {
			values[i].opinions = opinionsOn(ballot, a.Readings)
		}
		job.agreement = share(values, func(v *observation) bool { return v.shareOf(same) == 1 })
	}
	return values
}

func opinionsOn(ballot vote.Ballot, readings []vote.Reading) []opinion {
	if vote.CountAsked(readings, ballot.Path) < 2 {
		return nil
	}
	opinions := make([]opinion, 0, len(readings))
	for i, v := range ballot.Votes {
		if readings[i].WasAsked(ballot.Path) {
			opinions = append(opinions, opinion{readings[i].Model, stanceOf(v, ballot.JSON)})
		}
	}
	return opinions
}

func stanceOf(v vote.Vote, value json.RawMessage) stance {
	switch {
	case v.Same:
		return same
	case v.JSON == nil:
		return absent
	case jsonvalue.KindOf(value) != jsonvalue.String:
		return different
	}
	ours, theirs := strings.ToLower(spellingOf(value)), strings.ToLower(spellingOf(v.JSON))
	switch {
	case strings.Contains(theirs, ours):
		return longer
	case strings.Contains(ours, theirs):
		return shorter
	default:
		return different
	}
}

// shareOf is the share of the other readings that take a stance. One reading gave the value, and is not counted.
func (v *observation) shareOf(s stance) float64 {
	if v.opinions == nil {
		return unknown
	}
	n := lists.Count(v.opinions, func(o opinion) bool { return o.stance == s })
	if s == same {
		n = max(n-1, 0)
	}
	return min(float64(n)/float64(len(v.opinions)-1), 1)
}

// logprobsOf has an entry for each value of a record. A vote may have moved a
// value, so it is looked for by its field too. One that the lead did not give has none.
func logprobsOf(a *Answer) []float64 {
	values := jsonvalue.Values(a.Record)
	logprobs := slices.Repeat([]float64{unknown}, len(values))
	if a.Logprobs == nil {
		return logprobs
	}
	lead := values
	if len(a.Readings) > 0 {
		lead = jsonvalue.Values(a.Readings[0].Record)
	}
	given := map[[2]string]float64{}
	for _, v := range lead {
		if logprob, ok := a.Logprobs[v.Path]; ok {
			given[[2]string{v.Path, spellingOf(v.JSON)}], given[[2]string{v.Field, spellingOf(v.JSON)}] = logprob, logprob
		}
	}
	for i, v := range values {
		for _, place := range []string{v.Field, v.Path} {
			if logprob, ok := given[[2]string{place, spellingOf(v.JSON)}]; ok {
				logprobs[i] = logprob
			}
		}
	}
	return logprobs
}

func share[T any](items []T, counts func(T) bool) float64 {
	return float64(lists.Count(items, counts)) / float64(max(len(items), 1))
}
