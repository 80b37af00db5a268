package extract

import (
	"encoding/json"
	"slices"

	"winnow/internal/accuracy/vote"
	"winnow/internal/task/schema"
)

// Difference is a place in which some reading does not agree with the record.
type Difference struct {
	// Path is in the record or, if that has no value there, in the first reading that has one.
	Path string `json:"path"`
	// Value is the record's, and Given has each reading's. They are nil where there is none.
	Value json.RawMessage   `json:"value"`
	Given []json.RawMessage `json:"given"`
	// Agreed counts the readings that gave Value or, if that is nil, that gave a record without a value there.
	Agreed int `json:"agreed"`
}

// Differences lists the values of a record that not every reading gave, and then those that some gave and the record lacks.
func (v *Voting) Differences(record json.RawMessage, shape *schema.Shape) (found []Difference) {
	for _, b := range vote.Ballots(record, v.Readings, shape) {
		if agreed := b.Agreed(); agreed < vote.CountAsked(v.Readings, b.Path) {
			found = append(found, Difference{b.Path, b.JSON, valuesOf(b.Votes), agreed})
		}
	}
	withRecord := append(slices.Clip(v.Readings), vote.Reading{Record: record})
	for i, r := range v.Readings {
		if r.Record == nil || slices.Equal(r.Record, record) {
			continue
		}
		for _, b := range vote.Ballots(r.Record, withRecord, shape) {
			given, kept := valuesOf(b.Votes[:len(v.Readings)]), b.Votes[len(v.Readings)]
			if kept.JSON == nil && !slices.ContainsFunc(given[:i], func(value json.RawMessage) bool { return value != nil }) {
				found = append(found, Difference{Path: b.Path, Given: given, Agreed: v.countOmissions(given)})
			}
		}
	}
	return found
}

// countOmissions counts the readings that have a record, and gave no value.
func (v *Voting) countOmissions(given []json.RawMessage) (n int) {
	for i, r := range v.Readings {
		if r.Record != nil && given[i] == nil {
			n++
		}
	}
	return n
}

func valuesOf(votes []vote.Vote) []json.RawMessage {
	values := make([]json.RawMessage, len(votes))
	for i, v := range votes {
		values[i] = v.JSON
	}
	return values
}
