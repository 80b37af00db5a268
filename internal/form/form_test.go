package form

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"winnow/internal/parse"
)

// invoice is written as Pydantic writes a schema.
const invoice = `{"type":"object","required":["invoiceID","issued","currency","total","lines","note"],"additionalProperties":false,
"properties":{
	"invoiceID":{"type":"string"},
	"issued":{"type":"string","format":"date","title":"Date of issue"},
	"currency":{"$ref":"#/$defs/Currency"},
	"total":{"type":"number","minimum":0,"description":"With tax"},
	"paid":{"type":"boolean"},
	"note":{"anyOf":[{"type":"string"},{"type":"null"}]},
	"ship_to":{"anyOf":[{"$ref":"#/$defs/Address"},{"type":"null"}]},
	"tags":{"type":"array","items":{"type":"string"},"description":"Any labels"},
	"lines":{"type":"array","items":{"$ref":"#/$defs/Line"}}},
"$defs":{
	"Currency":{"title":"CurrencyEnum","enum":["CHF","EUR"],"description":"As printed"},
	"Address":{"title":"Address","type":"object","required":["city","zip"],"properties":{"city":{"type":"string"},"zip":{"type":["string","null"]}}},
	"Line":{"type":"object","required":["sku","qty","serials"],"properties":{
		"sku":{"type":"string"},"qty":{"type":"integer","title":"Quantity","minimum":1},"serials":{"type":"array","items":{"type":"string"}}}}}}`

const (
	lineA, lineB = `{"sku":"A","qty":1,"serials":[]}`, `{"qty":2,"sku":"B","serials":["x"]}`
	paidInvoice  = `{"total":1.50,"invoiceID":"7","issued":"2024-01-31","currency":"CHF","paid":true,"note":"hi","lines":[` + lineA + `,` + lineB + `]}`
)

func with(old, replacement string) string { return strings.Replace(paidInvoice, old, replacement, 1) }

func TestEachFieldGetsItsControlAndLabel(t *testing.T) {
	var got []string
	for f := range openPage(t, invoice, with(","+lineB, "")).Fields() {
		got = append(got, fmt.Sprintf("%s|%s|%s|%s|%v", f.Path, f.Kind, f.FullLabel(), f.Description, f.MustBeFilled()))
	}
	equal(t, "fields", strings.Join(got, "\n"), `|group|||false
invoiceID|text|Invoice ID||true
issued|date|Date of issue||true
currency|choice|Currency|As printed|true
total|number|Total|With tax|true
paid|choice|Paid||false
note|text|Note||false
ship_to|group|Ship to||false
tags|list|Tags|Any labels|false
lines|list|Lines||false
lines[0]|group|Lines, row 1||false
lines[0].sku|text|Lines, row 1, SKU||true
lines[0].qty|number|Lines, row 1, Quantity||true
lines[0].serials|list|Lines, row 1, Serials||false`)
}

func TestNamesBecomeLabels(t *testing.T) {
	for name, want := range map[string]string{
		"unit_price": "Unit price", "unitPrice": "Unit price", "HTMLBody": "HTML body", "vat-id": "VAT ID",
		"address2Line": "Address2 line", "état": "État", "_": "_", "金额": "金额",
	} {
		equal(t, name, humanise(name), want)
	}
	p := openPage(t, `{"properties":{"from":{"title":"Place"},"to":{"title":"Place"}}}`, `{}`)
	equal(t, "a title that two fields share", p.field("/to").Label, "to")
}

func TestAnEditChangesOnlyItsValue(t *testing.T) {
	for _, c := range []struct{ key, typed, old, want, problem string }{
		{"/invoiceID", " 007 ", `"7"`, `"007"`, ""},
		{"/invoiceID", "null", `"7"`, `"null"`, ""},
		{"/invoiceID", "", `"invoiceID":"7",`, ``, "Needs a value."},
		{"/note", "  ", `"hi"`, `null`, ""},
		{"/paid", "", `"paid":true,`, ``, ""},
		{"/paid", "false", `true`, `false`, ""},
		{"/currency", `"EUR"`, `"CHF"`, `"EUR"`, ""},
		{"/currency", `"USD"`, `"CHF"`, `"USD"`, `Must be "CHF" or "EUR".`},
		{"/issued", "3 Feb 2024", `2024-01-31`, `2024-02-03`, ""},
		{"/issued", "03/02/2024", `2024-01-31`, `03/02/2024`, "Must be a real date, written year first, like 2024-01-31."},
		{"/total", "12345678901234567890.10", `1.50`, `12345678901234567890.10`, ""},
		{"/total", "+.5", `1.50`, `0.5`, ""},
		{"/total", "−2", `1.50`, `-2`, "Must be at least 0."},
		{"/lines/1/qty", "2.5", `2,`, `2.5,`, "Must be a whole number."},
	} {
		t.Run(c.key+" "+c.typed, func(t *testing.T) {
			before := openPage(t, invoice, paidInvoice)
			p := before.types(c.key, c.typed).saves(with(c.old, c.want)).says(c.key, c.problem)
			equal(t, "changed", p.Changed() && p.field(c.key).Changed(), true)
			p = p.types(c.key, before.field(c.key).Text).saves(paidInvoice)
			equal(t, "changed after undoing", p.Changed() || p.field(c.key).Changed(), false)
		})
	}
}

