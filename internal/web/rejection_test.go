package web

import (
	"encoding/json"
	"fmt"
	"testing"

	"winnow/internal/app"
	"winnow/internal/extract"
	"winnow/internal/parse"
	"winnow/internal/task/schema"
)

func TestARejectionIsPutInAPersonsWords(t *testing.T) {
	invoice, err := schema.Compile([]byte(`{"type":"object","properties":{"due_date":{"type":"string"},
		"lines":{"type":"array","items":{"type":"object","properties":{"unit_price":{"type":"number"}}}}}}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	for want, story := range map[string]app.Story{
		"{[{{Lines, row 2, Unit price Missing, or not a value that is allowed} } {{ Breaks a rule} It must add up.}] 0}": {
			Reason: extract.InvalidOutput, Candidate: json.RawMessage(`{"lines":[{"unit_price":1},{"unit_price":"x"}]}`),
			Problems: []parse.Problem{
				{Kind: parse.Schema, Path: "lines[1].unit_price", Message: "expected a number"}, {Kind: "rule", Message: "It must add up."},
			},
		},
		"{[{{Due date The model found no value} none is given}] 0}": {
			Reason: extract.NotInDocument, Problems: []parse.Problem{{Kind: "declined", Path: "due_date", Message: "none is given"}},
		},
		"{[{{ The document could not be read} it has a password}] 0}": {Reason: extract.Unreadable, Error: "it has a password"},
	} {
		if got := fmt.Sprint(jobView{Story: &story, schema: invoice}.Rejection()); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
