package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

const purchaseSchema = `{"type":"object","required":["number","issued","currency","total","lines"],"properties":{
	"number":{"type":"string","title":"Order number","description":"As printed at the top"},
	"issued":{"type":"string","format":"date"},
	"currency":{"enum":["CHF","EUR"]},
	"total":{"type":"number","description":"With tax, after any discount"},
	"paid":{"type":["boolean","null"]},
	"remarks":{"type":"string"},
	"ship_to":{"type":"object","properties":{"street":{"type":"string"},"city":{"type":"string"}}},
	"tags":{"type":"array","items":{"type":"string"}},
	"lines":{"type":"array","items":{"type":"object","required":["item","qty"],"properties":{
		"item":{"type":"string"},"qty":{"type":"integer","title":"Quantity","minimum":1,"description":"In pieces"},"unit_price":{"type":"number"}}}}}}`

// purchase has two pages of lines, and values that a browser would change.
func purchase(issued, total, firstLines, lastQty string) string {
	return fmt.Sprintf(`{"total":%s,"number":"007","issued":%q,"currency":"CHF","paid":null,"remarks":"\r\n%s\r\n","tags":["rush",""],"unnamed":1E+2,`+
		`"lines":[%s,%s{"item":"Last","qty":%s}]}`, total, issued, strings.ReplaceAll(markup, `"`, `\"`), firstLines,
		strings.Repeat(`{"item":"Washer","qty":1,"unit_price":0.10},`, 47), lastQty)
}

func TestARecordIsCorrectedInItsForm(t *testing.T) {
	const (
		bolt, nut = `{"item":"Bolt","qty":4,"unit_price":1.50}`, `{"qty":8,"item":"Nut"}`
		total     = `[data-path="total"]`
		unsaved   = `document.querySelector("#record").hasAttribute("data-unsaved")`
	)
	focusIsOn := func(path string) string { return "document.activeElement.dataset.path == " + quoted(path) }
	button := func(action string) string { return fmt.Sprintf("[data-do=%q]", action) }

	p := newProject(t, settings{task: "max_retries: 0"})
	p.write("laptop.schema.json", purchaseSchema)
	p.provider.script(func(c call) reply { return giving(c, purchase("2024-02-30", "450.00", bolt+","+nut, "0")) })
	p.run(p.listings(1)).ends("invalid_output")
	tab := p.desk().browser("Ana").opens("/job?task=laptops&batch=default&id=d1").shows("2 problems").shows("As printed at the top")

	// A date that does not exist is shown, and e leads to it.
	tab.holds(`[data-path="issued"]`, "2024-02-30").edits("2024-02-03").shows("3 February 2024").shows("1 problem").awaits(focusIsOn("issued"))
	tab.fills(`[data-path="issued"]`, "2024-02-30").awaits("!"+unsaved).fills(`[data-path="issued"]`, "2024-02-03").awaits(unsaved)

	// Typing goes on where it was after the form has been drawn anew, and Enter saves nothing.
	tab.fills(total, "").types("1,234").shows("The comma could mean 1234 or 1.234").types(kb.Backspace + kb.ArrowLeft + kb.ArrowLeft + kb.Backspace + "9.")
	tab.holds(total, "19.23").types(kb.Enter).awaits(focusIsOn("paid")).shows("Was 450.00")

	// Rows move with their text, and their paths follow.
	tab.fills(`[data-path="lines[0].qty"]`, "5").clicks(button("down/lines/0")).holds(`[data-path="lines[1].qty"]`, "5")
	equal(t, "the focus after a move", tab.reads("document.activeElement.dataset.do"), "down/lines/0")
	tab.clicks(button("remove/lines/1")).shows("1 removed").clicks(button("add/lines")).awaits(`document.activeElement.name == "v/lines/50/item"`)
	tab.types("Gasket"+kb.Enter+"2").holds(`[data-path="lines[49].qty"]`, "2").clicks(button("up/lines/50")).holds(`[data-path="lines[48].qty"]`, "2")

	// Both views keep what was typed, and so does a refusal.
	tab.clicks(button("json")).has("#text")
	typed := tab.reads(`document.querySelector("#text").value`)
	contains(t, "the JSON", typed, `"total": 19.23`)
	tab.fills("#text", "{").clicks(button("fields")).shows("cannot be shown as fields").holds("#text", "{")
	tab.fills("#text", typed).clicks(button("fields")).fills(total, "19.20").saves().shows("Nothing was saved").holds(total, "19.20").awaits(unsaved)

	// The last problem is on another page of the list.
	tab.do(chromedp.EmulateViewport(400, 800)).clicks("#count-problem").awaits(focusIsOn("lines[49].qty")).shows("Must be at least 1.")
	equal(t, "the page is wider than a phone", tab.reads("document.documentElement.scrollWidth > innerWidth"), "false")
	tab.types("3").saves()

	want := purchase("2024-02-03", "19.20", strings.Replace(bolt, "4", "5", 1), "3")
	p.awaitRows("SELECT count(*) FROM corrections", "1")
	contains(t, "the export", p.winnow("export", "laptops").exits(0).stdout.String(), strings.Replace(want, `{"item":"Last"`, `{"item":"Gasket","qty":2},{"item":"Last"`, 1))
}
