package schema

import (
	"encoding/json"
	"testing"
)

func TestWithNumbersReadsOnlyNumeralsInDecimalFields(t *testing.T) {
	decimal := &Shape{Forms: []*Form{{Types: Integer | Number}, {Types: String}}}
	for text, want := range map[string]string{
		`"12.50"`: `12.50`, `"-007"`: `-7`, `"+.5"`: `0.5`, `"5."`: `5`, `"000"`: `0`, `"-0.0"`: `-0.0`, `"1.E+3"`: `1E+3`,
		`"1,5"`: `"1,5"`, `""`: `""`, `"."`: `"."`, `"NaN"`: `"NaN"`, `"1e99999"`: `"1e99999"`, `"+-5"`: `"+-5"`, `null`: `null`,
	} {
		if got := decimal.WithNumbers(json.RawMessage(text)); string(got) != want {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
	}
	for name, shape := range map[string]*Shape{
		"a string": {Forms: []*Form{{Types: String}}}, "an id": {Forms: []*Form{{Types: Integer | String}}},
		"anything": {Forms: []*Form{{Types: anyType}}}, "no schema": nil,
	} {
		if got := shape.WithNumbers(json.RawMessage(`"042"`)); string(got) != `"042"` {
			t.Errorf("%s became %s", name, got)
		}
	}
}
