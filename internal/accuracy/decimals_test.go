package accuracy

import (
	"encoding/json"
	"maps"
	"testing"

	"winnow/internal/accuracy/vote"
	"winnow/internal/task/schema"
)

func TestSpellingsOfADecimalAgreeWithGoldAndWithEachOther(t *testing.T) {
	s, err := schema.Compile([]byte(`{"type":"object","properties":{"code":{"type":"string"},"total":{"type":["number","string"]}}}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	quoted, plain := json.RawMessage(`{"code":"1.0","total":"12.50"}`), json.RawMessage(`{"code":"1.0","total":12.5}`)

	got := Matching{Shape: s.Shape()}.Judge(quoted, json.RawMessage(`{"code":"1","total":12.5}`))
	if want := map[string]bool{"code": false, "total": true}; !maps.Equal(got, want) {
		t.Errorf("the verdicts are %v, want %v", got, want)
	}

	readings := []vote.Reading{{Record: quoted}, {Record: plain}}
	record, _ := vote.Combine(readings, s.Shape(), func(json.RawMessage) bool { return true })
	if agreed := vote.Count(record, readings, s.Shape()); vote.Differ(readings, s.Shape()) || agreed["total"] != 2 || string(record) != string(quoted) {
		t.Errorf("the readings gave %s, with the agreement %v", record, agreed)
	}
}
