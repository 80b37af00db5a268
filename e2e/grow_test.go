package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"winnow/internal/accuracy"
	"winnow/internal/testenv"
)

// The fields that the schema of an order can have, beside its name.
const (
	weightProperty = `"weight_kg": {"type": "number", "description": "Without the packaging"}`
	colourProperty = `"colour": {"type": "string", "description": "Of the case"}`
	portsProperty  = `"ports": {"type": "integer"}`
	partsProperty  = `"parts": {"type": "array", "items": {"$ref": "#/$defs/part"}}`
	unitProperty   = `, "unit": {"type": "string"}`
)

// writeOrderSchema requires every field. inPart has the further fields of a part.
func (p *project) writeOrderSchema(inPart string, fields ...string) {
	required := func(fields string) string {
		var names []string
		for _, match := range regexp.MustCompile(`("\w+"): \{"(?:type|enum)"`).FindAllStringSubmatch(fields, -1) {
			names = append(names, match[1])
		}
		return fmt.Sprintf(`"type": "object", "properties": {%s}, "required": [%s], "additionalProperties": false`, fields, strings.Join(names, ", "))
	}
	p.write("laptop.schema.json", fmt.Sprintf(`{%s, "$defs": {"part": {%s}}}`,
		required(strings.Join(append([]string{`"name": {"type": "string"}`}, fields...), ", ")),
		required(`"item": {"type": "string"}, "count": {"type": "integer"}`+inPart)))
}

var unitOf = map[string]string{"cable": "metres", "screws": "boxes", "paste": "tubes"}

func (p *project) orders(n int) string {
	var rows strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&rows, `{"id":"d%d","text":%q}`+"\n", i,
			listing(i)+" It is grey, with 4 ports.\n2 metres of cable\n3 boxes of screws\n1 tubes of paste")
	}
	return p.write("orders.jsonl", rows.String())
}

// asksFor reports whether the schema that a call shows has a field.
func (c call) asksFor(field string) bool {
	return strings.Contains(c.messages[0].Content, `"`+field+`"`)
}

var shownItem = regexp.MustCompile(`"_item":(\d+),"item":"(\w+)"`)

// readingOrders gives the fields that it is asked for. It answers for the items that it is shown last to first.
func readingOrders(c call) reply {
	var members, parts []string
	for _, field := range [][2]string{
		{"name", fmt.Sprintf(`"Acme-%d"`, c.doc)}, {"weight_kg", fmt.Sprintf("%d.50", c.doc)}, {"colour", `"grey"`}, {"ports", "4"},
	} {
		if c.asksFor(field[0]) {
			members = append(members, fmt.Sprintf("%q:%s", field[0], field[1]))
		}
	}
	for _, shown := range slices.Backward(shownItem.FindAllStringSubmatch(c.text(), -1)) {
		if strings.Contains(c.text(), "of "+shown[2]) {
			parts = append(parts, fmt.Sprintf(`{"_item":%s,"unit":%q}`, shown[1], unitOf[shown[2]]))
		}
	}
	for i, item := range []string{"cable", "screws"} { // it overlooks the paste
		if c.asksFor("count") && strings.Contains(c.text(), "of "+item) {
			parts = append(parts, fmt.Sprintf(`{"item":%q,"count":%d}`, item, i+2))
		}
	}
	if c.asksFor("parts") {
		members = append(members, `"parts":[`+strings.Join(parts, ",")+`]`)
	}
	return giving(c, "{"+strings.Join(members, ",")+"}")
}

func newOrders(t *testing.T, s settings, fields ...string) *project {
	t.Helper()
	p := newProject(t, s)
	p.writeOrderSchema("", fields...)
	p.provider.script(readingOrders)
	return p
}

func (p *project) correctAs(id, record string) {
	p.t.Helper()
	p.winnow("correct", "laptops", id, record, "--by", "ann").exits(0)
}

// wantRecord compares the stored bytes.
func (p *project) wantRecord(id, record string) {
	p.t.Helper()
	p.wantRows(`SELECT record FROM winnow_private.job WHERE document_id = '`+id+`'`, record)
}

