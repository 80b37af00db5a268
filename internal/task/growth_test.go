package task

import (
	"encoding/json"
	"strings"
	"testing"

	"winnow/internal/llm"
	"winnow/internal/task/rules"
)

// pydanticOrder is written as Pydantic writes one.
const (
	pydanticOrder = `{"$defs":{
		"Line":{"title":"Line","type":"object","required":["sku"],"additionalProperties":false,"properties":{
			"sku":{"title":"Sku","type":"string"},"qty":{"type":"integer","maximum":5},
			"boxes":{"type":"array","items":{"type":"object","properties":{"label":{"type":"string"}}}}}},
		"Address":{"title":"Address","type":"object","properties":{"city":{"type":"string"}}},
		"Unit":{"enum":["kg","m"]}},
	"title":"Order","type":"object","required":["number","lines"],"additionalProperties":false,"properties":{
		"number":{"type":"string","description":"As printed"},
		"address":{"anyOf":[{"$ref":"#/$defs/Address"},{"type":"null"}],"default":null},
		"lines":{"type":"array","maxItems":2,"items":{"$ref":"#/$defs/Line"}}}}`
	order = `{"number":"7","address":{"city":"Bern"},"lines":[{"sku":"A","qty":5,"boxes":[{"label":"x"},{"label":"y"}]},{"sku":"A","qty":1}]}`
)

func planOrder(t *testing.T, record string, edits ...string) (*Version, *Growth, error) {
	t.Helper()
	now := mustCompile(t, Definition{Schema: strings.NewReplacer(edits...).Replace(pydanticOrder)})
	growth, _, err := NewGrower(now).Plan(Document{}, Past{Version: mustCompile(t, Definition{Schema: pydanticOrder}), Record: json.RawMessage(record)})
	return now, growth, err
}

func TestAGrowthAsksForTheFieldsThatHaveChanged(t *testing.T) {
	const short = `{"number":"7","address":null,"lines":[]}`
	for _, tt := range []struct{ record, from, to, want string }{
		{order, `"city":`, `"zip":{"type":"string"},"city":`, "address.zip"},
		{short, `"city":`, `"zip":{"type":"string"},"city":`, "address"},
		{order, `"label":`, `"size":{"type":"number"},"label":`, "lines.boxes.size"},
		{short, `"qty":`, `"unit":{"$ref":"#/$defs/Unit"},"qty":`, ""},
		{order, `"qty":`, `"quantity":`, "lines.quantity"},
		{order, "As printed", "Without its prefix", "number"},
		{order, `"title":"Line"`, `"title":"Item"`, "lines"},
		{order, `"number":{"type":"string"`, `"number":{"type":"integer"`, "number"},
		{order, `"maximum":5`, `"maximum":4`, "lines.qty"},
		{order, `"maximum":5`, `"maximum":9`, "lines.qty"},
		{strings.Replace(order, "5", "3", 1), `"maximum":5`, `"maximum":9`, ""},
		{order, `"maxItems":2`, `"maxItems":9`, "lines"},
		{order, `["number","lines"]`, `["lines"]`, "number"},
		{order, `"title":"Order"`, `"title":"Offer"`, "whole: the schema's own title or description (a Pydantic class's name or docstring) changed"},
	} {
		var got string
		if _, growth, err := planOrder(t, tt.record, tt.from, tt.to); err != nil {
			got = "whole: " + err.Error()
		} else {
			got = FieldNames(growth.Asked)
		}
		if got != tt.want {
			t.Errorf("%s to %s: asks for %q, want %q", tt.from, tt.to, got, tt.want)
		}
	}
}

