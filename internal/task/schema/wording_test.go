package schema

import "testing"

func TestSameWording(t *testing.T) {
	const defs = `"$defs":{"net":{"description":"Without tax"},"gross":{"description":"With tax"}}`
	refs := func(a, b string) string {
		return `{"properties":{"a":{"$ref":"#/$defs/` + a + `"},"b":{"$ref":"#/$defs/` + b + `"}},` + defs + `}`
	}
	sizes := func(s, l string) string {
		return `{"items":{"oneOf":[{"const":"S","title":"` + s + `"},{"const":"L","title":"` + l + `"}]}}`
	}
	tree := func(n string) string { return `{"properties":{"kids":{"items":{"$ref":"#"}},"n":` + n + `}}` }
	for _, tt := range []struct {
		name, a, b string
		want       bool
	}{
		{"a constraint", `{"properties":{"a":{"enum":[1]}},"required":["a"]}`, `{"properties":{"a":{"enum":[1,2]}}}`, true},
		{"a description", `{"properties":{"a":{"description":"kg"}}}`, `{"properties":{"a":{"description":"g"}}}`, false},
		{"another field", `{"properties":{"a":{}}}`, `{"properties":{"a":{},"b":true}}`, false},
		{"a field that is named like a keyword", `{"properties":{"enum":{"title":"x"}}}`, `{"properties":{"enum":{"title":"y"}}}`, false},
		{"data that looks like a description", `{"items":{"const":{"title":"x"}}}`, `{"items":{"const":{"title":"y"}}}`, true},
		{"references swapped", refs("net", "gross"), refs("gross", "net"), false},
		{"a reference to a sibling", `{"properties":{"a":{"title":"x"},"b":{"$ref":"#/properties/a"}}}`, `{"properties":{"a":{"title":"x"},"b":{}}}`, false},
		{"moved behind a reference", `{"properties":{"a":{"description":"Without tax"},"b":{"description":"With tax"}}}`, refs("net", "gross"), true},
		{"the titles of choices swapped", sizes("small", "large"), sizes("large", "small"), false},
		{"a constraint in a recursion", tree(`{"maximum":1}`), tree(`{}`), true},
		{"a title in a recursion", tree(`{"title":"x"}`), tree(`{}`), false},
	} {
		a, errA := Compile([]byte(tt.a), nil)
		b, errB := Compile([]byte(tt.b), nil)
		if errA != nil || errB != nil {
			t.Fatal(tt.name, errA, errB)
		}
		if SameWording(a, b) != tt.want || SameWording(b, a) != tt.want {
			t.Errorf("%s: want %t", tt.name, tt.want)
		}
	}
}