func (p *project) wantGold(ids ...string) {
	p.t.Helper()
	var got []string
	for line := range strings.Lines(p.export("--format", "gold").stdout.String()) {
		var o outcome
		must(p.t, json.Unmarshal([]byte(line), &o))
		got = append(got, o.ID)
	}
	slices.Sort(got)
	equal(p.t, "the gold records", strings.Join(got, " "), strings.Join(ids, " "))
}

func TestOneMoreFieldAfterADayOfReviewKeepsAllOfThatWork(t *testing.T) {
	const heavy = `{when: "record.weight_kg > 6", message: It is heavy.}`
	p := newOrders(t, settings{task: `grounded: [weight_kg], review: [` + heavy + `]`}, weightProperty, partsProperty)
	input := p.orders(9)
	p.run(input).exits(0).says("4 waiting")
	p.winnow("answer", "laptops", "d6", "d7", "--approve", "--by", "ann").exits(0)
	p.winnow("answer", "laptops", "d8", "--approve", "--by", "ann").exits(0)
	p.correctAs("d1", `{"name":"Acme One","weight_kg":1.250,"parts":[{"item":"paste","count":1},{"item":"cable","count":2}]}`)
	p.query(`INSERT INTO winnow_private.audit (job, round, record, digest, cached, is_right, audited_by)
		SELECT id, round, record, digest, cached, document_id = 'd2', 'bob' FROM winnow_private.job WHERE document_id IN ('d2', 'd3')`)
	p.winnow("judge", "laptops", "--by", "eve", "--from", p.write("verdicts.jsonl", `{"id":"d4","path":"name","verdict":"wrong"}`+"\n")).exits(0)
	p.wantGold("d1", "d2", "d8") // an answer to several at once is no word for any of them
	evidence := p.query(`SELECT id, evidence FROM results ORDER BY id`)

	p.writeOrderSchema(unitProperty, weightProperty, colourProperty, partsProperty)
	p.configure(settings{task: `grounded: [weight_kg], review: [` + heavy + `, {when: "record.name == 'Acme-7' && record.colour == 'grey'", message: Grey is rare.}]`})
	p.run(input).exits(2).says("8 documents ended under another version", "8 to be asked only for colour, parts.unit, keeping every other value",
		"1 left with the fields of an earlier version (d9), since a person has yet to answer", "--redo")
	p.provider.wantCalls(9)

	increment := []string{"--status", "succeeded", "--cursor-file", "cursor"}
	p.export(increment...)
	p.run(input, "--redo").exits(0).says("2 waiting")
	p.export(increment...).
		exports("d3:withdrawn d1:succeeded d2:succeeded d4:succeeded d5:succeeded d6:succeeded d7:succeeded d8:succeeded").prints(`"unit":"tubes"`)
	p.export("--status", "waiting").exports("d7:waiting d9:waiting")
	p.provider.wantCalls(17)
	for _, c := range p.provider.calls()[9:] {
		equal(t, "whether a kept field is asked for", c.asksFor("weight_kg") || c.asksFor("count"), false)
	}
	p.wantRecord("d1", `{"name":"Acme One","weight_kg":1.250,"colour":"grey","parts":[{"item":"paste","count":1,"unit":"tubes"},{"item":"cable","count":2,"unit":"metres"}]}`)
	p.wantRecord("d6", `{"name":"Acme-6","weight_kg":6.50,"colour":"grey","parts":[{"item":"cable","count":2,"unit":"metres"},{"item":"screws","count":3,"unit":"boxes"}]}`)
	p.wantRows(`SELECT colour, item, unit FROM winnow_records.laptops JOIN winnow_records.laptops__parts USING (batch, id) WHERE id = 'd1' ORDER BY position`,
		"grey|paste|tubes", "grey|cable|metres")
	p.wantRows(`SELECT id, prompt FROM questions ORDER BY id`, "d7|Grey is rare.", "d9|It is heavy.")
	p.wantRows(`SELECT id, corrected_by, audit_verdict FROM results WHERE id < 'd4' ORDER BY id`, "d1|ann|NULL", "d2|NULL|NULL", "d3|NULL|wrong")
	p.wantRows(`SELECT id, verdict, judged_by, string_agg(DISTINCT field, ' ') FROM field_values WHERE verdict IS NOT NULL GROUP BY 1, 2, 3 ORDER BY 1`,
		"d1|right|ann|name parts[].count parts[].item weight_kg", "d2|right|bob|name parts[].count parts[].item weight_kg", "d4|wrong|eve|name")
	p.wantGold()
	p.winnow("show", "d1").exits(0).prints("Asked for alone: colour, parts.unit.", "Every other value was kept.", "These items were read from it before")

	p.winnow("answer", "laptops", "d7", "--approve", "--by", "ann").exits(0)
	p.wantGold("d7")
	equal(t, "the evidence", p.query(`SELECT id, evidence FROM results ORDER BY id`), evidence)

	// What was approved late grows now. A change to the instructions reads all again, except what a person gave.
	p.winnow("answer", "laptops", "d9", "--approve", "--by", "ann").exits(0).says("1 had begun under an earlier version")
	p.winnow("replay", "laptops", "--outdated").exits(0).says("1 document selected", "1 to be asked only for colour, parts.unit").ends("succeeded")
	p.run(input).exits(0)
	p.provider.wantCalls(18)
	p.writeOrderSchema(unitProperty, weightProperty, colourProperty, portsProperty, partsProperty)
	p.run(input, "--fresh").exits(2).says("8 to be read again whole, since --fresh was given", "1 to be asked only for ports")
	p.configure(settings{task: "instructions: Read the order."})
	p.run(input).exits(2).says("8 to be read again whole, since the instructions changed", "1 to be asked only for ports")
}

