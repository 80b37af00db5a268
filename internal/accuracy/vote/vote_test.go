package vote

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"winnow/internal/task/schema"
)

// readingsOf takes "" for a reading with no record.
func readingsOf(records ...string) []Reading {
	readings := make([]Reading, len(records))
	for i, record := range records {
		if record != "" {
			readings[i].Record = json.RawMessage(record)
		}
	}
	return readings
}

func acceptAll(json.RawMessage) bool { return true }

// counts lists how many readings gave each value of a record, in order.
func counts(record json.RawMessage, readings []Reading, shape *schema.Shape) string {
	var agreed []string
	for _, b := range Ballots(record, readings, shape) {
		agreed = append(agreed, fmt.Sprint(b.Agreed()))
	}
	return strings.Join(agreed, " ")
}

func TestCombine(t *testing.T) {
	const (
		bolt, nut = `{"sku":"bolt","qty":1,"currency":"USD"}`, `{"sku":"nut","qty":2,"currency":"USD"}`
		fee, tip  = `{"sku":"fee","qty":3,"currency":"USD"}`, `{"sku":"tip","qty":4,"currency":"USD"}`
	)
	list := func(items ...string) string { return "[" + strings.Join(items, ",") + "]" }
	for _, c := range []struct {
		name         string
		records      []string
		want, agreed string
	}{
		{"each value has its own majority", []string{`{"a":1,"b":5}`, `{"a":2,"b":5}`, `{"a":2,"b":6}`}, `{"a":2,"b":5}`, "2 2"},
		{"of two, the first", []string{`{"a":1,"b":2}`, `{"a":3,"c":4}`}, `{"a":1,"b":2}`, "1 1"},
		{"no average", []string{`{"a":10}`, `{"a":11}`, `{"a":12}`}, `{"a":10}`, "1"},
		{"two against two", []string{`{"a":1}`, `{"a":2}`, `{"a":2}`, `{"a":1}`}, `{"a":1}`, "2"},
		{"a tie-break decides among three", []string{`{"a":1}`, `{"a":2}`, `{"a":3}`, `{"a":3}`}, `{"a":3}`, "2"},
		{"the lead's spelling and order", []string{`{"b":1.50,"a":1e2}`, `{"a":100,"b":1.5}`}, `{"b":1.50,"a":1e2}`, "2 2"},
		{"every digit counts", []string{`[9007199254740993]`, `[9007199254740992]`}, `[9007199254740993]`, "1"},
		{"case and type count", []string{`{"a":"x","b":1}`, `{"a":"X","b":"1"}`}, `{"a":"x","b":1}`, "1 1"},
		{"no value is a vote, however it is spelt", []string{`{"a":1,"b":2}`, `{"a":null}`, `{"a":"","b":[]}`}, `{"a":null}`, ""},
		{"a value that the lead left out", []string{`{"a":1,"c":3}`, `{"a":1,"b":2}`, `{"b":2,"c":3}`}, `{"a":1,"b":2,"c":3}`, "2 2 2"},
		{"false and zero are values", []string{`{}`, `{"a":false,"b":0}`, `{"a":false,"b":-0.0}`}, `{"a":false,"b":0}`, "2 2"},
		{"no record is no vote", []string{`{"a":1}`, "", ""}, `{"a":1}`, "1"},
		{"a lead with no record", []string{"", `{"a":1}`, `{"a":2}`}, `{"a":1}`, "1"},
		{"types that differ", []string{`{"a":"x"}`, `{"a":{"b":1}}`, `{"a":{"b":2}}`}, `{"a":{"b":1}}`, "1"},
		{"a missing object votes against its values", []string{`{"o":{"a":1,"b":2}}`, `{"o":{"a":1}}`, `{}`}, `{"o":{"a":1}}`, "2"},
		{"no value has a majority", []string{`{"a":1}`, `{"b":1}`, `{"c":1}`}, `{"a":1}`, "1"},

		{"lists in another order", []string{list(bolt, nut), list(nut, bolt)}, list(bolt, nut), "2 2 2 2 2 2"},
		{"a missed item goes where it stood", []string{list(bolt, fee), list(bolt, nut, fee), list(nut, bolt, fee)}, list(bolt, nut, fee), "3 3 3 2 2 2 3 3 3"},
		{"an item of one in three", []string{list(bolt, fee), list(bolt, tip), list(bolt)}, list(bolt), "3 3 3"},
		{"a currency does not make two items one", []string{list(bolt, fee), list(bolt, tip)}, list(bolt, fee), "2 2 2 1 1 1"},
		{"repeated rows are counted", []string{list(bolt), list(bolt, bolt, bolt), list(bolt, bolt)}, list(bolt, bolt), "3 3 3 2 2 2"},
		{"scalars", []string{`["a","b","x"]`, `["c","b","a"]`, `["b","c"]`}, `["c","a","b"]`, "2 2 3"},
		{"each reading has another item", []string{`["a","red"]`, `["a","blue"]`, `["a","green"]`}, `["a","red"]`, "3 1"},
		{
			"an item in three spellings",
			[]string{`[{"n":"Hex bolt, M8","q":1},{"n":"Nut"}]`, `[{"n":"HEX BOLT M8","q":2}]`, `[{"n":"Hex bolts M8","q":2},{"n":"Washer"}]`},
			`[{"n":"Hex bolt, M8","q":2}]`, "1 2",
		},
		{
			"a similar item does not part two equal ones",
			[]string{`["steel bolt"]`, `["steel bolt","steel bolts"]`, `["steel bolts"]`}, `["steel bolt","steel bolts"]`, "2 2",
		},
		{
			"lists in lists",
			[]string{`[{"id":"a","l":[1,2]},{"id":"b","l":[3]}]`, `[{"id":"b","l":[3,4]},{"id":"a","l":[2]}]`, `[{"id":"a","l":[2]},{"id":"b","l":[3,4]}]`},
			`[{"id":"a","l":[2]},{"id":"b","l":[3,4]}]`, "3 3 3 3 2",
		},
	} {
		readings := readingsOf(c.records...)
		record, _ := Combine(readings, nil, acceptAll)
		if agreed := counts(record, readings, nil); string(record) != c.want || agreed != c.agreed {
			t.Errorf("%s: got %s with counts %q, want %s with %q", c.name, record, agreed, c.want, c.agreed)
		}
	}
}

