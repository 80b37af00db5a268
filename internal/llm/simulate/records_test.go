package simulate_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"winnow/internal/extract"
	"winnow/internal/jsonvalue"
	"winnow/internal/llm"
	"winnow/internal/llm/openai"
	"winnow/internal/llm/simulate"
	"winnow/internal/llm/transport"
	"winnow/internal/redact"
	"winnow/internal/task"
	"winnow/internal/task/fields"
	"winnow/internal/task/schema"
	"winnow/internal/testenv"
)

func modes() []llm.Mode { return []llm.Mode{llm.JSONSchema, llm.Tool, llm.JSONObject, llm.Text} }

// attemptsAt asks for a document in each output mode, and judges the replies, as a worker does.
func attemptsAt(t *testing.T, s http.Handler, version *task.Version, text string) []extract.Attempt {
	t.Helper()
	return attemptsFor(t, s, version, task.Document{ID: "1", Text: text})
}

func attemptsFor(t *testing.T, s http.Handler, version *task.Version, doc task.Document) (attempts []extract.Attempt) {
	t.Helper()
	server := httptest.NewServer(s)
	defer server.Close()
	endpoint := llm.Endpoint{BaseURL: server.URL + "/v1", Model: "any"}
	client := transport.New(openai.New(endpoint), endpoint, redact.New())
	defer client.Close()

	task := task.Task{Version: version, Policy: task.Policy{
		Models: []task.Model{{Name: "any", MaxOutputTokens: 4096}},
		Limits: task.Limits{Calls: 1, Steps: 1, Time: time.Minute},
	}}
	var ask extract.CallModel
	switch step := extract.Next(task, doc, extract.History{}, extract.Conditions{Now: time.Now()}).(type) {
	case extract.CallModel:
		ask = step
	default:
		t.Fatalf("the first step is %#v", step)
	}
	for _, mode := range modes() {
		response := extract.Reclassify(task, ask, client.Call(t.Context(), ask.Request(llm.Dialect{Mode: mode})))
		attempts = append(attempts, extract.Assess(task, doc, nil, extract.Attempt{Call: ask.Call, Mode: mode}, response))
	}
	return attempts
}

func wantAccepted(t *testing.T, s http.Handler, version *task.Version, text string) {
	t.Helper()
	for _, a := range attemptsAt(t, s, version, text) {
		if a.Outcome != extract.Accepted || len(a.Repairs) > 0 {
			t.Errorf("%s: %s %s, repairs %v, for %.300s", a.Mode, a.Outcome, a.Error, a.Repairs, a.Reply)
		}
	}
}

func checkSchema(t *testing.T, version *task.Version) {
	t.Helper()
	s := standIn(t, version, simulate.Options{})
	if warnings := s.Warnings(); len(warnings) > 0 {
		t.Errorf("warnings: %q", warnings)
	}
	wantAccepted(t, s, version, "A document.")
	for _, a := range attemptsAt(t, standIn(t, version, simulate.Options{Malformed: 1}), version, "A document.") {
		if a.Outcome != extract.Syntax && a.Outcome != extract.Truncated {
			t.Errorf("%s: the malformed reply %.300q is %s", a.Mode, a.Reply, a.Outcome)
		}
	}
}