func TestASchemaShrinksAndGrowsBackForFree(t *testing.T) {
	p := newOrders(t, settings{}, weightProperty, colourProperty, partsProperty)
	input := p.orders(3)
	p.run(input).exits(0)
	corrected := `{"name":"Acme-1","weight_kg":1.50,"colour":"slate","parts":[]}`
	p.correctAs("d1", corrected)
	p.winnow("judge", "laptops", "--by", "eve", "--from", p.write("verdicts.jsonl", `{"id":"d2","path":"colour","verdict":"wrong"}`+"\n")).exits(0)

	p.writeOrderSchema("", partsProperty, colourProperty, weightProperty)
	p.run(input).exits(0)
	p.wantRecord("d1", corrected)

	p.writeOrderSchema("", weightProperty, strings.Replace(colourProperty, "colour", "shade", 1), partsProperty)
	p.run(input).exits(2).says("3 to be asked only for shade and to lose colour", "1 with a person's value in colour, which goes with that field (d1)")

	p.writeOrderSchema("", weightProperty, partsProperty)
	p.run(input).exits(0).says("3 with colour removed, for free")
	p.wantRecord("d1", `{"name":"Acme-1","weight_kg":1.50,"parts":[]}`)
	p.wantGold("d1")
	p.winnow("show", "d1").exits(0).prints("Removed: colour.", "was: "+corrected)

	p.writeOrderSchema("", weightProperty, colourProperty, partsProperty)
	p.run(input).exits(0).says("3 with colour restored, for free")
	p.wantRows(`SELECT id, value, verdict, judged_by FROM field_values WHERE path = 'colour' ORDER BY id`,
		`d1|"slate"|right|ann`, `d2|"grey"|wrong|eve`, `d3|"grey"|NULL|NULL`)
	p.provider.wantCalls(3)

	// Other words ask again, but not for what a person gave. An empty list has no item to ask about.
	p.writeOrderSchema(unitProperty, weightProperty, strings.Replace(colourProperty, "case", "lid", 1), partsProperty)
	p.run(input, "--redo").exits(0).says("2 to be asked only for colour, parts.unit", "1 with a person's value in colour")
	p.wantRecord("d1", corrected)
	p.provider.wantCalls(5)

	// A tighter constraint asks for the value that fails it.
	p.writeOrderSchema(unitProperty, strings.Replace(weightProperty, "}", `, "maximum": 3}`, 1), strings.Replace(colourProperty, "case", "lid", 1), partsProperty)
	p.run(input, "--redo").exits(0).says("1 to be asked only for weight_kg", "(d3): if no answer passes, the record is rejected").
		ends("succeeded", "succeeded", "invalid_output")
	p.winnow("replay", "laptops", "--dry-run").exits(0).prints("1 to be asked again")

	p.desk().browser("Bob").opens(viewOf("job", "d1")).shows("ann corrected the record").shows("Removed: colour")
}

