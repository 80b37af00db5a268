package jsonvalue_test

import (
	"fmt"
	"slices"
	"testing"

	"winnow/internal/jsonvalue"
)

func TestValuesHavePathsAndFields(t *testing.T) {
	for record, want := range map[string][]string{
		`{"a": 1.50, "b": null, "c": "", "d": false}`:       {`a a 1.50`, `d d false`},
		`{"lines": [{"qty": 2}, {"tags": ["x"]}], "e": []}`: {`lines[0].qty lines[].qty 2`, `lines[1].tags[0] lines[].tags[] "x"`},
		`[{"a": 1}]`:                       {`[0].a [].a 1`},
		`{"a.b": 1, "a": {"b": 2, "": 3}}`: {`["a.b"] ["a.b"] 1`, `a.b a.b 2`, `a[""] a[""] 3`},
	} {
		var got []string
		for _, v := range jsonvalue.Values([]byte(record)) {
			got = append(got, fmt.Sprintf("%s %s %s", v.Path, v.Field, v.JSON))
		}
		if !slices.Equal(got, want) {
			t.Errorf("Values(%s) = %q, want %q", record, got, want)
		}
	}
}