func TestRepliesFitTheSchema(t *testing.T) {
	for name, field := range map[string]string{
		"pattern":      `{"type":"string","pattern":"^[A-Z]{2}-\\d+(x|y)$","minLength":12}`,
		"lookahead":    `{"type":"string","pattern":"^(?=.*\\d)[a-z0-9]{4}$","examples":["ab12"]}`,
		"short":        `{"type":"string","maxLength":1}`,
		"format":       `{"type":"string","format":"date-time"}`,
		"open bounds":  `{"type":"number","exclusiveMinimum":0,"exclusiveMaximum":0.1}`,
		"negative":     `{"type":"integer","maximum":-1000}`,
		"cents":        `{"type":"number","multipleOf":0.01,"minimum":19.99}`,
		"unique items": `{"type":"array","items":{"enum":[1,2,3]},"minItems":3,"uniqueItems":true}`,
		"tuple":        `{"type":"array","prefixItems":[{"const":"a"},{"type":"boolean"}],"minItems":2}`,
		"map":          `{"type":"object","patternProperties":{"^x[0-9]+$":{"type":"integer"}},"additionalProperties":false,"minProperties":1}`,
		"allOf":        `{"allOf":[{"type":"integer","minimum":500},{"maximum":501}]}`,
		"oneOf":        `{"type":"object","properties":{"a":{},"b":{}},"oneOf":[{"required":["a"]},{"required":["b"]}]}`,
		"recursive":    `{"anyOf":[{"$ref":"#"},{"type":"null"}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			checkSchema(t, compile(t, task.Definition{Schema: `{"type":"object","properties":{"f":` + field + `},"required":["f"]}`}))
		})
	}
	t.Run("array at the root", func(t *testing.T) {
		checkSchema(t, compile(t, task.Definition{Schema: `{"type":"array","items":` + product + `}`}))
	})
}

func TestRepliesGiveARecordItsNewFields(t *testing.T) {
	const (
		order = `{"type":"object","additionalProperties":false,"required":["name","colour","lines"],"properties":{
			"name":{"type":"string"},"colour":{"$ref":"#/$defs/word"},"lines":{"type":"array","items":{
				"type":"object","additionalProperties":false,"required":["sku","unit","boxes"],"properties":{
					"sku":{"type":"string"},"unit":{"type":"string"},"boxes":{"type":["array","null"],"items":{
						"type":"object","required":["size"],"properties":{"label":{"type":"string"},"size":{"type":"integer"}}}}}}}},
			"$defs":{"word":{"type":"string"}}}`
		record = `{"name":"Acme","colour":"grey","lines":[{"sku":"A","unit":"metres","boxes":[{"size":1},{"size":2}]},
			{"sku":"B","unit":"metres","boxes":null},{"sku":"C","unit":"metres","boxes":[]}]}`
	)
	for name, def := range map[string]task.Definition{
		"plain":                            {Schema: order},
		"grounded":                         {Schema: order, Grounded: []string{"colour", "lines.unit"}},
		"with an example that has no item": {Schema: order, Examples: []task.Example{{Document: "None.", Record: json.RawMessage(`{"name":"x","colour":"y","lines":[]}`)}}},
	} {
		version := compile(t, def)
		for _, tasks := range []map[string]*task.Version{{"orders": version}, {"orders": version, "products": compile(t, task.Definition{Schema: product})}} {
			s, err := simulate.New(tasks, simulate.Options{})
			if err != nil {
				t.Fatal(err)
			}
			for _, asked := range [][]schema.FieldPath{{{"colour"}}, {{"lines", "unit"}}, {{"colour"}, {"lines", "boxes", "size"}}} {
				growth := &task.Growth{Kept: fields.Drop(json.RawMessage(record), asked), Asked: asked}
				for _, a := range attemptsFor(t, s, version, task.Document{ID: "1", Text: "Acme sells grey cable in metres", Growth: growth}) {
					if a.Outcome != extract.Accepted {
						t.Errorf("%s, of %d tasks, %v, %s: %s %s, for %s", name, len(tasks), asked, a.Mode, a.Outcome, a.Error, a.Reply)
					}
				}
			}
		}
	}
}

func TestRepliesFitRealSchemas(t *testing.T) {
	lines, err := os.ReadFile(testenv.Shared(t, "data/schemas.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	// Each of these requires all its fields, and also a oneOf that no object with all of them passes.
	unsatisfiable := []string{
		"Glaiveai2K/calculate_area_e6818129", "Glaiveai2K/calculate_area_92ac029d",
		"Glaiveai2K/calculate_area_e8f1513d", "Glaiveai2K/calculate_area_8db9d7ff",
	}
	for line := range bytes.Lines(lines) {
		var c struct {
			ID     string
			Schema json.RawMessage
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		t.Run(c.ID, func(t *testing.T) {
			version := compile(t, task.Definition{Schema: string(c.Schema)})
			if !slices.Contains(unsatisfiable, c.ID) {
				checkSchema(t, version)
			} else if _, err := simulate.New(map[string]*task.Version{"task": version}, simulate.Options{}); err == nil {
				t.Error("the stand-in started, though no record fits")
			}
		})
	}
}

func TestASchemaBeyondTheStandInNeedsAnExample(t *testing.T) {
	def := task.Definition{Schema: `{"type":"object","properties":{"code":{"type":"string","pattern":"^(..)\\1$"}},"required":["code"]}`}
	_, err := simulate.New(map[string]*task.Version{"codes": compile(t, def)}, simulate.Options{})
	if err == nil || !strings.Contains(err.Error(), "task codes: no record that fits the schema could be made up (code: ") {
		t.Errorf("got %v, want an error that names the task and the field", err)
	}
	def.Examples = []task.Example{{Document: "abab", Record: json.RawMessage(`{"code":"abab"}`)}}
	checkSchema(t, compile(t, def))
}

func TestRules(t *testing.T) {
	checkSchema(t, compile(t, task.Definition{Schema: product, Rules: []task.Rule{{Check: "record.ram_gb > 90"}}}))

	strict := compile(t, task.Definition{Schema: product, Rules: []task.Rule{{Check: `record.brand == "Acme"`, Message: "Only Acme."}}})
	if warnings := standIn(t, strict, simulate.Options{}).Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "Only Acme.") {
		t.Errorf("got the warnings %q, want one that quotes the rule", warnings)
	}
}

func TestGroundedValuesComeFromTheDocument(t *testing.T) {
	version := compile(t, task.Definition{
		Schema:   `{"type":"object","properties":{"items":{"type":"array","items":` + product + `,"minItems":2}},"required":["items"]}`,
		Grounded: []string{"items[].brand", "items.ram_gb", "items.kg"},
		Prompt:   "{{.Document}}\nAnswer within 99 words",
		Examples: []task.Example{{
			Document: "Zed 4, Zed 4",
			Record:   json.RawMessage(`{"items":[{"brand":"Zed","ram_gb":4,"kg":4},{"brand":"Zed","ram_gb":4,"kg":null}]}`),
		}},
	})
	s := standIn(t, version, simulate.Options{})
	if warnings := s.Warnings(); len(warnings) > 0 {
		t.Errorf("warnings: %q", warnings)
	}
	for _, text := range []string{"Norvane Aero with 16 GB, 1.2 kg, $1,299.", "联想小新，内存32GB，重1.4千克"} {
		wantAccepted(t, s, version, text)
	}
}

func TestGroundingThatCannotBeMetIsAnnounced(t *testing.T) {
	version := compile(t, task.Definition{
		Schema:   `{"type":"object","properties":{"sku":{"type":"string","pattern":"^SKU-\\d{6}$"}},"required":["sku"]}`,
		Grounded: []string{"sku"},
	})
	if warnings := standIn(t, version, simulate.Options{}).Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "sku") {
		t.Errorf("got the warnings %q, want one about sku", warnings)
	}
}

func TestEachOfSeveralTasksGetsItsOwnRecord(t *testing.T) {
	tasks := map[string]*task.Version{
		"products": compile(t, task.Definition{Schema: product}),
		"large":    compile(t, task.Definition{Schema: product, Instructions: "Large ones.", Rules: []task.Rule{{Check: "record.ram_gb > 90"}}}),
		"numbers":  compile(t, task.Definition{Schema: `{"type":"array","items":{"type":"integer"}}`}),
	}
	s, err := simulate.New(tasks, simulate.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, version := range tasks {
		wantAccepted(t, s, version, "A document.")
	}
	if w := post(s, plainCall); w.Code != http.StatusBadRequest {
		t.Errorf("a prompt of no task gave %d %s", w.Code, w.Body)
	}
}

func TestARequestForAPatchGetsItsTasksRecord(t *testing.T) {
	version := compile(t, task.Definition{
		Schema:    `{"type":"object","properties":{"id":{"type":"boolean"},"maker":{"type":["string","null"]}},"required":["id","maker"]}`,
		GroundAll: true,
	})
	s, err := simulate.New(map[string]*task.Version{"makers": version, "products": compile(t, task.Definition{Schema: product})}, simulate.Options{})
	if err != nil {
		t.Fatal(err)
	}
	messages := extract.Conversation(version.PatchPrompt([]string{"maker"}).Preambles[llm.Text], "Acme", nil)
	if w := post(s, `{"messages":`+string(jsonvalue.Encode(messages))+`}`); !strings.Contains(w.Body.String(), `\"maker\":\"Acme\"`) {
		t.Errorf("got %d %s", w.Code, w.Body)
	}
}