func TestARecordThatCannotGetItsNewFieldStaysAsItWas(t *testing.T) {
	p := newOrders(t, settings{}, weightProperty)
	input := p.orders(4)
	p.run(input).exits(0)
	p.correctAs("d1", `{"name":"Acme One","weight_kg":1.25}`)
	p.correctAs("d3", `{"name":"Acme-3","weight_kg":300}`)
	const records = `SELECT id, record, corrected_by, task_version FROM results WHERE id < 'd4' ORDER BY id`
	before := p.query(records)

	p.writeOrderSchema("", weightProperty, colourProperty)
	p.configure(settings{task: `rules: [{check: "record.weight_kg < 100"}]`})
	p.provider.script(func(c call) reply {
		if c.doc < 3 {
			return giving(c, `{"not_in_document":{"field":"colour","reason":"it names none"}}`)
		}
		return readingOrders(c)
	})
	p.run(input, "--redo").exits(0).says("2 did not get the new fields, and kept the earlier record (d1, d2)",
		"1 left with the fields of an earlier version (d3), since a corrected record is never read again whole, and what a person gave does not pass").
		prints("did not get colour: colour: it names none")
	equal(t, "the records", p.query(records), before)
	p.run(input, "--redo").exits(0).says("asking has failed before", "2 kept from an earlier version")
	p.provider.wantCalls(7)
	contains(t, "the funnel", p.auditor().send("GET", "/overview?task=laptops&batch=default", nil), "Kept from an earlier version")
	p.wantRows(`SELECT stage, count(*) FROM winnow_private.job_stage GROUP BY 1 ORDER BY 1`, "corrected|1", "kept|2")

	p.provider.script(readingOrders)
	p.winnow("replay", "laptops", "--outdated", "--dry-run").exits(0).prints("2 to be asked again", "2 to be asked only for colour")
	p.winnow("replay", "laptops", "--outdated", "--no-wait").exits(0)
	p.winnow("cancel", "laptops").exits(0)
	equal(t, "the records after a cancellation", p.query(records), before)
	p.winnow("resume", "laptops").exits(0)

	// A crash, and then another change before the work is done.
	p.provider.script(rightAfter(nil))
	run := p.run(input, "--redo")
	p.provider.awaitCalls(9)
	run.kill()
	p.provider.script(readingOrders)
	p.writeOrderSchema("", weightProperty, colourProperty, portsProperty)
	p.run(input, "--redo").exits(0).says("2 to be asked only for colour, ports", "1 to be asked only for ports")
	p.wantRecord("d1", `{"name":"Acme One","weight_kg":1.25,"colour":"grey","ports":4}`)
	p.wantRows(`SELECT count(error) FROM jobs`, "0")

	p.winnow("prune", "laptops", "--text", "--yes").exits(0)
	p.writeOrderSchema("", weightProperty, colourProperty, portsProperty, partsProperty)
	p.run(input).exits(0).says("4 left with the fields of an earlier version (d", "since the document was pruned")
}

func TestACorrectedRecordFollowsAFieldThatOnlyChangesItsType(t *testing.T) {
	p := newOrders(t, settings{}, weightProperty)
	input := p.orders(3)
	p.run(input).exits(0)
	p.correctAs("d1", `{"name":"Acme One","weight_kg":1.50}`)
	p.correctAs("d2", `{"name":"Acme-2","weight_kg":2.25}`)
	p.correctAs("d3", `{"name":"Acme-3","weight_kg":3}`)

	p.writeOrderSchema("", strings.Replace(weightProperty, "number", "integer", 1))
	p.provider.script(func(c call) reply { return giving(c, `{"weight_kg":2}`) })
	p.run(input, "--redo").exits(0).says("1 to be asked only for weight_kg",
		"1 left with the fields of an earlier version (d2), since a corrected record is never read again whole, and what a person gave does not pass")
	p.provider.wantCalls(4)
	p.wantRecord("d1", `{"name":"Acme One","weight_kg":2}`)
	p.wantRecord("d2", `{"name":"Acme-2","weight_kg":2.25}`)
	p.wantRecord("d3", `{"name":"Acme-3","weight_kg":3}`)
	// One that passes moves on too, or the typed views would keep the old type for its sake.
	p.wantRows(`SELECT count(DISTINCT task_version), count(corrected_by) FROM results WHERE id <> 'd2'`, "1|2")

	p.configure(settings{task: `rules: [{check: "record.name != 'Acme One'"}]`})
	p.run(input).exits(0).says("(d1")
}

