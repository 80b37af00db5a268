package parse

import (
	"slices"
	"strings"
	"testing"
)

const (
	orderSchema = `{"type":"object","properties":{"id":{"type":"string"},"weight_kg":{"type":["number","null"]},"note":{"type":"string"},
		"lines":{"type":"array","items":{"type":"object","properties":{"sku":{"type":"string"},"gift":{"type":"boolean"}},"required":["sku"],"additionalProperties":false}}},
		"required":["id"],"additionalProperties":false}`
	anyObject  = `{"type":"object"}`
	openSchema = `{"type":"object","properties":{"id":{"type":"string"}}}`
	listSchema = `{"type":"array","items":{"type":"integer"}}`
	ownNames   = `{"type":"object","properties":{"record":{"type":"string"},"not_in_document":{"type":"boolean"}},"required":["record"],"additionalProperties":false}`
	ownAnyName = `{"type":"object","properties":{"record":{}}}`
	union      = `{"oneOf":[
		{"type":"object","properties":{"kind":{"const":"code"},"value":{"type":"string"},"until":{"type":"string"}},"required":["kind","value"],"additionalProperties":false},
		{"type":"object","properties":{"kind":{"const":"count"},"value":{"type":"integer"},"until":{"type":["string","null"]}},"required":["kind","value","until"],"additionalProperties":false}]}`
)

// outcome gives a result on one line.
func outcome(result Result) string {
	switch {
	case result.Record != nil:
		return strings.Join(append([]string{string(result.Record)}, result.Repairs...), " ")
	case result.Decline != nil:
		return "declined " + result.Decline.Field + ": " + result.Decline.Reason
	}
	var lines []string
	for _, p := range result.Problems {
		lines = append(lines, string(p.Kind)+" "+p.String())
	}
	return strings.Join(lines, "\n")
}