func TestARefusedMajorityGivesWayToTheClosestReading(t *testing.T) {
	readings := readingsOf(`{"net":9,"tax":3,"total":12}`, "", `{"net":10,"tax":2,"total":12}`, `{"net":10,"tax":1,"total":11}`)
	var offered string
	record, from := Combine(readings, nil, func(r json.RawMessage) bool { offered = string(r); return false })
	if offered != `{"net":10,"tax":3,"total":12}` || string(record) != string(readings[0].Record) || from != 0 {
		t.Errorf("after refusing %s, got %s from %d", offered, record, from)
	}
	readings = readingsOf(`{"type":"card","last4":"1234"}`, `{"type":"bank","iban":"DE1"}`, `{"type":"bank","iban":"DE2"}`)
	record, from = Combine(readings, nil, func(r json.RawMessage) bool { return strings.Contains(string(r), "iban") })
	if string(record) != string(readings[1].Record) || from != 1 {
		t.Errorf("of two kinds of payment, got %s from %d", record, from)
	}
	if record, _ := Combine(readingsOf("", ""), nil, acceptAll); record != nil {
		t.Errorf("got %s from no records", record)
	}
}

func TestTuplesAreLinedUpByPosition(t *testing.T) {
	s, err := schema.Compile([]byte(`{"type":"array","items":{"type":"array","prefixItems":[{"type":"number"},{"type":"number"},{"type":"number"}]}}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	if !Differ(readingsOf(`[[1,2,3]]`, `[[2,1,3]]`), s.Shape()) || Differ(readingsOf(`[[1,2,3],[2,1,3]]`, `[[2,1,3],[1,2,3]]`), s.Shape()) {
		t.Error("the order should count within a tuple, and not between tuples")
	}
	readings := readingsOf(`[[1,2,3],[7,8,9]]`, `[[7,8,9],[2,1,3]]`, `[[2,1,3],[7,8,9]]`)
	record, _ := Combine(readings, s.Shape(), acceptAll)
	if agreed := counts(record, readings, s.Shape()); string(record) != `[[2,1,3],[7,8,9]]` || agreed != "2 2 3 3 3 3" {
		t.Errorf("got %s with counts %s", record, agreed)
	}
}

func TestDiffer(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{`{"a":1.0,"l":[1,2]}`, `{"l":[2,1],"a":1}`, false},
		{`{"a":null,"b":"","c":[],"d":{"e":null}}`, `{}`, false},
		{`{"a":"\u00e9"}`, `{"a":"é"}`, false},
		{"", "", false},
		{`{}`, "", true},
		{`{"a":"x"}`, `{"a":"X"}`, true},
		{`{"a":true}`, `{"a":"true"}`, true},
		{`[1]`, `[1,1]`, true},
		{`[[1],[2]]`, `[[1,2]]`, true},
		{`[{"a":1,"b":2},{"a":3,"b":4}]`, `[{"a":1,"b":4},{"a":3,"b":2}]`, true},
	} {
		if got := Differ(readingsOf(c.a, c.b), nil); got != c.want {
			t.Errorf("%s and %s: got %v", c.a, c.b, got)
		}
	}
}

func TestBallotsShowWhatEachReadingHas(t *testing.T) {
	readings := readingsOf(`{"l":[{"n":"bolt","q":1}]}`, `{"l":[{"n":"nut"},{"n":"bolt","q":2}]}`, `{"l":[{"n":"bolt","q":null}]}`, "")
	b := Ballots(readings[0].Record, readings, nil)[1]
	got := b.Path
	for _, v := range b.Votes {
		got += fmt.Sprintf(" %s:%v", v.JSON, v.Same)
	}
	if want := "l[0].q 1:true 2:false :false :false"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