func TestANumberIsNeverGuessed(t *testing.T) {
	const write = ", with a point before any decimals and no thousands separator."
	for typed, want := range map[string]string{
		"1,5": "Write 1.5" + write, "1.234,50": "Write 1234.50" + write, "1'234.50": "Write 1234.50" + write, "-0,123": "Write -0.123" + write,
		"1,234":  "The comma could mean 1234 or 1.234. Write the one that you mean.",
		"12 kg":  "Must be a number like 1234.5, with no unit and no thousands separator.",
		"1e9999": "Has too many digits.",
	} {
		p := openPage(t, invoice, paidInvoice).types("/total", typed).presses("add/lines").says("/total", want)
		equal(t, "text kept", p.field("/total").Text, typed)
		equal(t, "faults", len(p.Faults()), 1)
	}

	p := openPage(t, `{"properties":{"n":{"type":["number","string"]}}}`, `{"n":1}`)
	equal(t, "faults where text would fit too", len(p.types("/n", "1,5").Faults()), 1)
	for _, wrong := range []string{`"a\nb"`, `"` + strings.Repeat("long ", 20) + `"`} {
		openPage(t, invoice, with("1.50", wrong)).types("/total", "1,5").says("/total", "Write 1.5"+write)
	}
	p.types("/n", "unknown").saves(`{"n":"unknown"}`)
}

func TestEditedTextKeepsItsLineEnds(t *testing.T) {
	openPage(t, invoice, with(`"hi"`, `"\r\na\r\nb"`)).types("/note", "\na\nc").saves(with(`"hi"`, `"\r\na\r\nc"`))
	openPage(t, invoice, with(`"hi"`, `"a\nb"`)).types("/note", "a\r\nc").saves(with(`"hi"`, `"a\nc"`))
}

func TestAProblemThatTypingCannotSolveHasAButton(t *testing.T) {
	for _, c := range []struct{ key, old, broken, problem, fix, want string }{
		{"/invoiceID", `"7"`, `7`, "Must be text.", "Use as shown", paidInvoice},
		{"/total", `1.50`, `"1.50"`, "Must be a number.", "Use as shown", paidInvoice},
		{"/invoiceID", `"7"`, `null`, "Needs a value.", "Leave empty", with(`"7"`, `""`)},
		{"/paid", `true`, `null`, "Needs a value.", "Leave empty", with(`"paid":true,`, ``)},
		{"/note", `"note":"hi",`, ``, "Needs a value.", "Leave empty", strings.TrimSuffix(with(`"note":"hi",`, ``), "}") + `,"note":null}`},
		{"/note", `"hi"`, `["hi"]`, "Must be text.", "Empty it and start again", with(`"hi"`, `null`)},
		{"/lines/0/serials", `[]`, `null`, "Needs a value.", "Leave empty", paidInvoice},
		{"/lines/0/serials", `[]`, `"none"`, "Must be a list.", "Empty it and start again", paidInvoice},
	} {
		t.Run(c.key+" "+c.broken, func(t *testing.T) {
			p := openPage(t, invoice, with(c.old, c.broken)).says(c.key, c.problem)
			equal(t, "button", p.field(c.key).Fix, c.fix)
			p.presses("redo"+c.key).saves(c.want).says(c.key, "")
		})
	}
	openPage(t, invoice, with(`"paid"`, `"extra":{"a":[1]},"paid"`)).says("/extra", "Does not belong in this record. Empty it.").
		types("/extra", "").saves(paidInvoice)
}