func TestEnvelope(t *testing.T) {
	const no = `"not_in_document":{"field":"id","reason":"none given"}`
	wire, exact := Options{Wire: true}, Options{NoRepair: true}
	for _, c := range []struct {
		schema, reply string
		opts          Options
		want          string
	}{
		{orderSchema, `{"record":{"id":"a"}}`, Options{}, `{"id":"a"}`},
		{orderSchema, `{"record":{` + no + `}}`, wire, "declined id: none given"},
		{orderSchema, `{"record":{` + no + `}}`, exact, "declined id: none given"},
		{listSchema, `{"record":{` + no + `}}`, wire, "declined id: none given"},
		{anyObject, `{"record":{` + no + `}}`, wire, "declined id: none given"},
		{orderSchema, `{"record":{"id":"a"},"not_in_document":null}`, exact, `{"id":"a"}`},
		{orderSchema, `{"id":"a"}`, wire, `{"id":"a"}`},
		{orderSchema, `{"record":{"id":"a"},"not_in_document":{"field":"","reason":"N/A"}}`, wire, `{"id":"a"}`},
		{orderSchema, `{"id":"a","not_in_document":null}`, Options{}, `{"id":"a"} wrapper`},
		{orderSchema, `{"record":"{\"id\":\"a\"}"}`, Options{}, `{"id":"a"} double_encoded`},
		{listSchema, `{"record":[],"not_in_document":null}`, wire, `[]`},
		{listSchema, `{"record":[7]}`, exact, `[7]`},

		{orderSchema, `{` + no + `}`, exact, "declined id: none given"},
		{orderSchema, "Sorry.\n```json\n{\"record\":null," + no + ",}\n```", Options{}, "declined id: none given"},
		{orderSchema, `{"record":{"note":"x"},` + no + `}`, Options{}, "declined id: none given"},
		{orderSchema, `{"id":null,` + no + `}`, Options{}, "declined id: none given"},
		{orderSchema, `{"record":{` + no + `}}`, Options{}, "declined id: none given"},
		{orderSchema, `{"result":{` + no + `}}`, Options{}, "declined id: none given"},
		{orderSchema, `{"not_in_document":"The page is blank."}`, Options{}, "declined : The page is blank."},
		{orderSchema, `{"not_in_document":["id","note"]}`, Options{}, "declined id, note: "},
		{orderSchema, `{"not_in_document":{"id":"none given"}}`, Options{}, "declined id: none given"},
		{orderSchema, `{"notInDocument":true,"field":"id","reason":"none given"}`, Options{}, "declined id: none given"},
		{orderSchema, `{"not_in_document":{"field":"id","reason":"a\u0000b"}}`, Options{}, "declined id: a\uFFFDb"},
		{listSchema, `{"record":[],` + no + `}`, wire, "declined id: none given"},

		{orderSchema, `{"record":{"id":"a"},` + no + `}`, wire, "schema " + bothAnswers},
		{orderSchema, `{"id":"a",` + no + `}`, Options{}, "schema " + bothAnswers},
		{orderSchema, `{"record":null,"not_in_document":null}`, wire, "schema " + neitherAnswer},
		{orderSchema, `{"record":{"id":"a"},"record":{"id":"b"}}`, wire, "syntax line 1, column 31: record: " + flawMessages[twoValues]},

		// A permissive schema takes neither the envelope nor a decline for the record.
		{anyObject, `{` + no + `}`, Options{}, "declined id: none given"},
		{anyObject, `{"record":{"x":1},"not_in_document":null}`, Options{}, `{"x":1}`},
		{anyObject, `{"record":{"x":1}}`, exact, `{"x":1}`},
		{anyObject, `{"record":null}`, Options{}, "schema " + neitherAnswer},
		{anyObject, `{"not_in_document":true,"reason":"blank"}`, Options{}, "declined : blank"},
		{anyObject, `{"record":{"x":1},"reasoning":"it is there"}`, wire, `{"x":1} wrapper`},
		{openSchema, `{"record":{},` + no + `}`, Options{}, "declined id: none given"},
		{openSchema, `{"record":{"error":"blank"}}`, Options{}, "schema expected the schema's fields, found an object with none of them"},
		{`true`, `{"record":"text"}`, Options{}, `schema expected the record as an object or an array, found "text"`},

		// A schema may have fields of the envelope's names.
		{ownNames, `{"record":"LP","not_in_document":true}`, Options{}, `{"record":"LP","not_in_document":true}`},
		{ownNames, `{"record":"LP"}`, wire, `{"record":"LP"}`},
		{ownNames, `{"record":"LP","not_in_document":true}`, wire, `{"record":"LP","not_in_document":true}`},
		{ownNames, `{"record":{"record":"LP","not_in_document":null},"not_in_document":null}`, wire, `{"record":"LP"}`},
		{ownNames, `{"record":{"record":"LP"}}`, Options{}, `{"record":"LP"}`},
		{ownNames, `{"record":null,` + no + `}`, Options{}, "declined id: none given"},
		{ownAnyName, `{"record":{"record":1}}`, wire, `{"record":1}`},
		{ownAnyName, `{"record":{"record":1}}`, Options{}, `{"record":{"record":1}}`},
		{ownAnyName, `{"record":null,` + no + `}`, Options{}, "declined id: none given"},

		// Only the nulls that the wire schema brought in are removed.
		{orderSchema, `{"record":{"id":"a","weight_kg":null,"note":null,"lines":[{"sku":"s","gift":null}]}}`, Options{Wire: true, NoRepair: true}, `{"id":"a","weight_kg":null,"lines":[{"sku":"s"}]}`},
		{orderSchema, `{"id":"a","note":null}`, Options{}, `{"id":"a"} null_optional`},
		{orderSchema, `{"id":"a","note":null}`, exact, "schema note: expected a string, found null"},
		{orderSchema, `{"record":{"id":null}}`, wire, "schema id: expected a string, found null"},
		{union, `{"record":{"kind":"code","value":"7","until":null}}`, wire, `{"kind":"code","value":"7"}`},
		{union, `{"record":{"kind":"Count","value":"7","until":null}}`, wire, `{"kind":"count","value":7,"until":null} number_in_string enum_case`},
	} {
		if got := outcome(read(t, c.reply, compile(t, c.schema), c.opts)); got != c.want {
			t.Errorf("%s with %+v\n got %s\nwant %s", c.reply, c.opts, got, c.want)
		}
	}
}

