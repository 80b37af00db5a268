package evidence_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"winnow/internal/content"
	"winnow/internal/jsonvalue"
	"winnow/internal/task/evidence"
)

// located writes each location as its path and the starts of its places.
func located(document, record string, known ...evidence.Span) string {
	var all []string
	for _, l := range evidence.Locate(content.Content{Text: document}, jsonvalue.Decode([]byte(record)), nil, known) {
		text := l.Path
		for _, place := range l.Places {
			text += fmt.Sprint(" ", place.Start)
		}
		if l.IsMisplaced {
			text += " misplaced"
		}
		if l.IsBoolean {
			text += " boolean"
		}
		all = append(all, text)
	}
	return strings.Join(all, "; ")
}

func TestLocate(t *testing.T) {
	t.Parallel()
	const table = "Bolt\t2\t9.50\nNut\t2\t1.25\nWasher\t7\t0.10\n"
	for name, c := range map[string]struct{ document, record, want string }{
		"every place":           {"Net 450.00, total 450.00", `{"total":450}`, "total 4 18"},
		"no piece of a code":    {"A5 has 5 of 5kg on 2024-5-1", `{"n":5}`, "n 7 12"},
		"only a piece":          {"Model A5", `{"n":5}`, "n 7"},
		"missing":               {"Acme", `{"name":"Zenith","note":"","more":null}`, "name"},
		"a boolean":             {"true", `{"paid":true}`, "paid boolean"},
		"characters, not bytes": {"😀é Acme", `{"name":"Acme"}`, "name 3"},
		"a name with a dot":     {"Acme", `{"a.b":{"c":"Acme"}}`, `["a.b"].c 0`},
		"pages stay apart":      {"Page 2\f450.00 CHF", `{"a":450,"b":2450,"c":"2450.00 CHF"}`, "a 7; b; c"},
		"a row tells its own":   {table, `[{"n":"Nut","q":2},{"n":"Bolt","q":2}]`, "[0].n 12; [0].q 16; [1].n 0; [1].q 5"},
		"a bare item does not":  {"red car, red van", `["red"]`, "[0] 0 9"},
		"in another row": {
			table, `[{"n":"Bolt","p":9.5},{"n":"Nut","p":1.25},{"n":"Washer","p":9.5}]`,
			"[0].n 0; [0].p 7; [1].n 12; [1].p 18; [2].n 23; [2].p 7 misplaced",
		},
	} {
		if got := located(c.document, c.record); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAKnownPlaceComesFirst(t *testing.T) {
	t.Parallel()
	if got := located("7 or 7 or 7", `{"n":7}`, evidence.Span{Path: "n", Start: 5, End: 6}); got != "n 5 0 10" {
		t.Errorf("got %q", got)
	}
}

func TestPlacesAreBounded(t *testing.T) {
	t.Parallel()
	for count, hasMore := range map[int]bool{evidence.MostPlaces: false, evidence.MostPlaces + 1: true} {
		l := evidence.Locate(content.Content{Text: strings.Repeat("red, ", count)}, "red", nil, nil)[0]
		if len(l.Places) != evidence.MostPlaces || l.HasMore != hasMore {
			t.Errorf("of %d: got %d places, and more is %v", count, len(l.Places), l.HasMore)
		}
	}
}

func TestEachLineOfAValueHasItsOwnBox(t *testing.T) {
	t.Parallel()
	document := content.Content{Text: "Café Acme\nand\fSons", Words: content.Words{
		{Start: 0, End: 5, Box: content.Box{0.7, 0.1, 0.8, 0.12}},
		{Start: 6, End: 10, Box: content.Box{0.81, 0.1, 0.9, 0.12}},
		{Start: 11, End: 14, Box: content.Box{0.1, 0.12, 0.2, 0.14}},
		{Start: 15, End: 19, Box: content.Box{0.1, 0.12, 0.2, 0.14}},
	}}
	got, err := json.Marshal(evidence.Locate(document, "Café Acme and Sons", nil, nil)[0].Places[0].Boxes)
	const want = `[{"page":1,"box":[0.7,0.1,0.9,0.12]},{"page":1,"box":[0.1,0.12,0.2,0.14]},{"page":2,"box":[0.1,0.12,0.2,0.14]}]`
	if err != nil || string(got) != want {
		t.Errorf("got %s (%v)", got, err)
	}
}
