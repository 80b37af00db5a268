package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
)

func mustCompile(t testing.TB, text string, readFile ReadFile) *Schema {
	t.Helper()
	s, err := Compile([]byte(text), readFile)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return s
}

// violations validates JSON text, and gives the result a line each.
func violations(t testing.TB, s *Schema, text string) string {
	t.Helper()
	var value any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	found, _ := s.Validate(value, 100)
	var lines []string
	for _, v := range found {
		lines = append(lines, strings.TrimPrefix(v.Path+": ", ": ")+v.Message)
	}
	return strings.Join(lines, "\n")
}

// field makes the schema of an object whose one optional field is a.
func field(subschema string) string { return `{"type":"object","properties":{"a":` + subschema + `}}` }

func TestErrorsNameTheLineAndTheCause(t *testing.T) {
	beside := fstest.MapFS{
		"broken.json": {Data: []byte("{\n\"type\": \"text\"}")},
		"escape.json": {Data: []byte(`{"$ref": "../secret.json"}`)},
	}
	for text, want := range map[string]string{
		"":                                             "line 1: the schema is empty",
		"[]":                                           "line 1: a schema is a JSON object",
		"{\n\"type\": \"object\",\n}":                  "line 3: not valid JSON: invalid character '}' looking for beginning of object key string (remove the comma before it)",
		"{\n// note\n}":                                "line 2: not valid JSON: invalid character '/' looking for beginning of object key string (JSON has no comments",
		"{\n“type”: 1}":                                "must be the plain ASCII ones",
		"{\n\"type\": ":                                "line 2: not valid JSON: unexpected end",
		"```json\n{}\n```":                             "remove the Markdown fence",
		"{}\n{}":                                       "line 2: not valid JSON",
		"{\n\"title\": \"\xe9\"}":                      "line 2: the text is not UTF-8",
		"{\"type\": 1,\n\"type\": 2}":                  `line 2: /type: the key "type" appears twice`,
		"{\n\"type\": \"string\"}":                     "line 2: /type: a record is an object or an array",
		field("\n{\"type\": \"int\"}"):                 `line 2: /properties/a/type: "int" is not a type`,
		field(`{"type":["string",null]}`):              `/properties/a/type/1: the type null is written in quotes`,
		field("\n\n\"string\""):                        `line 3: /properties/a: expected a schema, such as {"type": "string"}, found "string"`,
		field(`{"required":true}`):                     `/properties/a/required: "required" is a list of names`,
		field(`{"minLength":-1}`):                      `/properties/a/minLength: -1 is not allowed here`,
		field("{\n\"pattern\":\"(a\"}"):                `line 2: /properties/a/pattern: the pattern is not a regular expression`,
		field(`{"multipleOf":1e9999999}`):              "an exponent of at most 1000",
		field(`{"patternProperties":{"(?!a)":{}}}`):    "without lookarounds",
		field(`{"$dynamicRef":"#a"}`):                  "$dynamicRef is not supported",
		field("{\n\"$ref\":\"#/$defs/b\"}"):            `line 2: /properties/a/$ref: $ref "#/$defs/b" does not lead to a schema`,
		field(`{"$ref":"#/type"}`):                     "does not lead to a schema",
		field(`{"$ref":"https://example.org/a.json"}`): "leads outside the schema's folder",
		field(`{"$ref":"file:///schemas/a.json"}`):     "leads outside the schema's folder",
		field(`{"$ref":"/schemas/a.json"}`):            "leads outside the schema's folder",
		field(`{"$ref":"%2e%2e/a.json"}`):              "leads outside the schema's folder",
		field(`{"$ref":"escape.json"}`):                `escape.json: line 1: /$ref: $ref "../secret.json" leads outside`,
		field(`{"$ref":"absent.json"}`):                "file does not exist",
		field(`{"$ref":"broken.json"}`):                `broken.json: line 2: /type: "text" is not a type`,
		`{"anyOf":[{"$ref":"#"}]}`:                     "leads back to itself",
		strings.Repeat(`{"not":`, 300) + "{}" + strings.Repeat("}", 300): "nested more than 200 levels deep",
	} {
		_, err := Compile([]byte(text), beside.ReadFile)
		if _, ok := errors.AsType[*Error](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestFilesAreBundled(t *testing.T) {
	s := mustCompile(t, `{"$id": "https://example.org/person.json", "type": "object",
		"properties": {"name": {"$ref": "#/$defs/name"}, "home": {"$ref": "parts/my%20address.json"}}, "$defs": {"name": {"type": "string"}}}`,
		fstest.MapFS{
			"parts/my address.json": {Data: []byte(`{"properties":{"zip":{"$ref":"../zip.json#zip"},"next":{"$ref":"#"},"no":{"$ref":"#/$defs/name"}},"$defs":{"name":{"type":"integer"}}}`)},
			"zip.json":              {Data: []byte(`{"$anchor":"zip","type":"string","pattern":"^\\d+$"}`)},
		}.ReadFile)
	again := mustCompile(t, s.Text(), nil)
	wire, _ := s.Wire()
	if wireAgain, _ := again.Wire(); again.Text() != s.Text() || !bytes.Equal(wire, wireAgain) {
		t.Errorf("compiled again, %s became %s", s.Text(), again.Text())
	}
	const want = "home.next.zip: expected a string that matches ^\\d+$, found the string \"x\"\nhome.no: expected an integer, found the string \"1\""
	for _, s := range []*Schema{s, again} {
		if got := violations(t, s, `{"name":"A","home":{"zip":"1","no":"1","next":{"zip":"x"}}}`); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
}

func TestTextIsTheAuthorsOwn(t *testing.T) {
	s := mustCompile(t, "{\r\n \"properties\": {\"z\": {\"pattern\": \"^<\\\\u4e00\"}, \"a\": {\"minimum\": 1.50}},\r\n \"$id\": \"x\"}", nil)
	if want := `{"properties":{"z":{"pattern":"^<\\u4e00"},"a":{"minimum":1.50}},"$id":"x"}`; s.Text() != want {
		t.Errorf("got %s, want %s", s.Text(), want)
	}
}

func TestViolations(t *testing.T) {
	const (
		cat     = `{"type":"object","properties":{"pet":{"const":"cat"},"lives":{"type":"integer"}},"required":["pet","lives"]}`
		dog     = `{"type":"object","properties":{"pet":{"const":"dog"}},"required":["pet"]}`
		draft4  = `{"$schema":"http://json-schema.org/draft-04/schema#",`
		current = `{"$schema":"https://json-schema.org/draft/2020-12/schema",`
	)
	for _, c := range [][3]string{
		{field(`{"anyOf":[{"type":"number"},{"type":"null"}]}`), `{"a":"x"}`, `a: expected a number or null, found the string "x"`},
		{field(`{"anyOf":[{"type":"number","minimum":0.10},{"type":"null"}]}`), `{"a":0}`, `a: expected at least 0.10, found the number 0`},
		{field(`{"anyOf":[{"const":"5%"},{"const":"b"}]}`), `{"a":"x"}`, `a: expected "5%" or "b", found the string "x"`},
		{field(`{"oneOf":[` + dog + `,` + cat + `]}`), `{"a":{"pet":"cat"}}`, `a.lives: expected this required field, found it missing`},
		{field(`{"oneOf":[` + dog + `,` + cat + `]}`), `{"a":{"pet":"eel"}}`, `a.pet: expected "dog" or "cat", found the string "eel"`},
		{field(`{"oneOf":[{"type":"integer"},{"minimum":0}]}`), `{"a":1}`, `a: expected a value that fits exactly one alternative (it fits several), found the number 1`},
		{current + `"properties":{"a":{"format":"date"}}}`, `{"a":"2024-02-30"}`, `a: expected a valid date, written like 2024-01-31, found the string "2024-02-30"`},
		{field(`{"maxLength":1}`), `{"a":"杯子"}`, `a: expected a length of at most 1, found the string "杯子" of length 2`},
		{field(`{"pattern":"^[\\u4e00-\\u9fa5]+$"}`), `{"a":"杯子"}`, ``},
		{field(`{"pattern":"^(?!x)\\w+$"}`), `{"a":"xy"}`, `a: expected a string that matches ^(?!x)\w+$, found the string "xy"`},
		{field(`{"uniqueItems":true}`), `{"a":[1,1.0]}`, `a: expected no item twice (items at index 0 and 1 are equal), found an array of 2 item(s)`},
		{field(`{"contains":{"const":1}}`), `{"a":[2]}`, `a: expected more items that fit {"const":1}, found an array of 1 item(s)`},
		{field(`{"not":{"const":1}}`), `{"a":1}`, `a: expected a value that does not fit {"const":1}, found the number 1`},
		{field(`false`), `{"a":1}`, `a: expected nothing here, found the number 1`},
		{`{"dependentRequired":{"a":["b"]}}`, `{"a":1}`, `b: expected this field, which is required with "a", found it missing`},
		{`{"propertyNames":{"pattern":"^a"}}`, `{"b":1}`, `b: expected a string that matches ^a, found the field name "b"`},
		{`{"patternProperties":{"^a":{}},"additionalProperties":false}`, `{"ab":1,"é/ x.y":2}`, `["é/ x.y"]: expected only the schema's fields (names that match ^a), found this unknown field`},
		{`{"properties":{"é/ %#":{"type":"null"}}}`, `{"é/ %#":2}`, `é/ %#: expected null, found the number 2`},
		{`{"items":{"type":"null"}}`, `[null,null,1,null,null,null,null,null,null,null,true]`, "[2]: expected null, found the number 1\n[10]: expected null, found true"},
		{field(`{"type":"integer"}`), `{"a":1e1000001}`, `the record could not be checked: runtime error: invalid memory address or nil pointer dereference`},

		{draft4 + `"properties":{"a":{"minimum":0,"exclusiveMinimum":true}}}`, `{"a":0}`, `a: expected more than 0, found the number 0`},
		{draft4 + `"properties":{"a":{"$ref":"#/definitions/n","maximum":0}},"definitions":{"n":{"id":"n","type":"integer"}}}`, `{"a":1}`, ``},
		{current + `"properties":{"a":{"$ref":"#/$defs/n","maximum":0}},"$defs":{"n":{"type":"integer"}}}`, `{"a":1}`, `a: expected at most 0, found the number 1`},
		{`{"items":[{"type":"string"},{"$ref":"#/items/0"}],"additionalItems":false}`, `["a",1,2]`, "[1]: expected a string, found the number 1\n[2]: expected nothing here, found the number 2"},
	} {
		if got := violations(t, mustCompile(t, c[0], nil), c[1]); got != c[2] {
			t.Errorf("%s against %s\n got %s\nwant %s", c[1], c[0], got, c[2])
		}
	}
}

func TestRecursiveUnionCannotHoldAWorker(t *testing.T) {
	branch := func(op string) string { return `{"properties":{"op":{"const":"` + op + `"},"of":{"$ref":"#"}}}` }
	nested := func(depth int) string {
		return strings.Repeat(`{"op":"b","of":`, depth) + `{"op":"a"}` + strings.Repeat("}", depth)
	}
	union := mustCompile(t, `{"anyOf":[`+branch("a")+`,`+branch("b")+`]}`, nil)
	if got := violations(t, union, nested(8)); got != "" {
		t.Errorf("8 levels: %s", got)
	}
	if got := violations(t, union, nested(150)); !strings.Contains(got, "nested too deeply") {
		t.Errorf("150 levels: %q", got)
	}
	if got := violations(t, mustCompile(t, `{"properties":{"of":{"anyOf":[{"$ref":"#"},{"type":"null"}]}}}`, nil), nested(199)); got != "" {
		t.Errorf("a plain recursion of 199 levels: %s", got)
	}
}

// The files in testdata are what Pydantic and Zod wrote for one model, with a valid record and an invalid one beside each.
func TestGeneratedSchemas(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.json")
	if len(paths) == 0 {
		t.Fatal("no schemas in testdata")
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var c struct {
			Schema, Valid, Invalid json.RawMessage
			Paths                  []string
		}
		if err := json.Unmarshal(content, &c); err != nil {
			t.Fatal(err)
		}
		s := mustCompile(t, string(c.Schema), nil)
		var paths []string
		for line := range strings.Lines(violations(t, s, string(c.Invalid))) {
			path, _, _ := strings.Cut(line, ":")
			if len(paths) == 0 || paths[len(paths)-1] != path {
				paths = append(paths, path)
			}
		}
		if got := violations(t, s, string(c.Valid)); got != "" || !reflect.DeepEqual(paths, c.Paths) {
			t.Errorf("%s: the valid record gives %q, the invalid one faults at %v, want %v", path, got, paths, c.Paths)
		}
		if !checkWire(t, s) {
			t.Errorf("%s: the wire schema is not strict", path)
		}
	}
}

func TestPublicSchemasLoad(t *testing.T) {
	content, err := os.ReadFile("../../../../shared/data/schemas.jsonl")
	if err != nil {
		t.Skipf("the shared data is absent: %v", err)
	}
	loaded, strict := 0, 0
	for line := range bytes.Lines(content) {
		var c struct{ Schema json.RawMessage }
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		if loaded++; checkWire(t, mustCompile(t, string(c.Schema), nil)) {
			strict++
		}
	}
	t.Logf("%d schemas loaded, %d with a strict wire schema", loaded, strict)
}

func TestField(t *testing.T) {
	s := mustCompile(t, `{"type":"object","properties":{
		"day":{"anyOf":[{"type":"string","format":"date"},{"type":"null"}]},"a.b":{"type":"boolean"},"extra":{"type":"object"},
		"tags":{"type":["array","null"],"items":{"enum":["x"]}},
		"lines":{"type":"array","items":{"$ref":"#/$defs/line"}}},"$defs":{"line":{"properties":{"n":{"type":"number"}}}}}`, nil)
	for path, want := range map[string]Field{
		"day":       {Types: []string{"string", "null"}, Format: "date"},
		"a.b":       {Types: []string{"boolean"}},
		"tags":      {Types: []string{"string", "null"}, Enum: true},
		"lines.n":   {Types: []string{"number"}},
		"lines[].n": {Types: []string{"number"}},
		"extra.any": {Types: anyType.names()},
		"lines.m":   {}, "day.x": {}, "Day": {}, "": {},
	} {
		if got, ok := s.Field(path); !reflect.DeepEqual(got, want) || ok != (want.Types != nil) {
			t.Errorf("%q: got %+v, %t; want %+v", path, got, ok, want)
		}
	}
	list := mustCompile(t, `{"type":"array","items":`+field(`{"type":"string"}`)+`}`, nil)
	if _, ok := list.Field("[].a"); !ok || !list.IsArray() || s.IsArray() {
		t.Errorf("in a list, the field is found: %t; IsArray gives %t and %t", ok, list.IsArray(), s.IsArray())
	}
}

func TestWarnings(t *testing.T) {
	for text, want := range map[string]string{
		field(`{"type":["string","null"],"title":"A","x-order":1,"unit":"kg"}`): "",
		`{"properties":{"requierd":{},"nullable":{}}}`:                          "",
		"{\n\"requierd\":[]}":                                       `line 2: /requierd: "requierd" is not a keyword, so it is ignored; did you mean "required"?`,
		field(`{"max_length":1}`):                                   `did you mean "maxLength"?`,
		field(`{"tpye":"string"}`):                                  `did you mean "type"?`,
		`{"type":"object","name":{"type":"string"}}`:                `a field belongs under "properties"`,
		field(`{"type":"string","nullable":true}`):                  `belongs to OpenAPI`,
		field(`{"type":["string","null"],"enum":["a"]}`):            `add null to "enum"`,
		field(`{"format":"datetime"}`):                              `the format "datetime" is unknown`,
		field(`{"description":"` + strings.Repeat("长", 401) + `"}`): `very long (401 characters)`,
		`{"properties":{"name":{}},"required":["naam"]}`:            `"naam" is required but is not among the "properties"`,
		`{"required":["a","b","c"],"properties":{"a":{"type":"string"},"b":{"type":["string","null"]},"c":{"items":{"required":["d"],"properties":{"d":{"type":"integer"}}}}}}`: "required and cannot be null: a, c.d.",
	} {
		got := mustCompile(t, text, nil).Warnings()
		if want == "" && got != nil || want != "" && (len(got) != 1 || !strings.Contains(got[0], want)) {
			t.Errorf("%.80s\n got %q\nwant %s", text, got, want)
		}
	}
}

func FuzzCompile(f *testing.F) {
	for _, c := range wireCases {
		f.Add(c.schema)
	}
	f.Add(`{"$schema":"http://json-schema.org/draft-04/schema#","id":"a","items":[{"$ref":"#b"},{"id":"#b","minimum":1,"exclusiveMinimum":true}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Compile([]byte(text), nil)
		if err != nil {
			if _, ok := errors.AsType[*Error](err); !ok || strings.Contains(err.Error(), "runtime error") {
				t.Fatalf("%s: %#v", text, err)
			}
			return
		}
		mustCompile(t, s.Text(), nil)
		checkWire(t, s)
		if got := violations(t, s, `{"a":[1,"x",{"b":null}],"b":{"a":1.5}}`); strings.Contains(got, "could not be checked") {
			t.Fatalf("%s: %s", text, got)
		}
	})
}