func TestProblems(t *testing.T) {
	s := compile(t, orderSchema)
	for _, c := range []struct {
		reply         string
		opts          Options
		want          string
		needsDocument bool
		candidate     string
	}{
		{reply: "Here:\n```json\n{\n  \"id\": \"杯子\",\n  \"lines\": [}\n```", needsDocument: true,
			want: `syntax line 5, column 13: expected a value, found "}"`},
		{reply: `{"id": "杯子", "note" = "x"}`, want: "syntax line 1, column 11: cannot tell whether this quote ends the string; write a quote inside a string as \\\", and a comma between values", needsDocument: true},
		{reply: `{"id" = "a"}`, want: "syntax line 1, column 7: expected a colon after the key, found `= \"a\"}`"},
		{reply: `{"id": "a", "no`, needsDocument: true,
			want: "syntax line 1, column 16: expected a key in double quotes, found the end of the JSON before all its brackets were closed"},
		{reply: " ", want: "syntax line 1, column 1: expected a JSON object, found an empty reply", needsDocument: true},
		{reply: `{"id": "a"}`, opts: Options{CutOff: true}, want: "truncated the reply was cut off at the output limit before it was finished"},
		{reply: "```\n{\"id\": \"a\"}\n```", opts: Options{NoRepair: true}, want: `syntax line 1, column 1: expected JSON alone, found "` + "```" + `\n{\"id\": \"a\"}\n` + "```" + `"`},
		{reply: `{"id": "a",}`, opts: Options{NoRepair: true}, want: `syntax line 1, column 12: expected another value after the comma, found "}"`},
		{reply: `{"weight_kg": "heavy", "lines": [{"sku": "a"}, {"Gift": "yes", "size": 1}]}`,
			candidate: `{"weight_kg":"heavy","lines":[{"sku":"a"},{"gift":true,"size":1}]}`,
			want: "schema id: expected this required field, found it missing\n" +
				"schema lines[1].size: expected only the schema's fields (sku, gift), found this unknown field\n" +
				"schema lines[1].sku: expected this required field, found it missing\n" +
				`schema weight_kg: expected a number or null, found the string "heavy"`},
		{reply: `{"id": "a\u0000", "weight_kg": 1e1001, "note": true}`,
			want: "syntax line 1, column 8: id: " + flawMessages[holdsNUL] + "\n" +
				`syntax line 1, column 32: weight_kg: expected a number of at most 1000 characters and with an exponent of at most 1000, found "1e1001"` + "\n" +
				"schema note: expected a string, found true"},
		{reply: "{\"id\": \"\xff\"}", want: "syntax line 1, column 8: id: " + flawMessages[notUnicode], needsDocument: true},
		{reply: `{"id": ` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + "}", needsDocument: true,
			want: "syntax line 1, column 207: id" + strings.Repeat("[0]", 199) + ": expected at most 200 levels of nesting, found more\n" +
				"schema id: expected a string, found an array of 1 item(s)"},
		{reply: `{"error": "blank"}`, candidate: `{"error":"blank"}`,
			want: "schema error: expected only the schema's fields (id, weight_kg, note, lines), found this unknown field\n" +
				"schema id: expected this required field, found it missing"},
	} {
		result := read(t, c.reply, s, c.opts)
		if got := outcome(result); got != c.want {
			t.Errorf("%q\n got %s\nwant %s", c.reply, got, c.want)
		} else if result.Problems[0].NeedsDocument != c.needsDocument || string(result.Candidate) != c.candidate {
			t.Errorf("%q: needs the document %t, candidate %s", c.reply, result.Problems[0].NeedsDocument, result.Candidate)
		}
	}
}

func TestProblemsAreCappedAndCounted(t *testing.T) {
	for _, item := range []string{`"x"`, `NaN`} {
		result := read(t, `{"record": [`+strings.Repeat(item+", ", 249)+item+"]}", compile(t, listSchema), Options{})
		last := result.Problems[len(result.Problems)-1]
		if len(result.Problems) != maxProblems+1 || last.Message != "and 150 more problems" || result.Problems[10].Path != "[10]" {
			t.Errorf("%s: %d problems, the eleventh at %s, the last %q", item, len(result.Problems), result.Problems[10].Path, last.Message)
		}
	}
}

func TestLimits(t *testing.T) {
	s := compile(t, `{"type":"array"}`)
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	within := []string{nested(200), `{"record":` + nested(200) + `}`, "[1e1000, 1e-1000]", "[0, " + strings.Repeat("9", 1000) + "]"}
	beyond := []string{nested(201), `{"record":` + nested(201) + `}`, "[1e1001]", "[1e-1001]", "[1e99999999999999999999]", "[0, " + strings.Repeat("9", 1001) + "]"}
	for _, reply := range slices.Concat(within, beyond) {
		if accepted := read(t, reply, s, Options{}).Record != nil; accepted != slices.Contains(within, reply) {
			t.Errorf("%.40s… of %d bytes: accepted is %t", reply, len(reply), accepted)
		}
	}
}

func TestRecordKeepsOrderAndSpelling(t *testing.T) {
	result := read(t, `{ "z": 1.50, "a": [1E+2, -0], "t": "<é>\u00e9\n" }`, compile(t, anyObject), Options{})
	if got, want := outcome(result), `{"z":1.50,"a":[1E+2,-0],"t":"<é>é\n"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