func TestPeopleHaveTheLastWordOnAGrowingRecord(t *testing.T) {
	p := newOrders(t, settings{}, weightProperty)
	input := p.orders(2)
	p.run(input).exits(0)

	p.writeOrderSchema("", weightProperty, colourProperty)
	p.configure(settings{task: `review: [{when: "record.colour == 'grey'"}]`})
	corrected := make(chan struct{})
	p.provider.script(func(c call) reply {
		c.waitFor(corrected)
		return readingOrders(c)
	})
	run := p.run(input, "--redo")
	p.provider.awaitCalls(4)
	p.correctAs("d1", `{"name":"Acme-1","weight_kg":1.5,"colour":"slate"}`)
	close(corrected)
	run.ends("succeeded", "waiting")
	p.wantRows(`SELECT value, judged_by FROM field_values WHERE id = 'd1' AND path = 'colour'`, `"slate"|ann`)
	p.wantGold("d1")

	p.winnow("answer", "laptops", "d2", "--refuse", "--by", "bob").exits(0).prints("did not get colour: refused in review by bob")
	p.wantRecord("d2", `{"name":"Acme-2","weight_kg":2.50}`)
}

func TestACertificateCoversTheKeptValuesAndHoldsTheNewOnes(t *testing.T) {
	p := newOrders(t, settings{}, weightProperty)
	p.run(p.orders(40)).exits(0)
	p.certify("80%", "--sample", "30", "--gold", p.goldFor(1, 40)).exits(0)
	p.returns("ann", typed(t, p.sheet(), "d1 name=Acme One")).exits(0)
	input := p.orders(41)
	p.run(input).exits(0) // which comes too late for the sample
	p.returns("ann", typed(t, p.sheet(), "d41 approve=x")).exits(0)
	const (
		statement = `SELECT state, lower_bound, accepted_values, approved_values` + certificateInForce
		held      = `SELECT path, count(*) FROM field_values WHERE held GROUP BY 1 ORDER BY 1`
	)
	before := p.query(statement)

	p.writeOrderSchema("", weightProperty, colourProperty)
	p.run(input, "--redo").exits(0)
	p.writeOrderSchema("", weightProperty, colourProperty, portsProperty)
	p.run(input, "--redo").exits(0)
	p.writeOrderSchema("", portsProperty, weightProperty, colourProperty)
	p.run(input).exits(0)
	equal(t, "the certificate", p.query(statement), before)
	p.wantRows(held, "colour|41", "ports|41")

	p.winnow("judge", "laptops", "--from", p.write("verdicts.jsonl", `{"id":"d1","path":"colour","verdict":"right"}`+"\n")).exits(0)
	p.returns("ann", typed(t, p.sheet(), "d1 name=Acme Uno", "d2 ports=5")).exits(0)
	p.wantRows(held, "colour|40", "ports|40")
	p.winnow("judge", "laptops", "--held", "--json", "--limit", "100").exits(0).prints(`"id":"d1","path":"ports"`)
	p.wantGold()
}