func TestRowsAreAddedMovedAndRemoved(t *testing.T) {
	p := openPage(t, invoice, paidInvoice).presses("add/lines").saves(paidInvoice)
	equal(t, "focus", p.Focus, "/lines/2")
	p = p.types("/lines/2/sku", "C").says("/lines/2/qty", "Needs a value.").types("/lines/2/qty", "0").presses("up/lines/2").
		presses("add/lines/2/serials").types("/lines/2/serials/0", "s").presses("remove/lines/0").
		saves(with(lineA, `{"sku":"C","qty":0,"serials":["s"]}`)).says("/lines/2/qty", "Must be at least 1.")
	equal(t, "a new row's path", p.field("/lines/2/qty").StoredPath(), "")

	p = p.presses("down/lines/2")
	equal(t, "a moved row's path", p.field("/lines/1/qty").Path, "lines[0].qty")
	equal(t, "a moved row's label", p.field("/lines/1/qty").FullLabel(), "Lines, row 1, Quantity")
	equal(t, "its stored path", p.field("/lines/1/qty").StoredPath(), "lines[1].qty")
	p = p.presses("remove/lines/2").presses("restore/lines").saves(paidInvoice)
	equal(t, "changed after undoing", p.Changed(), false)

	p.types("/lines/1/serials/0", "").saves(with(`["x"]`, `[]`))
	p.presses("add/tags").presses("remove/tags/0").saves(paidInvoice)
}

func TestAnEmptyRowDoesNotShiftProblems(t *testing.T) {
	openPage(t, invoice, paidInvoice).presses("add/lines").presses("up/lines/2").types("/lines/1/qty", "0").
		says("/lines/1/qty", "Must be at least 1.").says("/lines/2/qty", "")
}

func TestAnOptionalGroupComesAndGoesWithItsValues(t *testing.T) {
	filled := strings.TrimSuffix(paidInvoice, "}") + `,"ship_to":{"city":"Bern","zip":null}}`
	openPage(t, invoice, paidInvoice).presses("open/ship_to").saves(paidInvoice).types("/ship_to/city", "Bern").saves(filled)
	openPage(t, invoice, filled).types("/ship_to/city", "").saves(paidInvoice)
}

func TestATagChoosesTheFieldsOfAUnion(t *testing.T) {
	p := openPage(t, `{"type":"array","items":{"oneOf":[
		{"type":"object","required":["kind","iban"],"properties":{"kind":{"const":"bank"},"iban":{"type":"string"}},"additionalProperties":false},
		{"type":"object","required":["kind","last4"],"properties":{"kind":{"const":"card"},"last4":{"type":"integer"}},"additionalProperties":false}]}}`,
		`[{"kind":"bank","iban":"CH1"}]`)
	equal(t, "fields", len(p.field("/0").Fields), 2)
	equal(t, "fields before a tag is chosen", len(p.presses("add").field("/1").Fields), 1)
	p.types("/0/kind", `"card"`).says("/0/last4", "Needs a value.").says("/0/iban", "Does not belong in this record. Empty it.").
		types("/0/iban", "").types("/0/last4", "42").saves(`[{"kind":"card","last4":42}]`)
}

func TestOtherShapesOfSchema(t *testing.T) {
	openPage(t, `{"type":"object","required":["name"],"properties":{"name":{"type":"string"},"boss":{"$ref":"#"},"staff":{"type":"array","items":{"$ref":"#"}}}}`, `{"name":"a"}`).
		presses("open/boss").presses("add/boss/staff").types("/boss/staff/0/name", "c").says("/boss/name", "Needs a value.").
		saves(`{"name":"a","boss":{"staff":[{"name":"c"}]}}`)

	openPage(t, `{"type":"object","required":["next"],"properties":{"next":{"$ref":"#"}}}`, `{}`).saves(`{}`)

	openPage(t, `{"type":"object","additionalProperties":{"type":"number"}}`, `{"a":1}`).
		post(url.Values{"form.name": {"b/c"}, "form.do": {"name"}}).types("/b%2Fc", "2").saves(`{"a":1,"b/c":2}`)

	tuple := openPage(t, `{"type":"array","prefixItems":[{"type":["string","null"]},{"type":"number"}],"items":false}`, `[]`)
	tuple.saves(`[]`).types("/1", "2").presses("up/1").saves(`[null,2]`)

	titled := openPage(t, `{"properties":{"s":{"oneOf":[{"const":1,"title":"Small"},{"const":2,"title":"Large"}]}}}`, `{"s":2.0}`).saves(`{"s":2.0}`)
	equal(t, "options", fmt.Sprint(titled.field("/s").Options), "[{ } {1 Small} {2 Large}]")
	equal(t, "was", titled.types("/s", "1").field("/s").Was(), "Large")
}

