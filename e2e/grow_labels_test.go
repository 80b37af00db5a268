package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestLabelsFromBeforeAGrowthCountForTheKeptValuesAlone(t *testing.T) {
	p := newOrders(t, settings{task: `readers: [spare], review: ["record.name in ['Acme-31', 'Acme-33']"]`}, weightProperty)
	p.provider.script(func(c call) reply {
		r := readingOrders(c)
		if c.model == "main" && c.doc%3 == 0 {
			r.content = strings.Replace(r.content, ".50", ".75", 1)
		}
		return r
	})
	input := p.orders(40)
	p.run(input).exits(0)
	goldOf := func(last int, more string) string {
		var lines strings.Builder
		for n := 1; n <= last; n++ {
			fmt.Fprintf(&lines, `{"id":"d%d","record":{"name":"Acme-%[1]d","weight_kg":%[1]d.5%s}}`+"\n", n, more)
		}
		return p.write("gold.jsonl", lines.String())
	}
	p.winnow("answer", "laptops", "d31", "--approve", "--by", "ann").exits(0)
	p.correctAs("d33", `{"name":"Acme-33","weight_kg":33.5}`) // in review
	p.correctAs("d36", `{"name":"Acme-36","weight_kg":36.5}`)
	p.query(`INSERT INTO winnow_private.audit (job, round, record, digest, cached, is_right, audited_by)
		SELECT id, round, record, digest, cached, true, 'bob' FROM winnow_private.job WHERE document_id = 'd32'`)
	p.winnow("judge", "laptops", "--by", "eve", "--from", p.write("verdicts.jsonl", `{"id":"d39","path":"weight_kg","verdict":"wrong"}`+"\n")).exits(0)
	const labels = "{{30 60 50 10} {2 4 2 2} {2 4 4 0} {1 1 0 1}}"
	equal(t, "the labels", fmt.Sprint(p.calibrate(0, "--gold", goldOf(30, "")).Sources), labels)
	const scored = `SELECT path, count(confidence) FROM field_values GROUP BY 1 ORDER BY 1`

	p.writeOrderSchema("", weightProperty, colourProperty)
	p.run(input, "--redo").exits(0)
	p.wantRows(scored, "colour|0", "name|38", "weight_kg|38")
	p.writeOrderSchema("", weightProperty, colourProperty, portsProperty)
	p.run(input, "--redo").exits(0)
	c := p.calibrate(0)
	equal(t, "the labels after two growths", fmt.Sprint(c.Sources), labels)
	contains(t, "the warnings", fmt.Sprint(c.Warnings), "no confidence for colour, ports")
	p.wantRows(scored, "colour|0", "name|38", "ports|0", "weight_kg|38")
	// What the models read stays beside a corrected record, or a calibration would learn from the person's values.
	p.wantRows(`SELECT readings -> 0 -> 'record' ->> 'weight_kg', readings -> 1 -> 'record' ->> 'ports'
		FROM winnow_private.job_readings r JOIN winnow_private.job j ON j.id = r.job WHERE correction IS NOT NULL ORDER BY 1`, "33.75|4", "36.75|4")

	p.winnow("judge", "laptops", "--by", "eve", "--from", p.write("verdicts.jsonl", `{"id":"d33","path":"colour","verdict":"wrong"}`+"\n")).exits(0)
	p.correctAs("d36", `{"name":"Acme-36","weight_kg":36.5,"colour":"slate","ports":4}`)
	equal(t, "the labels with later ones", fmt.Sprint(p.calibrate(0, "--gold", goldOf(30, `,"colour":"grey","ports":4`)).Sources),
		"{{30 120 110 10} {2 7 3 4} {2 4 4 0} {1 1 0 1}}")
	p.wantRows(scored, "colour|38", "name|38", "ports|38", "weight_kg|38")

	// A corrected record grows under other instructions too, but the model's values in it are no answer to those.
	p.writeOrderSchema("", weightProperty, colourProperty, portsProperty, partsProperty)
	p.configure(settings{task: "readers: [spare], instructions: Read the order."})
	p.run(input, "--redo").exits(0)
	equal(t, "the corrections under other instructions", p.calibrate(0).Sources.Corrections.Values, 0)
}

func TestARecordIsNoExampleUntilAPersonHasSeenItsNewField(t *testing.T) {
	p := newOrders(t, settings{task: "examples: {nearest: 2}"}, weightProperty)
	input := p.orders(2)
	p.run(input).exits(0)
	p.correctAs("d1", `{"name":"Acme One","weight_kg":1.5}`)
	wantShown := func(batch string, want bool) {
		t.Helper()
		p.run(p.listingsFrom(7, 7), "--batch", batch).exits(0)
		equal(t, "whether the correction is shown to the batch "+batch, strings.Contains(fmt.Sprint(p.provider.calls()[p.provider.count()-1].messages), "Acme One"), want)
	}
	wantShown("before", true)

	p.write("laptop.schema.json", `{"type": "object", "required": ["name", "weight_kg"], "additionalProperties": false,
		"properties": {"name": {"type": "string"}, `+weightProperty+`, "colour": {"type": ["string", "null"]}}}`)
	wantShown("behind", false)
	p.run(input, "--redo").exits(0)
	wantShown("grown", false)
	p.correctAs("d1", `{"name":"Acme One","weight_kg":1.5,"colour":"slate"}`)
	wantShown("seen", true)
}
