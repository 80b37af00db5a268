package parse

import (
	"slices"
	"testing"

	"winnow/internal/jsonvalue"
)

func TestLocateFindsEveryValueOfTheLabelledReplies(t *testing.T) {
	schemas, exact := compiler{}, 0
	for _, c := range labelledCases(t) {
		s := schemas.compile(t, string(c.Schema))
		result, spans := Read(c.Reply, s, Options{}), Locate(c.Reply, s, Options{})
		if result.Record == nil || slices.Contains(result.Repairs, "double_encoded") {
			continue
		}
		values := jsonvalue.Values(result.Record)
		if len(spans) != len(values) {
			t.Errorf("%s: got %v for %s", c.ID, spans, result.Record)
		}
		for _, v := range values {
			written := c.Reply[spans[v.Path].Start:spans[v.Path].End]
			n, p := parseAt(written, 0, false)
			switch {
			case p.err == nil && string(n.AppendJSON(nil, appendString)) == string(v.JSON):
				exact++
			case written == "" || result.Repairs == nil:
				t.Errorf("%s: %s is %s, and was located at %q", c.ID, v.Path, v.JSON, written)
			}
		}
	}
	if exact == 0 {
		t.Error("no value was located")
	}
}