func TestAGrowingRecordIsShownAsItWas(t *testing.T) {
	p := newOrders(t, settings{}, weightProperty)
	p.run(p.orders(40)).exits(0)
	p.certify("80%", "--sample", "30", "--gold", p.goldFor(1, 40)).exits(0)
	p.run(p.orders(42)).exits(0) // which come too late for the sample
	p.correctAs("d1", `{"name":"Acme One","weight_kg":1.25}`)
	p.query(`INSERT INTO winnow_private.audit (job, round, record, digest, cached, is_right, audited_by)
		SELECT id, round, record, digest, cached, document_id = 'd2', 'bob' FROM winnow_private.job WHERE document_id IN ('d2', 'd3')`)
	shown := func() string {
		return fmt.Sprint(p.query(`SELECT * FROM results ORDER BY id`), p.query(`SELECT id, name, weight_kg FROM winnow_records.laptops__without_held ORDER BY id`),
			p.export().stdout.String(), p.export("--status", "succeeded", "--without-held").stdout.String())
	}
	before := shown()

	p.writeOrderSchema("", weightProperty, colourProperty)
	p.winnow("replay", "laptops", "--outdated", "--no-wait").exits(0)
	p.wantRows(`SELECT DISTINCT status FROM jobs`, "pending")
	equal(t, "the records", shown(), before)
	p.wantRows(`SELECT id FROM results WHERE held IS NOT NULL AND id > 'd40' AND id < 'd5' ORDER BY id`, "d41", "d42")

	p.query(`UPDATE winnow_private.certificate SET cutoff = cutoff + 1`)
	p.wantRows(`SELECT id, held FROM results WHERE id IN ('d1', 'd2', 'd41') ORDER BY id`, "d1|NULL", "d2|NULL", `d41|["name", "weight_kg"]`)
}

func TestARecordThatIsCorrectedAfterTheSchemaHasChangedStillGetsItsField(t *testing.T) {
	p := newOrders(t, settings{}, weightProperty)
	input := p.orders(5)
	p.provider.script(func(c call) reply {
		if c.doc == 5 && !strings.Contains(c.text(), "heavy") && c.asksFor("name") {
			return giving(c, `{"name":"Acme-5","weight_kg":"heavy"}`)
		}
		return readingOrders(c)
	})
	p.run(input).exits(0)
	const stages = `SELECT stage, rescued FROM winnow_private.job_stage WHERE stage <> 'corrected'`
	p.wantRows(stages, "reasked|t")
	sheet := p.sheet()

	withOptionalColour := func(description string) {
		p.write("laptop.schema.json", `{`+description+`"type": "object", "required": ["name", "weight_kg"], "additionalProperties": false,
			"properties": {"name": {"type": "string"}, `+weightProperty+`, "colour": {"type": ["string", "null"]}}}`)
	}
	withOptionalColour("")
	p.returns("ann", typed(t, sheet, "d1 name=Acme One")).exits(0)
	p.correctAs("d2", `{"name":"Acme Two","weight_kg":2.50}`)
	p.correctAs("d3", `{"name":"Acme-3","weight_kg":3.50,"colour":null}`)
	withOptionalColour(`"description": "An order.", `)
	p.run(input).exits(2).says("2 to be asked only for colour", "2 to be read again whole, since the schema's own title or description")

	withOptionalColour("")
	p.winnow("replay", "laptops", "--outdated", "--no-wait").exits(0)
	p.correctAs("d4", `{"name":"Acme Four","weight_kg":4.50}`)
	p.returns("bob", typed(t, sheet, "d5 name=Acme Five")).exits(2) // a sheet from before is stale while its record grows, and after
	p.run(input, "--redo").exits(0)
	p.returns("bob", typed(t, sheet, "d5 name=Acme Five")).exits(2)
	p.wantRows(`SELECT name, colour FROM winnow_records.laptops ORDER BY id`, "Acme One|grey", "Acme Two|grey", "Acme-3|NULL", "Acme Four|grey", "Acme-5|grey")
	p.wantRows(stages, "reasked|t")

	// The models' answer for d2 is their first record with their later colour, whatever people have made of either.
	p.correctAs("d2", `{"name":"Acme Two","weight_kg":2.50,"colour":"slate"}`)
	gold := p.write("gold.jsonl", `{"id":"d2","record":{"name":"Acme-2","weight_kg":2.5,"colour":"grey"}}`+"\n")
	var report accuracy.Report
	must(t, json.Unmarshal([]byte(p.winnow("eval", "laptops", "--gold", gold, "--json").exits(0).stdout.String()), &report))
	equal(t, "the correct records", report.Batches[0].Correct.Count, 1)
}

