package task

import (
	"encoding/json"
	"fmt"
	"testing"

	"winnow/internal/task/rules"
)

// pydanticInvoice is written as Pydantic writes a model with Decimal fields.
const pydanticInvoice = `{
	"$defs": {"Line": {"type": "object", "required": ["qty", "price"], "properties": {
		"qty": {"type": "integer"},
		"price": {"anyOf": [{"type": "number"}, {"type": "string"}]}}}},
	"type": "object", "required": ["number", "lines", "total"], "properties": {
		"number": {"anyOf": [{"type": "integer"}, {"type": "string"}]},
		"lines": {"type": "array", "items": {"$ref": "#/$defs/Line"}},
		"total": {"anyOf": [{"type": "number"}, {"type": "string", "pattern": "^(?!^[-+.]*$)[+-]?0*\\d*\\.?\\d*$"}, {"type": "null"}]}}}`

func TestADecimalInAStringIsCheckedAsANumber(t *testing.T) {
	v := mustCompile(t, Definition{
		Schema:    pydanticInvoice,
		GroundAll: true,
		Rules: []Rule{
			{Check: "record.lines.map(l, l.qty * l.price).sum() == record.total"},
			{Check: `record.number == "0042"`},
		},
		Review: []Rule{{Check: "record.total > 1000", Message: "Large."}},
	})
	doc := Document{Text: "Invoice 0042\n3 desks at 1,200.10\n2 pens at 0.50\nTotal 3,601.30"}
	invoice := func(desk, pen, total string) string {
		return fmt.Sprintf(`{"number":"0042","lines":[{"qty":3,"price":%s},{"qty":2,"price":%s}],"total":%s}`, desk, pen, total)
	}
	for _, record := range []string{
		invoice(`1200.10`, `0.50`, `3601.30`),
		invoice(`"1200.10"`, `"0.50"`, `"3601.30"`),
		invoice(`"+01200.1"`, `".5"`, `3601.3`),
	} {
		if got := verdict(v.CheckReply(doc, Reply{Text: record})); got != record {
			t.Errorf("%s gave %s, want it as it is", record, got)
		}
		if got := v.ReviewReason(doc, json.RawMessage(record), rules.Signals{Readings: 1}); got != "Large." {
			t.Errorf("%s needs review for %q", record, got)
		}
	}
	for record, want := range map[string]string{
		invoice(`"1200.10"`, `"0.50"`, `"1200.10"`):  "rule",
		invoice(`"1200.11"`, `"0.50"`, `"3601.33"`):  "ungrounded lines[0].price, ungrounded total",
		invoice(`"1,200.10"`, `"0.50"`, `"3601.30"`): "rule",
	} {
		if got := verdict(v.CheckReply(doc, Reply{Text: record})); got != want {
			t.Errorf("%s gave %s, want %s", record, got, want)
		}
	}
}
