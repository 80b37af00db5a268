package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/shopspring/decimal"

	"winnow/internal/cost"
)

func TestABillWithLostAnswersLiesBetweenTheTwoFigures(t *testing.T) {
	const outputCap = 500
	p := newProject(t, settings{main: fmt.Sprintf("timeout: 2s, max_output_tokens: %d", outputCap)})
	p.provider.script(when(func(c call) bool { return c.doc <= 3 && c.try == 1 }, rightAfter(nil)))
	run := p.run(p.listings(5)).succeedsWith(5)

	// The provider finishes the calls that timed out, and bills them up to the cap.
	bill, lost := p.provider.bill(), 0
	for _, c := range p.provider.calls() {
		if c.billed == (usage{}) {
			bill, lost = bill.Add(usage{input: len(c.text()) / 4, output: outputCap}.cost()), lost+1
		}
	}
	var report cost.Report
	must(t, json.Unmarshal([]byte(p.winnow("cost", "--json").exits(0).stdout.String()), &report))
	least, most := report.Total.Cost, report.Total.MaxCost
	if !least.Decimal.LessThan(bill) || !bill.LessThanOrEqual(most.Decimal) {
		t.Errorf("the bill of $%s is not between %s and %s", bill, least, most)
	}

	run.says(fmt.Sprintf("cost %s, at most %s: %d answers were lost", least, most, lost))
	p.winnow("cost").exits(0).prints(fmt.Sprintf("at most %s: %d answers were lost", most, lost), "AT MOST")
	p.winnow("show", "d1").exits(0).prints(", at most $")
	for _, view := range []string{"attempts", "costs", "batches", "revisions"} {
		equal(t, "the bound in "+view, decimal.RequireFromString(p.query("SELECT sum(max_cost_usd) FROM "+view)).String(), most.Decimal.String())
	}
}

func TestAnExactCostHasNoUpperBound(t *testing.T) {
	p := newProject(t, settings{})
	run := p.run(p.listings(2)).succeedsWith(2)
	said := run.stderr.String() + p.winnow("cost").exits(0).stdout.String() + p.winnow("cost", "--json").exits(0).stdout.String()
	lacks(t, "the statement and the account", strings.ToLower(said), "at most", "max_cost_usd", "empty")
	p.wantRows("SELECT max_cost_usd = cost_usd FROM batches", "t")
}

func TestEmptyRecordsAreCountedAndTripTheBreaker(t *testing.T) {
	p := newProject(t, settings{})
	p.write("laptop.schema.json", `{"type":"object","required":["name","weight_kg"],"additionalProperties":false,
		"properties":{"name":{"type":["string","null"]},"weight_kg":{"type":["number","null"]}}}`)
	p.provider.script(when(func(c call) bool { return c.doc > 2 }, func(c call) reply { return giving(c, `{"name":null,"weight_kg":null}`) }))
	p.run(p.listings(10)).exits(0).says("10 succeeded", "8 of 10 records are empty")

	p.configure(settings{main: "concurrency: 2", task: "quality: {max_reject_rate: 0.5, window: 10}"})
	p.run(p.listings(100), "--batch", "guarded").exits(1).says("more than 5 of the latest 10 documents were rejected or empty")
	p.leavesWork = true
}

func TestAFreeReplayIsNotCreditedToAReask(t *testing.T) {
	p := newProject(t, settings{task: "max_retries: 1"})
	p.provider.script(wrong)
	p.run(p.listings(1)).ends("invalid_output")
	p.write("laptop.schema.json", strings.Replace(laptopSchema, `"number"`, `["number", "string"]`, 1))
	p.replay().exits(0).says("1 succeeded (1 recovered from a stored reply)")
	p.provider.wantCalls(2)
	contains(t, "the funnel", p.auditor().send("GET", "/overview?task=laptops&batch=default", nil), "Stored reply")
}

func TestCostCountsDocumentsAsStatusDoes(t *testing.T) {
	p := newMixedMorning(t)
	p.correct("d4", record(4)).exits(0)
	p.correct("d5", record(5)).exits(0)
	p.wantRows("SELECT succeeded, rejected FROM batches", "5|0")
	p.winnow("cost").exits(0).prints("for 3 accepted records, 2 corrected by a person and 0 rejects")
}

func TestReplacedRevisionsCanBeReadAndExported(t *testing.T) {
	p := newProject(t, settings{})
	p.worker()
	p.enqueue(p.listings(2), "--wait")
	p.correct("d2", record(22)).exits(0)
	p.enqueue(p.write("feb.jsonl", strings.NewReplacer("d7", "d1", "d8", "d2").Replace(row(7)+row(8))), "--wait")

	p.wantRows("SELECT succeeded, replaced FROM batches", "2|2")
	p.wantRows("SELECT revision, latest, status, record->>'name', document FROM revisions WHERE id = 'd1' ORDER BY revision",
		"1|f|succeeded|Acme-1|"+listing(1), "2|t|succeeded|Acme-7|"+listing(7))
	p.winnow("show", "d1").exits(0).prints(record(7), "revision: 2 of 2, the latest. Add --revision N")
	p.winnow("show", "d1", "--revision", "1").exits(0).prints(record(1), listing(1), "1 of 2, which a later submission has replaced")
	p.winnow("show", "d1", "--revision", "3").exits(2).says("no revision 3")

	p.winnow("export", "--replaced").exits(0).prints(record(1), record(22), `"replaced_revision":1`).says("Exported 2 replaced revisions")
	for name, format := range map[string]string{"old.jsonl": "jsonl", "old.csv": "csv", "old.xlsx": "xlsx", "gold.jsonl": "gold"} {
		p.winnow("export", "--replaced", "--format", format, "-o", name).exits(0)
		p.correct("--from", name).exits(2).says("d2: the row is of a revision that has been replaced", "0 corrected")
	}
	p.wantRows("SELECT record->>'name' FROM results ORDER BY id", "Acme-7", "Acme-8")
}

func TestALostCheckHasAnUpperBound(t *testing.T) {
	p := newProject(t, settings{main: "timeout: 200ms"})
	p.provider.script(rightAfter(nil))
	p.winnow("check").exits(1)
	p.wantRows("SELECT bool_and(max_cost_usd > cost_usd) FROM attempts WHERE purpose = 'check'", "t")
}