func TestAValueCountsOnlyTheReadingsThatWereAskedForIt(t *testing.T) {
	p := newOrders(t, settings{task: `readers: [main], tiebreak: spare`}, weightProperty)
	input := p.orders(1)
	p.run(input).exits(0)

	p.writeOrderSchema("", weightProperty, colourProperty)
	var calls atomic.Int32
	p.provider.script(func(c call) reply {
		if calls.Add(1) == 1 {
			return giving(c, `{"colour":"gray"}`)
		}
		return readingOrders(c)
	})
	p.run(input, "--redo").exits(0)
	p.winnow("show", "d1").exits(0).prints("which differ in 1 value")
	p.writeOrderSchema("", weightProperty, colourProperty, portsProperty)
	p.run(input, "--redo").exits(0)
	p.wantRows(`SELECT path, agreed, readings FROM field_values ORDER BY 1`, "colour|2|3", "name|2|2", "ports|2|2", "weight_kg|2|2")
	contains(t, "the readings", p.auditor().send("GET", viewOf("job", "d1"), nil), "gray")

	p.writeOrderSchema("", weightProperty, colourProperty, portsProperty, partsProperty)
	p.configure(settings{task: `readers: [main], tiebreak: spare, review: ["values.name.agreed < values.name.readings"]`})
	p.run(input, "--redo").ends("succeeded")
}

func TestQueuedDocumentsGrowUnderAnOldWorkerBehindAPoolerThroughAFallbackAndASpentBudget(t *testing.T) {
	p := newOrders(t, settings{main: "max_output_tokens: 1000", spare: "max_output_tokens: 1000", task: twoModels + ", budget_usd: 0.06"}, weightProperty)
	_, url := p.asLimitedRole()
	p.useDatabase(testenv.PgBouncer(t, url, ""))
	p.worker()
	p.enqueue(p.orders(20), "--wait")
	p.correctAs("d1", `{"name":"Acme One","weight_kg":1.25}`)

	p.writeOrderSchema("", weightProperty, colourProperty)
	p.provider.script(func(c call) reply {
		r := readingOrders(c)
		if r.usage = (usage{input: 200, output: 1000}); c.doc < 3 && c.model == "main" {
			r.content = `{"colour":[]}`
		}
		return r
	})
	p.winnow("replay", "laptops", "--outdated", "--no-wait").exits(0)
	p.awaitRows("SELECT state, (SELECT count(*) FROM attempts WHERE outcome = 'running') FROM batches", "out_of_budget|0")
	p.wantRows(`SELECT count(name), count(colour) < 20 FROM winnow_records.laptops`, "20|t")

	p.winnow("resume", "laptops", "--budget", "5").exits(0)
	p.awaitRows(`SELECT count(colour) FROM winnow_records.laptops`, "20")
	p.wantRows(`SELECT id, record ->> 'name', model, fallback FROM results WHERE id IN ('d1', 'd2', 'd3') ORDER BY id`,
		"d1|Acme One|NULL|f", "d2|Acme-2|spare|t", "d3|Acme-3|main|f")
	p.wantRows(`SELECT max(attempts) FROM results WHERE id NOT IN ('d1', 'd2')`, "2")
	p.winnow("replay", "laptops", "--outdated", "--dry-run").exits(0)
}

func TestALongDocumentWithReadersGrowsPartByPart(t *testing.T) {
	p := newOrders(t, settings{task: `readers: [spare], split: {part_tokens: 200, overlap_tokens: 0}, review: [{when: "agreement < 1"}]`}, colourProperty, partsProperty)
	filler := strings.Repeat("Nothing more is said of the Acme-1 in this line.\n", 12)
	input := p.write("long.jsonl", fmt.Sprintf(`{"id":"d1","text":%q}`+"\n", "2 metres of cable\n"+filler+"\n"+filler+"3 boxes of screws"))
	p.provider.script(func(c call) reply {
		r := readingOrders(c)
		if c.model == "spare" {
			r.content = strings.Replace(r.content, "grey", "gray", 1)
		}
		return r
	})
	p.run(input).ends("waiting")
	p.winnow("answer", "laptops", "d1", "--approve").exits(0)
	calls := p.provider.count()

	p.writeOrderSchema(unitProperty, colourProperty, partsProperty)
	p.run(input, "--redo").ends("succeeded")
	p.provider.wantCalls(2 * calls)
	p.wantRecord("d1", `{"name":"Acme-1","colour":"grey","parts":[{"item":"cable","count":2,"unit":"metres"},{"item":"screws","count":3,"unit":"boxes"}]}`)
	p.wantRows(`SELECT field, min(agreed), min(readings) FROM field_values WHERE field IN ('colour', 'parts[].unit') GROUP BY 1 ORDER BY 1`,
		"colour|1|2", "parts[].unit|2|2")
}

