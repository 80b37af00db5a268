package simulate

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/llm"
	"winnow/internal/task"
	"winnow/internal/task/schema"
)

// shownItems finds the numbered items of a request for a new field in a list, and the document before them.
func shownItems(messages []llm.Message) (document string, items json.RawMessage) {
	for i, m := range slices.Backward(messages) {
		before, after, found := strings.Cut(m.Content, task.ItemsIntro)
		if line, _, _ := strings.Cut(after, "\n"); found && i > 0 && json.Valid([]byte(line)) {
			if i > 1 && messages[i-1].Role == llm.User { // some APIs get the two as one message
				return messages[i-1].Content, json.RawMessage(line)
			}
			return before[:max(0, strings.LastIndexByte(before, '('))], json.RawMessage(line)
		}
	}
	return "", nil
}

// answerForItems takes the task's record or, if that has no item to copy, a made-up one that has.
func (t *knownTask) answerForItems(document string, shown json.RawMessage) string {
	if answer, ok := withItems(json.RawMessage(t.ground(t.record, document)), shown); ok {
		return string(answer)
	}
	for record := range candidates(t.version, rand.New(rand.NewPCG(1, 1))) {
		if answer, ok := withItems(json.RawMessage(t.ground(record, document)), shown); ok {
			return string(answer)
		}
	}
	return t.record
}

// withItems gives each list of a record a copy of its first item for every item that is shown, with that one's number.
func withItems(record, shown json.RawMessage) (_ json.RawMessage, ok bool) {
	if jsonvalue.KindOf(shown) == jsonvalue.Array {
		items, own := jsonvalue.Items(shown), jsonvalue.Items(record)
		for i, item := range items {
			if len(own) == 0 {
				return nil, false
			} else if items[i], ok = withItems(own[0], item); !ok {
				return nil, false
			}
		}
		return jsonvalue.JoinItems(items), true
	}
	members := jsonvalue.Members(record)
	for _, m := range jsonvalue.Members(shown) {
		isNumbered := strings.Contains(string(m.Value), `"`+schema.ItemKey+`":`)
		switch i := slices.IndexFunc(members, func(own jsonvalue.Member) bool { return own.Name == m.Name }); {
		case m.Name == schema.ItemKey:
			members = append(members, m)
		case i >= 0 && jsonvalue.KindOf(m.Value) == jsonvalue.Null:
			members[i] = m
		case i < 0 && isNumbered:
			return nil, false
		case i >= 0 && (isNumbered || string(m.Value) == "[]"):
			if members[i].Value, ok = withItems(members[i].Value, m.Value); !ok {
				return nil, false
			}
		}
	}
	return jsonvalue.Join(members), jsonvalue.KindOf(record) == jsonvalue.Object
}

// hasFieldsOf reports whether the task has every field of the schema in a prompt, which may ask for some inner ones alone.
func (t *knownTask) hasFieldsOf(prompt string) bool {
	_, rest, _ := strings.Cut(prompt, "JSON Schema:\n")
	var shown json.RawMessage
	return json.NewDecoder(strings.NewReader(rest)).Decode(&shown) == nil && declares(t.version.Schema().Shape(), shown)
}

func declares(shape *schema.Shape, shown json.RawMessage) bool {
	keywords := jsonvalue.Members(shown)
	if items := jsonvalue.Find(keywords, "items"); items != nil {
		return declares(shape.Item(0), items)
	}
	return !slices.ContainsFunc(jsonvalue.Members(jsonvalue.Find(keywords, "properties")), func(m jsonvalue.Member) bool {
		return m.Name != schema.ItemKey && (!shape.Declares(m.Name) || !declares(shape.Member(m.Name), m.Value))
	})
}
