package extract

import (
	"math/big"
	"slices"

	"winnow/internal/accuracy/vote"
	"winnow/internal/jsonvalue"
	"winnow/internal/lists"
	"winnow/internal/task/rules"
	"winnow/internal/task/schema"
)

// signals returns what a condition for review can know of a record. One with no voting had one reading.
func (end *End) signals(shape *schema.Shape) rules.Signals {
	s := rules.Signals{Readings: 1, Agreement: big.NewRat(1, 1), Fallback: end.Fallback}
	if end.Score != nil {
		s.Confidence = end.Score.Confidence
	}
	if v := end.Voting; v != nil {
		s.Readings, s.Agreed, s.Unasked = len(v.Readings), v.Agreed, map[string]int{}
		for _, r := range v.Readings {
			for _, path := range r.Unasked {
				s.Unasked[path]++
			}
		}
		records := lists.Count(v.Readings, func(r vote.Reading) bool { return r.Record != nil })
		shares := []*big.Rat{big.NewRat(int64(records), int64(s.Readings))} // even if the record has no value
		for _, d := range v.Differences(end.Record, shape) {
			shares = append(shares, big.NewRat(int64(d.Agreed), int64(max(1, s.Readings-s.Unasked[d.Path]))))
		}
		s.Agreement = slices.MinFunc(shares, (*big.Rat).Cmp)
		return s
	}
	s.Agreed = map[string]int{}
	for _, value := range jsonvalue.Values(end.Record) {
		s.Agreed[value.Path] = 1
	}
	return s
}
