package schema

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"winnow/internal/jsonvalue"
)

func TestChange(t *testing.T) {
	const (
		cat  = `{"properties":{"kind":{"const":"cat"},"lives":{"maximum":9}}}`
		dog  = `{"properties":{"kind":{"const":"dog"}}}`
		fish = `{"properties":{"kind":{"const":"fish"}}}`
	)
	tree := func(most int) string {
		return fmt.Sprintf(`{"properties":{"kids":{"items":{"$ref":"#/properties/x"}},"n":{"maximum":%d}}}`, most)
	}
	viaRef := func(keyword, target string) string {
		return `{"` + keyword + `":{"$ref":"#/properties/x/$defs/d"},"$defs":{"d":` + target + `}}`
	}
	// Each case changes the schema of one field. Its values are separated by spaces, and a change with no forced one loosens nothing.
	tests := []struct{ name, was, now, forced, free string }{
		{"a wider enum", `{"enum":["red","blue",null]}`, `{"enum":["red","blue","green",null]}`, `"blue" null`, `"green"`},
		{"a narrower enum", `{"enum":["red","blue",1]}`, `{"enum":[1.0,"blue"]}`, ``, `"blue" 1`},
		{"an enum dropped", `{"type":"string","enum":["red"]}`, `{"type":"string"}`, `"red"`, `"pink"`},
		{"a const", `{"const":1}`, `{"enum":[1,2]}`, `1`, `2`},
		{"an enum beside null", `{"anyOf":[{"enum":["a"]},{"type":"null"}]}`, `{"anyOf":[{"enum":["a","b"]},{"type":"null"}]}`, `"a" null`, `"b"`},
		{"two enums at once", `{"allOf":[{"enum":[1]},{"enum":[1,2]}]}`, `{"allOf":[{"enum":[1,2]},{"enum":[1,2]}]}`, `1`, `2`},
		{"a list of choices", `{"items":{"enum":["a"]}}`, `{"items":{"enum":["a","b"]}}`, `["a"] ["b","a"] []`, `["b"]`},
		{"a list of choices, or null", `{"type":["array","null"],"items":{"enum":["a"]}}`, `{"type":["array","null"],"items":{"enum":["a","b"]}}`, `null []`, `["b"]`},
		{
			"a choice inside an object", `{"type":["object","null"],"properties":{"c":{"enum":["a"]},"n":{}}}`,
			`{"type":["object","null"],"properties":{"c":{"enum":["a","b"]},"n":{}}}`, `null {} {"n":1}`, `{"c":"b"}`,
		},
		{"a choice in a map", `{"additionalProperties":{"enum":["a"]}}`, `{"additionalProperties":{"enum":["a","b"]}}`, `{} {"k":"a"}`, `{"k":"b"}`},
		{"a choice of a new type", `{"enum":["a"]}`, `{"enum":["a",1,null]}`, `"a" null`, ``},
		{"only null added to an enum", `{"enum":["a"]}`, `{"enum":["a",null]}`, `"a"`, `null`},
		{"a maximum", `{"type":["number","null"],"maximum":10}`, `{"type":["number","null"],"maximum":20}`, `10 1e1`, `9 9.99 15 null`},
		{"a bound with no type", `{"minimum":0}`, `{}`, `0`, `1 -1`},
		{"a tighter bound", `{"maximum":10}`, `{"exclusiveMaximum":10,"minimum":1}`, ``, `9 1`},
		{"an exclusive bound", `{"exclusiveMaximum":10}`, `{"maximum":10}`, `9 9.99`, `9.5 8 10`},
		{"an exclusive minimum", `{"exclusiveMinimum":0}`, `{}`, `0.01 1`, `0.5 0`},
		{"a bound between integers", `{"type":"integer","maximum":10.5}`, `{"type":"integer"}`, `10`, `9`},
		{"a bound between multiples", `{"multipleOf":5,"maximum":12}`, `{"multipleOf":5}`, `10`, `5`},
		{"one side only", `{"minimum":1,"maximum":5}`, `{"minimum":1,"maximum":6}`, `5`, `1`},
		{"finer multiples", `{"multipleOf":1}`, `{"multipleOf":0.5}`, `3`, `2.5`},
		{"coarser multiples", `{"multipleOf":0.1}`, `{"multipleOf":0.5}`, ``, `3`},
		{"lengths", `{"minLength":2,"maxLength":4}`, `{"maxLength":9}`, `"ab" "éééé"`, `"abc" "abcde"`},
		{"an idle bound", `{"minItems":0,"uniqueItems":false}`, `{}`, ``, `[]`},
		{"item counts", `{"maxItems":2}`, `{"maxItems":3}`, `[1,2]`, `[1] [1,2,3]`},
		{"unique items", `{"uniqueItems":true}`, `{"uniqueItems":false}`, `[1]`, `[1,1]`},
		{"a pattern", `{"pattern":"^a"}`, `{"pattern":"^[ab]"}`, `"a"`, `"b"`},
		{"a lookahead", `{"pattern":"^(?=a)"}`, `{}`, `"a"`, `"b"`},
		{"a new pattern and format", `{"type":"string"}`, `{"type":"string","pattern":"^2","format":"date"}`, ``, `"2024-01-31"`},
		{"a format", `{"format":"date"}`, `{}`, `"2024-01-01"`, `"2024"`},
		{"nullable", `{"type":"string"}`, `{"type":["string","null"]}`, `"n/a"`, `null`},
		{"fractions", `{"type":"integer"}`, `{"type":"number"}`, `2`, `1.6`},
		{"fewer types", `{"type":["number","null"]}`, `{"type":"integer"}`, ``, `2`},
		{"not required", `{"properties":{"a":{"type":"string"}},"required":["a"]}`, `{"properties":{"a":{"type":"string"}}}`, `{"a":"?"}`, `{}`},
		{
			"not required, where null was allowed", `{"properties":{"a":{"type":["string","null"]},"b":{"const":1}},"required":["a","b"]}`,
			`{"properties":{"a":{"type":["string","null"]},"b":{"const":1}}}`, `{"a":"x","b":1}`, `{"a":"x"}`,
		},
		{"opened", `{"properties":{"a":{}},"additionalProperties":false}`, `{"properties":{"a":{}}}`, `{"a":1}`, `{"a":1,"b":2}`},
		{"closed", `{"properties":{"a":{}}}`, `{"properties":{"a":{}},"additionalProperties":false,"required":["a"]}`, ``, `{"a":1}`},
		{"a map's values", `{"additionalProperties":{"maximum":1}}`, `{"additionalProperties":{"maximum":2}}`, `{"k":1}`, `{"k":0} {}`},
		{"a tuple", `{"prefixItems":[{"maximum":1},{"maximum":1}]}`, `{"prefixItems":[{"maximum":1},{}]}`, `[0,1]`, `[1,0]`},
		{"a new alternative", `{"oneOf":[` + cat + `,` + dog + `]}`, `{"oneOf":[` + cat + `,` + dog + `,` + fish + `]}`, `{"kind":"dog"}`, `{"kind":"fish"}`},
		{"another alternative", `{"oneOf":[` + cat + `,` + dog + `]}`, `{"oneOf":[` + cat + `,` + fish + `]}`, `{"kind":"cat"}`, ``},
		{"fewer alternatives, in another order", `{"anyOf":[` + cat + `,` + dog + `,` + fish + `]}`, `{"anyOf":[` + dog + `,` + cat + `]}`, ``, `{"kind":"cat","lives":9}`},
		{
			"inside one alternative", `{"anyOf":[` + cat + `,` + dog + `]}`, `{"anyOf":[` + strings.Replace(cat, "9", "10", 1) + `,` + dog + `]}`,
			`{"kind":"cat","lives":9}`, `{"kind":"cat","lives":7} {"kind":"dog"}`,
		},
		{"through a $ref", viaRef("items", `{"enum":["a"]}`), viaRef("items", `{"enum":["a","b"]}`), `["a"]`, `["b"]`},
		{"moved to a $ref", `{"items":{"enum":["a"]}}`, viaRef("items", `{"enum":["a"]}`), ``, `["a"]`},
		{"under a recursion", tree(5), tree(6), `{"n":1,"kids":[{"kids":[{"n":5}]}]}`, `{"n":1,"kids":[{"n":4}]}`},
		{"a tighter recursion", tree(6), tree(5), ``, `{"kids":[{"n":5}]}`},
		{"a changed not", viaRef("not", `{"enum":[1,2]}`), viaRef("not", `{"enum":[1]}`), `3`, `2`},
		{"a condition dropped", `{"if":{"required":["a"]},"then":{"required":["b"]}}`, `{}`, `{"a":1,"b":1}`, `{"a":1}`},
		{"a condition kept", `{"if":{"required":["a"]},"then":{"required":["b"]}}`, `{"then":{"required":["b"]},"if":{"required":["a"]}}`, ``, `{"a":1,"b":1}`},
	}
	// After these changes, the field may have been left out because no choice fitted.
	addChoices := []string{
		"a wider enum", "an enum dropped", "a const", "an enum beside null", "two enums at once", "a list of choices", "a new alternative",
		"another alternative", "through a $ref", "a list of choices, or null", "a choice inside an object", "a choice of a new type", "a choice in a map",
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			load := func(field string) *Schema {
				s, err := Compile([]byte(`{"type":"object","properties":{"x":`+field+`}}`), nil)
				if err != nil {
					t.Fatal(err)
				}
				return s
			}
			now := load(tt.now)
			change := Compare(load(tt.was), now)
			if got := change.Loosens(); got != (tt.forced != "") {
				t.Errorf("Loosens = %t", got)
			}
			if got := change.MayHaveForced(map[string]any{"other": true}); got != slices.Contains(addChoices, tt.name) {
				t.Errorf("an absent field: MayHaveForced = %t", got)
			}
			for want, values := range map[bool]string{true: tt.forced, false: tt.free} {
				for value := range strings.FieldsSeq(values) {
					record := jsonvalue.Decode(json.RawMessage(`{"x":` + value + `}`))
					if violations, _ := now.Validate(record, 1); violations != nil {
						t.Fatalf("%s does not fit the new schema: %v", value, violations)
					}
					if got := change.MayHaveForced(record); got != want {
						t.Errorf("%s: MayHaveForced = %t", value, got)
					}
				}
			}
		})
	}
}