func TestSwitchingViewsKeepsWhatWasTyped(t *testing.T) {
	p := openPage(t, invoice, paidInvoice).types("/total", "1,5").presses("remove/lines/0").presses("json")
	equal(t, "in the JSON view", p.Root == nil && strings.Contains(p.Text, `"total": "1,5"`), true)

	broken := p.sets(recordName, `{"total": `).presses("fields")
	equal(t, "invalid JSON stays", broken.Root == nil && broken.Text == `{"total": ` && broken.Notice != "", true)

	p = p.presses("fields").says("/total", "Write 1.5, with a point before any decimals and no thousands separator.")
	equal(t, "the path of the row that is left", p.field("/lines/0/sku").StoredPath(), "lines[1].sku")
	equal(t, "that row has changed", p.field("/lines/0/sku").Changed(), false)

	box := openPage(t, invoice, with(`"hi"`, `["hi"]`)).types("/note", `["hi"`).presses("json")
	equal(t, "a box that is not JSON keeps the form", box.Focus, "/note")
}

func TestProblemsOfRulesAndCautionsFindTheirFields(t *testing.T) {
	p := openPage(t, invoice, paidInvoice).presses("up/lines/1")
	p.Explain([]parse.Problem{{Kind: "rule", Message: "the lines do not add up"}, {Kind: "rule", Path: "lines[0].price", Message: "too dear"}},
		[]parse.Problem{{Path: "lines[0].sku"}})
	p.says("", "The lines do not add up").says("/lines/1", "Too dear")
	equal(t, "cautions", len(p.field("/lines/1/sku").Cautions), 1)
}

func TestALongListIsEditedAPageAtATime(t *testing.T) {
	long := with(lineA, strings.Repeat(lineA+",", 1998)+lineA)
	p := openPage(t, invoice, long).types("/lines/0/sku", "first").presses("show/lines/1999/qty").types("/lines/1999/qty", "9").
		sets("form.from/lines", "1000").presses("remove/lines/1000")
	p.saves(strings.NewReplacer(`[`+lineA+`,`+lineA, `[{"sku":"first","qty":1,"serials":[]}`, `"qty":2`, `"qty":9`).Replace(long))
	if posted := p.fields(); len(posted) > 100 {
		t.Errorf("the form posts %d fields", len(posted))
	}
}

func TestAFormWithTooManyControlsIsShownAsJSON(t *testing.T) {
	members := make([]string, maxControls)
	for i := range members {
		members[i] = fmt.Sprintf(`"k%d":1`, i)
	}
	p := openPage(t, `{"type":"object"}`, "{"+strings.Join(members, ",")+"}")
	equal(t, "shown as JSON, with the reason", p.Root == nil && p.Notice != "" && !p.Changed(), true)
}

func TestAnOrderThatMakesNoSenseIsPassedOver(t *testing.T) {
	for _, order := range []string{"0,0", "1-0", "-1", "0-999999999", "x"} {
		openPage(t, invoice, paidInvoice).sets("form.rows/lines", order).saves(paidInvoice)
	}
}

func TestABlankRecordHasTheRequiredFields(t *testing.T) {
	equal(t, "blank", string(Blank(openPage(t, invoice, `{}`).schema)),
		`{"invoiceID":null,"issued":null,"currency":null,"total":null,"note":null,"lines":[]}`)
}

func TestAnEditOutlastsAChangeOfItsFieldsChoices(t *testing.T) {
	const stored = `{"unit":"kg"}`
	free := openPage(t, `{"type":"object","properties":{"unit":{"type":"string"}}}`, stored)
	fixed := openPage(t, `{"type":"object","properties":{"unit":{"enum":["kg","lb"]}}}`, stored)
	key := free.Root.Fields[0].Key

	fixed.post(free.fields()).saves(stored)
	free.post(fixed.fields()).saves(stored)
	fixed.post(free.types(key, "lb").fields()).saves(`{"unit":"lb"}`)
	free.post(fixed.types(key, `"lb"`).fields()).saves(`{"unit":"lb"}`)
}