func TestAnAnswerIsPairedWithItsItemsByTheirNumbersAlone(t *testing.T) {
	now, growth, err := planOrder(t, order,
		`"qty":`, `"unit":{"$ref":"#/$defs/Unit"},"qty":`, `"label":`, `"size":{"type":"string","pattern":"^\\d+\\s?l$"},"label":`)
	if err != nil {
		t.Fatal(err)
	}
	v, _ := now.Growing(growth)
	doc := Document{Growth: growth}
	const shown = `{"lines":[{"_item":1,"sku":"A","qty":5,"boxes":[{"_item":1,"label":"x"},{"_item":2,"label":"y"}]},{"_item":2,"sku":"A","qty":1}]}`
	if prompt := (Task{Version: v}).Prompt(0); !strings.Contains(doc.KeptItems(), shown) || strings.Contains(prompt.Schema.Text(), "sku") || !prompt.Strict {
		t.Errorf("it shows %s and asks for %s", doc.KeptItems(), prompt.Schema.Text())
	}
	const (
		first  = `{"_item":1,"unit":"kg","boxes":[{"_item":2,"size":"2 l"},{"_item":1,"size":null}]}`
		second = `{"_item":2,"unit":"m","boxes":null}`
	)
	for lines, want := range map[string]string{
		second + "," + first: `{"number":"7","address":{"city":"Bern"},"lines":[` +
			`{"sku":"A","unit":"kg","qty":5,"boxes":[{"label":"x"},{"size":"2 l","label":"y"}]},{"sku":"A","unit":"m","qty":1}]}`,
		first + `,{"_item":2,"qty":4,"boxes":null}`: `{"sku":"A","qty":1}]}`,
		first:                                "lines: expected each _item of the list once, but 2 is missing",
		first + "," + first:                  "1 is there twice, 2 is missing",
		first + `,{"_item":3,"boxes":null}`:  "3 is not in the list",
		first + `,{"unit":"m","boxes":null}`: "lines[1]._item",
		first + `,{"_item":2,"measure":"m","boxes":null}`:      "lines[1].measure: expected only the fields",
		`{"_item":1,"boxes":null},` + second:                   "lines[0].boxes: expected each _item",
		strings.Replace(first, "2 l", "big", 1) + "," + second: `^\d+\s?l$`,
	} {
		parsed := v.CheckReply(doc, Reply{Text: `{"record":{"lines":[` + lines + `]}}`, Mode: llm.JSONSchema})
		if got := string(parsed.Record) + parsed.Summary(); !strings.Contains(got, want) {
			t.Errorf("%s\ngives %s\nwant  %s", lines, got, want)
		}
	}
}

func TestARecordThatIsAListGrowsAndMustPassTheRules(t *testing.T) {
	const list = `{"type":"array","items":{"type":"object","properties":{"net":{"type":"number"}}}}`
	now := mustCompile(t, Definition{
		Schema: strings.Replace(list, `"net":`, `"gross":{"type":"number"},"net":`, 1),
		Rules:  []Rule{{Check: "record.all(l, l.gross >= l.net)", Message: "Too little."}},
	})
	growth, _, err := NewGrower(now).Plan(Document{}, Past{Version: mustCompile(t, Definition{Schema: list}), Record: json.RawMessage(`[{"net":1.10}]`)})
	if err != nil {
		t.Fatal(err)
	}
	v, _ := now.Growing(growth)
	for gross, want := range map[string]string{"2.0": `[{"gross":2.0,"net":1.10}]`, "1": "Too little."} {
		parsed := v.CheckReply(Document{Growth: growth}, Reply{Text: `[{"_item":1,"gross":` + gross + `}]`, Mode: llm.Text})
		if got := string(parsed.Record) + parsed.Summary(); !strings.Contains(got, want) {
			t.Errorf("a gross of %s gives %s, want %s", gross, got, want)
		}
	}
}

func TestAGrowthKeepsItsExamplesOnlyIfTheyDifferInTheChangedFieldsAlone(t *testing.T) {
	example := func(record string) []Example { return []Example{{Document: listing, Record: json.RawMessage(record)}} }
	old := mustCompile(t, Definition{Schema: brandSchema, Examples: example(brandOnly)})
	for record, grows := range map[string]bool{good: true, invented: false} {
		if err := NewGrower(mustCompile(t, Definition{Schema: laptopSchema, Examples: example(record)})).NeedsWhole(old); (err == nil) != grows {
			t.Errorf("with the example %s: %v", record, err)
		}
	}
}

func TestAGrownRecordWaitsOnlyForWhatItsNewFieldMeets(t *testing.T) {
	const list = `{"type":"object","properties":{"lines":{"type":"array","items":{"type":"object","properties":{"unit_price":{"type":"number"}}}}}}`
	dear, odd := Rule{"record.lines.exists(l, l.unit_price > 100)", "Dear."}, Rule{"record.lines.exists(l, l.unit == 'ton')", "Odd."}
	now := mustCompile(t, Definition{Schema: strings.Replace(list, `"unit_price":`, `"unit":{"type":"string"},"unit_price":`, 1), Review: []Rule{dear, odd}})
	for _, corrected := range []bool{false, true} {
		growth, _, err := NewGrower(now).Plan(Document{}, Past{
			Version: mustCompile(t, Definition{Schema: list, Review: []Rule{dear}}),
			Record:  json.RawMessage(`{"lines":[{"unit_price":200}]}`), Origin: Origin{Corrected: corrected},
		})
		if err != nil {
			t.Fatal(err)
		}
		for unit, want := range map[string]string{"kg": "", "ton": "Odd."} {
			record := json.RawMessage(`{"lines":[{"unit":"` + unit + `","unit_price":200}]}`)
			if got := now.GrownReviewReason(Document{Growth: growth}, record, rules.Signals{Readings: 1}, rules.Signals{Readings: 1}); got != want {
				t.Errorf("%s, corrected %t: it waits for %q, want %q", unit, corrected, got, want)
			}
		}
	}
}
