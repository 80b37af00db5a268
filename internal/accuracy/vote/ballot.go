package vote

import (
	"encoding/json"

	"winnow/internal/jsonvalue"
	"winnow/internal/task/schema"
)

// Ballot is a value of a record, with what each reading has in its place.
type Ballot struct {
	jsonvalue.Value
	// Votes has one entry for each reading, in their order.
	Votes []Vote
}

// Vote is what one reading has in the place of a value.
type Vote struct {
	// JSON is nil if the reading has no value there, or no record. It may be an object or a list.
	JSON json.RawMessage
	// Same says that it is the record's value.
	Same bool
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
func Count(record json.RawMessage, readings []Reading, shape *schema.Shape) Agreement {
	agreement := Agreement{}
	for _, b := range Ballots(record, readings, shape) {
		agreement[b.Path] = b.Agreed()
	}
	return agreement
}

// Ballots lists a record's values in the order of [jsonvalue.Values].
func Ballots(record json.RawMessage, readings []Reading, shape *schema.Shape) []Ballot {
	given := make([]json.RawMessage, len(readings))
	for i, r := range readings {
		given[i] = shape.WithNumbers(r.Record)
	}
	return appendBallots(nil, jsonvalue.Value{JSON: shape.WithNumbers(record)}, given, shape)
}

// appendBallots takes any part of a record, and what each reading has in its place.
func appendBallots(ballots []Ballot, part jsonvalue.Value, given []json.RawMessage, shape *schema.Shape) []Ballot {
	switch jsonvalue.KindOf(part.JSON) {
	case jsonvalue.Object:
		for _, s := range memberSlots(append([]json.RawMessage{part.JSON}, given...)) {
			if s.given[0] != nil {
				ballots = appendBallots(ballots, jsonvalue.Value{Place: part.Member(s.name), JSON: s.given[0]}, s.given[1:], shape.Member(s.name))
			}
		}
	case jsonvalue.Array:
		items := jsonvalue.Items(part.JSON)
		for i, partners := range partnersOf(items, given, shape) {
			ballots = appendBallots(ballots, jsonvalue.Value{Place: part.Item(i), JSON: items[i]}, partners, shape.Item(i))
		}
	default:
		if !jsonvalue.IsEmpty(part.JSON) {
			ballots = append(ballots, Ballot{part, votesOn(part.JSON, given)})
		}
	}
	return ballots
}

// partnersOf finds each item in each of some lists. A partner is nil where that list lacks the item.
func partnersOf(items, lists []json.RawMessage, shape *schema.Shape) [][]json.RawMessage {
	partners := make([][]json.RawMessage, len(items))
	for i := range partners {
		partners[i] = make([]json.RawMessage, len(lists))
	}
	for reading, list := range lists {
		theirs := jsonvalue.Items(list)
		for _, p := range matching.Lists(items, theirs, shape) {
			partners[p.A][reading] = theirs[p.B]
		}
	}
	return partners
}

func votesOn(value json.RawMessage, given []json.RawMessage) []Vote {
	votes := make([]Vote, len(given))
	for i, theirs := range given {
		if !jsonvalue.IsEmpty(theirs) {
			votes[i] = Vote{theirs, jsonvalue.Equal(value, theirs)}
		}
	}
	return votes
}
