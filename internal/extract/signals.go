package extract

import (
	"slices"

	"winnow/internal/accuracy/vote"
	"winnow/internal/jsonvalue"
	"winnow/internal/task/rules"
	"winnow/internal/task/schema"
)

// signals returns what a condition for review can know of a record. One with no voting had one reading.
func (end *End) signals(shape *schema.Shape) rules.Signals {
	s := rules.Signals{Readings: 1, LeastAgreed: 1, Fallback: end.Fallback}
	if end.Score != nil {
		s.Confidence = end.Score.Confidence
	}
	if v := end.Voting; v != nil {
		s.Readings, s.Agreed, s.LeastAgreed = len(v.Readings), v.Agreed, len(v.Readings)
		for _, d := range v.Differences(end.Record, shape) {
			s.LeastAgreed = min(s.LeastAgreed, d.Agreed)
		}
		records := slices.DeleteFunc(slices.Clone(v.Readings), func(r vote.Reading) bool { return r.Record == nil })
		s.LeastAgreed = min(s.LeastAgreed, len(records)) // even if the record has no value
		return s
	}
	s.Agreed = map[string]int{}
	for _, value := range jsonvalue.Values(end.Record) {
		s.Agreed[value.Path] = 1
	}
	return s
}
