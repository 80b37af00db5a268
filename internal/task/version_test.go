package task

import (
	"encoding/json"
	"errors"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"winnow/internal/llm"
)

const (
	laptopSchema = `{"type":"object","properties":{"brand":{"type":"string"},"weight_kg":{"type":"number"},` +
		`"colour":{"type":["string","null"]}},"required":["brand","weight_kg"],"additionalProperties":false}`
	brandSchema = `{"type":"object","properties":{"brand":{"type":"string"}},"required":["brand"]}`
	listing     = "The Acme X1 weighs 1.6 kg and has 0 fans."

	good       = `{"brand":"Acme","weight_kg":1.6}`
	brandOnly  = `{"brand":"Acme"}`
	weightless = `{"brand":"Acme","weight_kg":0}`
	invented   = `{"brand":"Zenith","weight_kg":1.6}`
)

func laptops() Definition {
	return Definition{
		Schema:       laptopSchema,
		Instructions: "Extract the laptop.",
		Rules:        []Rule{{Check: "record.weight_kg > 0", Message: "The weight must be above zero."}},
		Grounded:     []string{"brand"},
	}
}

func mustCompile(t testing.TB, def Definition) *Version {
	t.Helper()
	v, err := Compile(def)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func fullDefinition() Definition {
	def := laptops()
	def.Prompt, def.NoRepair, def.SimpleSchema = "Listing: {{.Document}}", true, brandSchema
	def.Examples = []Example{{Document: "A B&O, 2 kg", Meta: json.RawMessage(`{"shop": 1}`), Record: json.RawMessage(`{"brand": "B&O", "weight_kg": 2}`)}}
	return def
}

// Ledgers hold these ids. If they changed, every finished document would look out of date.
func TestVersionIDsNeverChange(t *testing.T) {
	for want, def := range map[string]Definition{"978ab10fd4857d2a": {Schema: `{"type":"object"}`}, "f126979b50c1d0aa": fullDefinition()} {
		if got := mustCompile(t, def).ID; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAStoredDefinitionIsTheSameVersion(t *testing.T) {
	encoded, err := json.Marshal(fullDefinition())
	if err != nil {
		t.Fatal(err)
	}
	var stored Definition
	if err := json.Unmarshal(encoded, &stored); err != nil {
		t.Fatal(err)
	}
	before, after := mustCompile(t, fullDefinition()), mustCompile(t, stored)
	if before.ID != after.ID || !SameQuestion(before, after) {
		t.Errorf("ids %s and %s, same question %t", before.ID, after.ID, SameQuestion(before, after))
	}
	if a, b := before.FullPrompt.Preambles, after.FullPrompt.Preambles; !reflect.DeepEqual(a, b) {
		t.Errorf("the prompt was %v\nand is %v", a, b)
	}
}

func TestEveryChangeIsANewVersionButNotANewQuestion(t *testing.T) {
	inSchema := func(from, to string) func(*Definition) {
		return func(d *Definition) { d.Schema = strings.Replace(d.Schema, from, to, 1) }
	}
	tests := []struct {
		name         string
		change       func(*Definition)
		sameQuestion bool
	}{
		{"a rule", func(d *Definition) { d.Rules = nil }, true},
		{"grounding of all", groundAll, true},
		{"grounding", func(d *Definition) { d.Grounded = nil }, true},
		{"repairs", func(d *Definition) { d.NoRepair = false }, true},
		{"a bound", inSchema(`"number"`, `"number","maximum":9`), true},
		{"what is required", inSchema(`"brand","weight_kg"`, `"brand"`), true},
		{"a description", inSchema(`"number"`, `"number","description":"With the charger"`), false},
		{"a field's examples", inSchema(`"number"`, `"number","examples":[1]`), false},
		{"a field's name", inSchema(`"colour"`, `"title"`), false},
		{"the instructions", func(d *Definition) { d.Instructions += "!" }, false},
		{"the prompt", func(d *Definition) { d.Prompt += "!" }, false},
		{"an example", func(d *Definition) { d.Examples[0].Document += "!" }, false},
		{"the simpler schema's fields", func(d *Definition) { d.SimpleSchema = laptopSchema }, false},
	}
	original := mustCompile(t, fullDefinition())
	for _, tt := range tests {
		def := fullDefinition()
		tt.change(&def)
		if mustCompile(t, def).ID == original.ID {
			t.Errorf("%s: the id is unchanged", tt.name)
		}
		if got := SameQuestion(original, mustCompile(t, def)); got != tt.sameQuestion {
			t.Errorf("%s: SameQuestion = %t", tt.name, got)
		}
	}
}

func TestCompileNamesThePartAtFault(t *testing.T) {
	example := func(text string) func(*Definition) {
		return func(d *Definition) {
			d.Examples = append(d.Examples, Example{Document: listing, Record: json.RawMessage(text)})
		}
	}
	tests := []struct {
		change func(*Definition)
		part   string
		index  int
		says   string
	}{
		{func(d *Definition) { d.Schema = "{" }, "schema", -1, ""},
		{func(d *Definition) { d.SimpleSchema = "{" }, "models", -1, ""},
		{func(d *Definition) { d.Prompt = "{{.Document" }, "prompt", -1, "it can use {{.Document}}"},
		{func(d *Definition) { d.Prompt = "{{.Document}} {{.Title}}" }, "prompt", -1, "Title"},
		{func(d *Definition) { d.Prompt = "{{.ID}}" }, "prompt", -1, "never see the document"},
		{func(d *Definition) { d.Prompt = "See .Document {{/* .Document */}} {{.Meta.Document}}" }, "prompt", -1, "never see the document"},
		{func(d *Definition) { d.Rules = append(d.Rules, Rule{Check: "1 +"}) }, "rules", 1, ""},
		{func(d *Definition) { d.Grounded = []string{"brand", "price"} }, "grounded", 1, `no field "price"`},
		{example(brandOnly), "examples", 1, "weight_kg"},
		{example(weightless), "examples", 1, "above zero"},
		{example(invented), "examples", 1, "Zenith"},
		{example(`{"brand":"Acme","weight_kg":"1.6"}`), "examples", 1, "weight_kg"},
	}
	for _, tt := range tests {
		def := fullDefinition()
		def.NoRepair = false
		tt.change(&def)
		_, err := Compile(def)
		if fault, ok := errors.AsType[*DefinitionError](err); !ok || fault.Part != tt.part || fault.Index != tt.index || !strings.Contains(err.Error(), tt.says) {
			t.Errorf("got %v, want %s[%d] and %q", err, tt.part, tt.index, tt.says)
		}
	}
}

func TestWarningsAboutGrounding(t *testing.T) {
	v := mustCompile(t, Definition{
		Schema: `{"type":"object","properties":{"name":{"type":"string"},"day":{"type":"string","format":"date"},` +
			`"size":{"enum":["S","M"]},"used":{"type":"boolean"}}}`,
		Grounded: []string{"name", "day", "size", "used"},
	})
	got := strings.Join(v.Warnings(), "\n")
	if !regexp.MustCompile(`(?s)size is an enum.*used is a boolean`).MatchString(got) || strings.Contains(got, "name is") || strings.Contains(got, "day is") {
		t.Errorf("got:\n%s", got)
	}
}

func TestAStoredDefinitionLoadsThoughItWouldBeRefused(t *testing.T) {
	def := Definition{
		Schema:   `{"properties":{"site":{"format":"uri"}}}`,
		Prompt:   "{{.Meta.Document}}",
		Examples: []Example{{Meta: json.RawMessage(`{"Document":"a"}`), Record: json.RawMessage(`{"site": "Note: none"}`)}},
	}
	if _, err := Compile(def); err == nil {
		t.Error("it compiles")
	}
	v, err := Load(def)
	if err != nil {
		t.Fatal(err)
	}
	if got := v.FullPrompt.Preambles[llm.Text][2].Content; got != `{"site":"Note: none"}` {
		t.Errorf("the example's record is shown as %s", got)
	}
}

func TestWhichPromptsReadMeta(t *testing.T) {
	for prompt, want := range map[string]bool{
		`Metal, Meta and .Meta: {{.Document}} {{/* .Meta */}} {{"Meta"}}`: false,
		`{{with .}}{{.Document}}{{end}}`:                                  false,
		`{{with .Document}}{{.}}{{end}}`:                                  false,
		`{{$all := .}}{{if $all}}{{($all).Document}}{{end}}`:              false,
		`{{define "unused"}}{{.Meta}}{{end}}{{$.Document | printf "%q"}}`: false,
		`{{define "t"}}{{.}}{{$}}{{end}}{{template "t" .Document}}`:       false,
		`{{.Meta.shop}} {{.Document}}`:                                    true,
		`{{.}}`:                                                           true,
		`{{printf "%v" $}}`:                                               true,
		`{{with .}}{{.}}{{end}}`:                                          true,
		`{{with .Document}}{{.}}{{else}}{{.}}{{end}}`:                     true,
		`{{with .Document}}{{index $.Meta "shop name"}}{{end}}`:           true,
		`{{range $name, $_ := .Meta}}{{$name}}{{end}}{{.Document}}`:       true,
		`{{$all := .}}{{.Document}}{{if $all.Meta}}!{{end}}`:              true,
		`{{$x := 1}}{{range 2}}{{$x}}{{$x = $}}{{end}}`:                   true,
		`{{define "t"}}{{$.Meta}}{{end}}{{.Document}}{{template "t" .}}`:  true,
	} {
		if got := mustCompile(t, Definition{Schema: brandSchema, Prompt: prompt}).ReadsMeta(); got != want {
			t.Errorf("%s: got %t", prompt, got)
		}
	}
}

func TestWhichRulesReadMeta(t *testing.T) {
	for check, want := range map[string]bool{
		`record.metal == "meta" && record.meta > 0 // meta`:    false,
		`record.tags.all(meta, meta != "")`:                    false,
		`record.tags.exists(i, meta, meta == i)`:               false,
		`cel.bind(meta, record.brand, meta != "")`:             false,
		`record.brand == meta.brand`:                           true,
		`size(meta["tags"]) * 1.5 > 2`:                         true,
		`meta.all(meta, meta != "")`:                           true,
		`record.tags.all(meta, meta != "") && has(meta.brand)`: true,
		`record.tags.all(meta, meta in .meta)`:                 true,
		`cel.bind(meta, meta.brand, meta != "")`:               true,
	} {
		for _, def := range []Definition{{Schema: brandSchema, Rules: []Rule{{Check: check}}}, {Schema: brandSchema, Review: []Rule{{Check: check}}}} {
			if got := mustCompile(t, def).ReadsMeta(); got != want {
				t.Errorf("%s: got %t", check, got)
			}
		}
	}
}
