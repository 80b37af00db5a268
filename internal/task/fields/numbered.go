package fields

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/parse"
	"winnow/internal/task/schema"
)

// A model that is asked for a new field in the items of a list is shown those items, each with a number, and answers by
// those numbers. So no value is paired by its position or by likeness, and a list that a person has edited is no special case.

// Numbered returns the lists of a record that some fields lie in, with a [schema.ItemKey] in each item that show accepts.
// It is nil if no field lies in a list.
func Numbered(record json.RawMessage, fields []schema.FieldPath, show func(item json.RawMessage) bool) json.RawMessage {
	if len(fields) == 0 {
		return nil
	}
	if jsonvalue.KindOf(record) == jsonvalue.Array {
		var shown []json.RawMessage
		for i, item := range jsonvalue.Items(record) {
			if jsonvalue.KindOf(item) == jsonvalue.Object && show(item) {
				shown = append(shown, numberedItem(item, i+1, fields))
			}
		}
		return jsonvalue.JoinItems(shown)
	}
	var lists []jsonvalue.Member
	for _, m := range jsonvalue.Members(record) {
		inner, _ := schema.Inside(fields, m.Name)
		if m.Value = Numbered(m.Value, inner, show); m.Value != nil {
			lists = append(lists, m)
		}
	}
	if lists == nil {
		return nil
	}
	return jsonvalue.Join(lists)
}

func numberedItem(item json.RawMessage, number int, fields []schema.FieldPath) json.RawMessage {
	members := []jsonvalue.Member{{Name: schema.ItemKey, Value: json.RawMessage(strconv.Itoa(number))}}
	for _, m := range jsonvalue.Members(item) {
		inner, _ := schema.Inside(fields, m.Name)
		if lists := Numbered(m.Value, inner, func(json.RawMessage) bool { return true }); lists != nil {
			m.Value = lists
		}
		members = append(members, m)
	}
	return jsonvalue.Join(members)
}

// Keyed turns an answer that fits [schema.Schema.Select] into its keyed form, without any field that was not asked for.
// A number that the answer has twice is there twice.
func Keyed(answer json.RawMessage, fields []schema.FieldPath) json.RawMessage {
	if jsonvalue.KindOf(answer) == jsonvalue.Null {
		return answer
	}
	var members []jsonvalue.Member
	for _, item := range jsonvalue.Items(answer) {
		if number := jsonvalue.Find(jsonvalue.Members(item), schema.ItemKey); jsonvalue.KindOf(number) == jsonvalue.Number {
			members = append(members, jsonvalue.Member{Name: string(number), Value: Keyed(item, fields)})
		}
	}
	for _, m := range jsonvalue.Members(answer) {
		if inner, isWhole := schema.Inside(fields, m.Name); isWhole {
			members = append(members, m)
		} else if inner != nil {
			members = append(members, jsonvalue.Member{Name: m.Name, Value: Keyed(m.Value, inner)})
		}
	}
	return jsonvalue.Join(members)
}

// Repeated lists the places at which a [Keyed] answer says two different things of one item.
func Repeated(answer json.RawMessage, at jsonvalue.Place) (paths []string) {
	members := jsonvalue.Members(answer)
	for _, m := range members {
		if !jsonvalue.Equal(m.Value, jsonvalue.Find(members, m.Name)) {
			paths = append(paths, at.Path)
		}
		paths = append(paths, Repeated(m.Value, at.Member(m.Name))...)
	}
	return paths
}

// Fill returns a record with the fields of a [Keyed] answer, and a problem for each list whose items it does not name once each.
func Fill(record, answer json.RawMessage, fields []schema.FieldPath) (_ json.RawMessage, problems []parse.Problem) {
	record = Copy(record, answer, fields, func(at jsonvalue.Place, items []json.RawMessage, source json.RawMessage) []json.RawMessage {
		partners := make([]json.RawMessage, len(items))
		var faults []string
		for _, m := range jsonvalue.Members(source) {
			switch n, _ := strconv.Atoi(m.Name); {
			case n < 1 || n > len(items):
				faults = append(faults, m.Name+" is not in the list")
			case partners[n-1] != nil:
				faults = append(faults, m.Name+" is there twice")
			default:
				partners[n-1] = m.Value
			}
		}
		for i, item := range items {
			if partners[i] == nil && jsonvalue.KindOf(item) == jsonvalue.Object {
				faults = append(faults, fmt.Sprint(i+1, " is missing"))
			}
		}
		if faults != nil {
			message := fmt.Sprintf("expected each %s of the list once, but %s", schema.ItemKey, strings.Join(faults, ", "))
			problems = append(problems, parse.Problem{Kind: parse.Schema, Path: at.Path, Message: message})
		}
		return partners
	})
	return record, problems
}
