package vote

import (
	"encoding/json"

	"winnow/internal/jsonvalue"
)

// Differ reports whether a tie-break is needed. A reading with no record differs from one that has one.
func Differ(readings []Reading) bool {
	for _, r := range readings {
		if (r.Record == nil) != (readings[0].Record == nil) || !jsonvalue.Equal(r.Record, readings[0].Record) {
			return true
		}
	}
	return false
}

// Combine returns the majority's record if accepts passes it, and otherwise the best single reading.
// from is the index of the reading that the record owes most to. If no reading has a record, it returns nil and 0.
func Combine(readings []Reading, accepts func(json.RawMessage) bool) (record json.RawMessage, from int) {
	most := -1
	for i, r := range readings {
		if r.Record == nil {
			continue
		}
		support := 0
		for _, n := range Count(r.Record, readings) {
			support += n - 1
		}
		if support > most {
			record, from, most = r.Record, i, support
		}
	}
	return record, from
}

// Ballot is a value of a record, with what each reading has in its place.
type Ballot struct {
	jsonvalue.Value
	// Votes has one entry for each reading, in their order.
	Votes []Vote
}

// Vote is what one reading has in the place of a value.
type Vote struct {
	// JSON is nil if the reading has no value there, or no record.
	JSON json.RawMessage
	// Same says that it is the record's value.
	Same bool
}

// Ballots lists a record's values in the order of [jsonvalue.Values], with lists lined up by content.
func Ballots(record json.RawMessage, readings []Reading) []Ballot {
	given := make([]map[string]json.RawMessage, len(readings))
	for i, r := range readings {
		given[i] = map[string]json.RawMessage{}
		for _, v := range jsonvalue.Values(r.Record) {
			given[i][v.Path] = v.JSON
		}
	}
	var ballots []Ballot
	for _, v := range jsonvalue.Values(record) {
		b := Ballot{Value: v}
		for i := range readings {
			b.Votes = append(b.Votes, Vote{given[i][v.Path], jsonvalue.Equal(given[i][v.Path], v.JSON)})
		}
		ballots = append(ballots, b)
	}
	return ballots
}

// Agreed counts the readings that gave the value.
func (b Ballot) Agreed() (n int) {
	for _, v := range b.Votes {
		if v.Same {
			n++
		}
	}
	return n
}

// Count says how many readings gave each value of a record.
func Count(record json.RawMessage, readings []Reading) Agreement {
	agreement := Agreement{}
	for _, b := range Ballots(record, readings) {
		agreement[b.Path] = b.Agreed()
	}
	return agreement
}
