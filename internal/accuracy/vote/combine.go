package vote

import (
	"bytes"
	"encoding/json"
	"slices"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/schema"
)

// Differ reports whether a tie-break is needed. A reading with no record differs from one that has one.
func Differ(readings []Reading, shape *schema.Shape) bool {
	if len(readings) == 0 {
		return false
	}
	first := readings[0].Record
	key := matching.Key(shape.WithNumbers(first), shape)
	return slices.ContainsFunc(readings[1:], func(r Reading) bool {
		return (r.Record == nil) != (first == nil) || matching.Key(shape.WithNumbers(r.Record), shape) != key
	})
}

// Combine returns the majority's record if accepts passes it, and otherwise the single reading that is closest
// to it. from is the index of that reading in both cases. A reading with no record does not vote, and if
// none has one, the record is nil.
func Combine(readings []Reading, shape *schema.Shape, accepts func(json.RawMessage) bool) (record json.RawMessage, from int) {
	var records []json.RawMessage
	for _, r := range readings {
		if r.Record != nil {
			records = append(records, shape.WithNumbers(r.Record))
		}
	}
	if records == nil {
		return nil, 0
	}
	record = majority(records, shape)
	ballots := Ballots(record, readings, shape)
	from = closest(ballots, readings)
	// An item can be so mixed that it no longer resembles the one that gave it a value.
	mixed := slices.ContainsFunc(ballots, func(b Ballot) bool { return b.Agreed() == 0 })
	// A reading that is the majority's record keeps its own spelling of decimals.
	if mixed || bytes.Equal(record, shape.WithNumbers(readings[from].Record)) || !accepts(record) {
		return readings[from].Record, from
	}
	return record, from
}

// closest finds the reading that the fewest values would have to be added to or taken from, to give the record.
func closest(ballots []Ballot, readings []Reading) (best int) {
	least := -1
	for i, r := range readings {
		changes := len(ballots) + len(jsonvalue.Values(r.Record))
		for _, b := range ballots {
			if b.Votes[i].Same {
				changes -= 2
			}
		}
		if r.Record != nil && (least < 0 || changes < least) {
			best, least = i, changes
		}
	}
	return best
}
