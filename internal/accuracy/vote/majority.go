package vote

import (
	"encoding/json"
	"slices"

	"winnow/internal/jsonvalue"
	"winnow/internal/lists"
	"winnow/internal/task/schema"
)

// majority returns what most readings have in one place, and of equals the earliest. To have no value there
// is a vote too. All objects count as one answer and all lists as another, and their parts are then voted on.
// The result is nil if the place should be left out.
func majority(given []json.RawMessage, shape *schema.Shape) json.RawMessage {
	answers := lists.Map(given, answerOf)
	first := earliestOfMost(answers)
	winner, kind := given[first], jsonvalue.KindOf(given[first])
	if answers[first] == noValue || kind != jsonvalue.Object && kind != jsonvalue.Array {
		return winner
	}
	// Readings that have something else in this place still vote against each part, but they decide no tie.
	var voters []json.RawMessage
	for i, value := range given {
		if answers[i] == answers[first] {
			voters = append(voters, value)
		}
	}
	voters = append(voters, make([]json.RawMessage, len(given)-len(voters))...)

	var voted json.RawMessage
	switch {
	case kind == jsonvalue.Object:
		voted = majorityObject(voters, shape)
	case shape.IsTuple():
		voted = majorityTuple(voters, shape)
	default:
		voted = majorityList(voters, shape)
	}
	if jsonvalue.IsEmpty(voted) { // No part has a majority, though most readings say that something is here.
		return winner
	}
	return voted
}

const noValue = ""

func answerOf(value json.RawMessage) string {
	switch kind := jsonvalue.KindOf(value); {
	case jsonvalue.IsEmpty(value):
		return noValue
	case kind == jsonvalue.Object, kind == jsonvalue.Array:
		return string(kind)
	default:
		return matching.Key(value, nil)
	}
}

// earliestOfMost returns the index of the most frequent answer, and of equally frequent ones the earliest.
func earliestOfMost[T comparable](answers []T) (best int) {
	counts := map[T]int{}
	for _, answer := range answers {
		counts[answer]++
	}
	for i, answer := range answers {
		if counts[answer] > counts[answers[best]] {
			best = i
		}
	}
	return best
}

func majorityObject(objects []json.RawMessage, shape *schema.Shape) json.RawMessage {
	var members []jsonvalue.Member
	for _, s := range memberSlots(objects) {
		if value := majority(s.given, shape.Member(s.name)); value != nil {
			members = append(members, jsonvalue.Member{Name: s.name, Value: value})
		}
	}
	return jsonvalue.Join(members)
}

// majorityTuple ends at the first position that is left out, since no later item may move up.
func majorityTuple(tuples []json.RawMessage, shape *schema.Shape) json.RawMessage {
	var items []json.RawMessage
	for i, s := range itemSlots(tuples, shape) {
		item := majority(s.given, shape.Item(i))
		if item == nil {
			break
		}
		items = append(items, item)
	}
	return jsonvalue.JoinItems(items)
}

// majorityList keeps the items that most readings have. Only those readings vote on an item's values.
func majorityList(lists []json.RawMessage, shape *schema.Shape) json.RawMessage {
	slots := itemSlots(lists, shape)
	// If every reading has more items than have a majority, they differ on what an item
	// is, not on whether it is there. So the first reading's own items make up the number.
	lacking := len(slots)
	for _, list := range lists {
		lacking = min(lacking, len(jsonvalue.Items(list)))
	}
	for _, s := range slots {
		if s.hasMajority() {
			lacking--
		}
	}
	var items []json.RawMessage
	for _, s := range slots {
		if !s.hasMajority() {
			if lacking <= 0 || s.given[0] == nil {
				continue
			}
			lacking--
		}
		given := slices.DeleteFunc(s.given, func(item json.RawMessage) bool { return item == nil })
		items = append(items, majority(given, shape.Item(0)))
	}
	return jsonvalue.JoinItems(items)
}

// hasMajority reports whether more readings have the item than lack it, or as many with the first among them.
func (s *slot) hasMajority() bool {
	has := make([]bool, len(s.given))
	for i, item := range s.given {
		has[i] = item != nil
	}
	return has[earliestOfMost(has)]
}