func TestGrowthGoesThroughCachesProviderBatchesToolsAndTheChecker(t *testing.T) {
	p := newOrders(t, settings{main: batching, sections: toolSection, task: `cache: {ttl: 1h}, tools: [find], verify: {url: "${SERVICE_URL}/check"}`}, weightProperty)
	p.newService(func(w http.ResponseWriter, r request) {
		if strings.Contains(r.line, "gray") {
			fmt.Fprint(w, `{"problems":[{"field":"colour","message":"we write grey"}]}`)
		} else {
			fmt.Fprint(w, `{"problems":[]}`)
		}
	})
	input := p.write("twins.jsonl", row(1)+strings.Replace(row(1), "d1", "twin", 1))
	p.run(input).ends("succeeded", "succeeded")

	p.writeOrderSchema("", weightProperty, colourProperty)
	p.provider.script(func(c call) reply {
		switch {
		case c.results() == nil:
			return reply{calls: []string{`find {"sku":"X"}`}}
		case strings.Contains(c.text(), "we write grey"):
			return readingOrders(c)
		default:
			return giving(c, `{"colour":"gray"}`)
		}
	})
	p.run(input, "--redo").ends("succeeded", "succeeded")
	p.provider.wantTiers(4, 0)
	p.wantRecord("twin", `{"name":"Acme-1","weight_kg":1.50,"colour":"grey"}`)

	p.writeOrderSchema("", colourProperty)
	p.run(input).ends("succeeded", "succeeded")
	p.wantRecord("d1", `{"name":"Acme-1","colour":"grey"}`)
	p.provider.wantCalls(4)
}

// The figures that this logs are in docs/changing-a-task.md.
func TestOneMoreFieldOfAnInvoiceCostsAboutWhatIsQuoted(t *testing.T) {
	p := newProject(t, settings{task: "schema: invoice.schema.json"})
	p.write("invoice.schema.json", invoiceSchema)
	var files []string
	for n := invoice(500); n < 510; n++ {
		files = append(files, p.write(n.id(), n.pdf()))
	}
	p.provider.script(func(c call) reply {
		number, _ := strconv.Atoi(invoiceNumber.FindStringSubmatch(c.text())[1]) // the pattern takes only digits
		switch record := invoice(number).record(); {
		case !c.asksFor("days_to_pay"):
			return giving(c, record)
		case c.asksFor("supplier"):
			return giving(c, `{"days_to_pay":30,`+record[1:])
		default:
			return giving(c, `{"days_to_pay":30}`)
		}
	})
	p.run(files...).exits(0)

	p.write("invoice.schema.json", strings.Replace(invoiceSchema, `"total":`, `"days_to_pay": {"type": "integer"}, "total":`, 1))
	var plan struct {
		Cost float64 `json:"likely_cost_usd"`
	}
	must(t, json.Unmarshal([]byte(p.winnow("replay", "laptops", "--outdated", "--dry-run", "--json").exits(0).stdout.String()), &plan))
	p.winnow("replay", "laptops", "--outdated").exits(0)
	p.wantRows(fmt.Sprintf(`SELECT sum(cost_usd) / %v BETWEEN 0.8 AND 1.2 FROM attempts WHERE round = 2`, plan.Cost), "t")
	p.winnow(append([]string{"replay", "laptops"}, files...)...).exits(0)
	p.wantRows(`SELECT 2 * sum(cost_usd) FILTER (WHERE round = 2) < sum(cost_usd) FILTER (WHERE round = 3) FROM attempts`, "t")
	t.Logf("quoted $%v; round, input, output, cost:\n%s", plan.Cost,
		p.query(`SELECT round, sum(input_tokens), sum(output_tokens), sum(cost_usd) FROM attempts GROUP BY 1 ORDER BY 1`))
}
