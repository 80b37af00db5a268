package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
)

// threeReadings has spare read beside main, and judge read where they differ.
func threeReadings(task string) settings {
	return settings{
		task:  "readers: [spare], tiebreak: judge, " + task,
		spare: "}\n  judge: {<<: *model, model: judge, ",
	}
}

// misreading gives a valid record with the wrong weight.
func misreading(c call) reply {
	return giving(c, fmt.Sprintf(`{"name":"Acme-%d","weight_kg":99}`, c.doc))
}

func misreadBy(model string, doc int) func(call) reply {
	return when(func(c call) bool { return c.model == model && c.doc == doc }, misreading)
}

const selectAgreed = `
	SELECT id, record ->> 'weight_kg', count, agreed ->> 'name', agreed ->> 'weight_kg'
	FROM results JOIN winnow_private.current_readings USING (job) ORDER BY id`

func TestReadersOutvoteTheFirstModel(t *testing.T) {
	p := newProject(t, threeReadings(""))
	p.provider.script(misreadBy("main", 2))

	p.run(p.listings(2)).succeedsWith(2)
	p.wantAttempts("d1", "main first accepted", "spare reader accepted")
	p.wantAttempts("d2", "main first accepted", "spare reader accepted", "judge tiebreak accepted")
	p.wantRows("SELECT reading FROM attempts WHERE id = 'd2' ORDER BY n", "lead", "reader 1", "tiebreak")
	p.wantRows(selectAgreed, "d1|1.5|2|2|2", "d2|2.5|3|3|2")
	p.wantRows("SELECT fallback_rate = 0 FROM batches", "t")
}

func TestReadingsAreReportedApartFromRetries(t *testing.T) {
	p := newProject(t, threeReadings("max_retries: 1"))
	p.provider.script(func(c call) reply {
		switch {
		case c.doc == 1 && c.model == "spare" && !strings.Contains(c.text(), "failed"), c.doc == 3 && c.model == "main":
			return wrong(c)
		default:
			return misreadBy("main", 2)(c)
		}
	})

	p.winnow("enqueue", "laptops", p.listings(3), "--dry-run").exits(0).says("each document is read 2 times", "judge reads it too")
	p.winnow("check").exits(0).prints("(6 calls, each reply at its cap)", "all of its 3 readings", "spare: answered", "judge: answered")
	p.run(p.listings(3)).succeedsWith(3).says("2 at the first try, 1 from the readers alone")
	p.wantAttempts("d1", "main first accepted", "spare reader schema", "spare reader accepted")
	p.wantRows("SELECT model, fallback FROM results WHERE id = 'd3'", "spare|f")
	p.winnow("cost").exits(0).prints("READERS", "Retrying took 1 call", "rescued 0 documents")
	p.winnow("show", "d2").exits(0).prints("readings: 3, which differ in 1 value", "weight_kg: 2.5, by 2 of 3 (main 99, spare 2.5, judge 2.5)")
	p.winnow("show", "d3").exits(0).prints("main (lead): no record")

	p.winnow("prune", "laptops", "--text", "--yes").exits(0)
	p.wantRows(selectAgreed, "d1|1.5|2|2|2", "d2|2.5|3|3|2", "d3|3.5|3|2|2")
}

func TestACrashBetweenReadingsBuysNoStoredReplyAgain(t *testing.T) {
	p := newProject(t, threeReadings(""))
	const stored = "SELECT model FROM attempts WHERE outcome = 'accepted' ORDER BY model"
	crashWhile := func(held string, done ...string) {
		p.provider.script(func(c call) reply {
			if c.model == held {
				return rightAfter(nil)(c)
			}
			return misreadBy("main", 1)(c)
		})
		run := p.run(p.listings(1))
		p.awaitRows(stored, done...)
		await(t, "the call to "+held, func() bool { return len(p.provider.callsTo(held)) > 0 })
		run.kill()
	}
	crashWhile("main", "spare") // so the reader did not wait for the lead
	crashWhile("judge", "main", "spare")

	p.provider.script(right)
	p.run(p.listings(1)).succeedsWith(1)
	p.wantRows(stored, "judge", "main", "spare")
	p.provider.wantCalls(5)
	p.wantRows(selectAgreed, "d1|1.5|3|3|2")
}

func TestAReaderThatCannotBeUsedParksTheBatch(t *testing.T) {
	s := threeReadings("")
	s.main, s.spare = "concurrency: 4", "breaker: {cooldown: 100ms}"+s.spare
	p := newProject(t, s)
	p.provider.script(when(toModel("spare"), wrongKey))
	const documents = 200
	p.run(p.listings(documents)).exits(1).says("every document needs a reader that cannot be used", "spare")

	worker := p.worker()
	p.awaitRows("SELECT state, reason LIKE 'spare:%', succeeded + rejected FROM batches", "parked|t|0")
	if n := len(p.provider.callsTo("main")); n > documents/2 {
		t.Errorf("the lead ran %d documents ahead", n)
	}
	worker.signal(syscall.SIGTERM).exits(0)

	p.provider.script(right)
	p.run(p.listings(documents)).succeedsWith(documents)
	equal(t, "calls to the lead", len(p.provider.callsTo("main")), documents)
}

func TestOnlyDisputedDocumentsWaitForTheTieBreak(t *testing.T) {
	p := newProject(t, threeReadings(""))
	p.leavesWork = true
	p.provider.script(func(c call) reply {
		if c.model == "judge" {
			return unknownModel(c)
		}
		return misreadBy("main", 1)(c)
	})
	p.run(p.listings(5)).exits(1).says("need a tie-break model that cannot be used")
	p.wantRows("SELECT succeeded, pending, rejected FROM batches", "4|1|0")
	p.worker()
	await(t, "the reason", func() bool { return strings.Contains(p.batchStatus().Reason, "since judge takes no calls: ") })
}

func TestChangingReadersBuysOnlyTheMissingReadings(t *testing.T) {
	p := newProject(t, settings{})
	p.provider.script(misreadBy("main", 2))
	input := p.listings(2)
	p.run(input).exits(0)
	oneReadingEach := p.query("SELECT cost_usd FROM batches")

	p.configure(settings{task: "readers: [spare]"})
	p.run(input).exits(2).says("2 documents ended under another version of the task or other models", "about $"+oneReadingEach, "--redo")
	p.run(input, "--redo").exits(0)
	p.wantRows(selectAgreed, "d1|1.5|2|2|2", "d2|99|2|2|1")
	p.provider.wantCalls(4)

	p.configure(threeReadings(`review: [agreement < 0.5]`))
	p.run(input, "--redo").succeedsWith(2).says("2 at the first try")
	p.wantRows(selectAgreed, "d1|1.5|2|2|2", "d2|2.5|3|3|2")
	p.run(input).succeedsWith(2)
	p.provider.wantCalls(5)

	p.configure(threeReadings(`rules: [record.weight_kg > 1]`))
	p.run(input).succeedsWith(2).says("for free")
	p.wantRows(selectAgreed, "d1|1.5|2|2|2", "d2|2.5|3|3|2")
	p.provider.wantCalls(5)

	p.replay("d1", "--model", "judge").succeedsWith(1)
	p.wantRows("SELECT model, reading FROM attempts WHERE round = 2 ORDER BY n", "judge|lead", "spare|reader 1")

	p.configure(settings{})
	p.run(input, "--redo").exits(0)
	p.wantRows(selectAgreed)
}

func TestReadersAreRefusedWithAToolThatHasEffects(t *testing.T) {
	p := newProject(t, settings{task: "readers: [spare], tools: [pay]", sections: toolSection})
	p.newService(nil)
	p.run(p.listings(1)).exits(2).says("each reader calls tools for itself, so the tool pay must have `safe: true`")
	p.configure(settings{})
	p.run(p.listings(1)).succeedsWith(1)
}

func TestACacheServesOnlyTheSameReaders(t *testing.T) {
	p := newProject(t, settings{task: "models: [main, spare], cache: {ttl: 1h}"})
	p.run(p.copies(1, listing(1), ""), "--batch", "once").exits(0)
	p.configure(settings{task: "readers: [spare], cache: {ttl: 1h}"})
	p.provider.script(misreadBy("spare", 1))
	p.run(p.copies(3, listing(1), "")).exits(0).says("2 from the cache")
	p.provider.wantCalls(3)
	p.wantRows(selectAgreed, "c1|1.5|2|2|1", "c2|1.5|2|2|1", "c3|1.5|2|2|1")
}

func TestDisagreementGoesToReviewWithItsReadings(t *testing.T) {
	p := newProject(t, settings{task: "readers: [spare], review: [{when: agreement < 1, message: They differ.}]"})
	p.provider.script(misreadBy("spare", 2))
	p.run(p.listings(2)).ends("succeeded", "waiting")
	p.winnow("show", "d2").exits(0).prints("weight_kg: 2.5, by 1 of 2 (main 2.5, spare 99)")
	page := pages{p.t, strings.TrimPrefix(p.review(), "http://")}.get("/job?task=laptops&batch=default&id=d2")
	contains(t, "the page", page, "where they differ", "<td><bdi>2.5</bdi></td><td><bdi>99</bdi></td>")

	p.answer("d2", "--approve").ends("succeeded")
	p.wantRows(selectAgreed, "d1|1.5|2|2|2", "d2|2.5|2|2|1")
	p.provider.wantCalls(4)
	p.correct("d2", record(7)).exits(0)
	p.wantRows(selectAgreed, "d1|1.5|2|2|2")
}

func TestTwoModelsAtOneAddressAreCalledTogether(t *testing.T) {
	p := newProject(t, settings{task: "readers: [spare]"})
	var (
		arrived atomic.Int32
		both    = make(chan struct{})
	)
	p.provider.script(func(c call) reply {
		if arrived.Add(1) == 2 {
			close(both)
		}
		return rightAfter(both)(c)
	})
	p.run(p.listings(1)).succeedsWith(1)
	p.provider.wantCalls(2)
}

func TestEachReadingsPatchSurvivesACrash(t *testing.T) {
	p := newProject(t, threeReadings(""))
	patching := func(c call) reply {
		if c.try == 1 {
			return giving(c, fmt.Sprintf(`{"name":"Acme-1 by %s","weight_kg":"heavy"}`, c.model))
		}
		return giving(c, fmt.Sprintf(`{"weight_kg":%d}`, len(c.model)))
	}
	p.provider.script(func(c call) reply {
		if c.model == "judge" && c.try == 2 {
			c.waitFor(nil)
		}
		return patching(c)
	})
	run := p.run(p.listings(1))
	p.provider.awaitCalls(6)
	run.kill()

	p.run(p.listings(1)).ends("succeeded")
	p.provider.wantCalls(7)
	p.wantRows("SELECT record ->> 'name' FROM results", "Acme-1 by main")
	p.wantRows(selectAgreed, "d1|5|3|1|2")
	p.winnow("show", "d1").exits(0).prints(`spare (reader): {"name":"Acme-1 by spare","weight_kg":5}`)

	p.configure(threeReadings("rules: [record.weight_kg > 1]"))
	p.run(p.listings(1)).exits(0).says("for free")
	p.wantRows(selectAgreed, "d1|5|3|1|2")
	p.provider.wantCalls(7)
}

func TestTheCheckerSendsACombinedRecordBackToTheLead(t *testing.T) {
	p := newProject(t, threeReadings(`verify: {url: "${SERVICE_URL}/check"}`))
	p.newService(func(w http.ResponseWriter, r request) {
		if strings.Contains(r.line, "99") {
			fmt.Fprint(w, `{"problems":[{"field":"weight_kg","message":"too heavy"}]}`)
		} else {
			fmt.Fprint(w, `{"problems":[]}`)
		}
	})
	p.provider.script(func(c call) reply {
		switch {
		case c.model != "main":
			return misreading(c)
		case c.try%2 == 1:
			return wrong(c)
		default:
			return giving(c, `{"weight_kg":1.5}`)
		}
	})
	p.run(p.listings(1)).succeedsWith(1)
	contains(t, "the re-ask", p.provider.callsTo("main")[2].text(), `"weight_kg":99`, "too heavy")
	p.wantRows(selectAgreed, "d1|1.5|3|3|1")
	p.provider.wantCalls(6)
}

func TestEachReadingOfALongDocumentIsMergedBeforeTheVote(t *testing.T) {
	p := newOrderProject(t, "", "In all: total 300.")
	p.configure(threeReadings(orderTask + "examples: labelled.jsonl"))
	p.write("labelled.jsonl", fmt.Sprintf(`{"text":"Order X1 for S1","record":{"number":"X1","total":1,"lines":[%s{"sku":"S1"}]}}`, strings.Repeat(`{"sku":"S1"},`, 29)))
	misreads := func(c call) reply {
		r := readsOrders(c)
		if c.model == "main" {
			r.content = strings.Replace(r.content, `"N77"`, `"Order"`, 1)
		}
		return r
	}
	p.provider.script(func(c call) reply {
		if c.model == "judge" && strings.Contains(c.text(), "Option") {
			c.waitFor(nil)
		}
		return misreads(c)
	})
	run := p.run("order.txt")
	await(t, "the tie-break model to settle its parts", func() bool {
		return slices.ContainsFunc(p.provider.callsTo("judge"), func(c call) bool { return strings.Contains(c.text(), "Option") })
	})
	run.kill()
	calls := p.provider.count()

	p.provider.script(misreads)
	p.run("order.txt").ends("succeeded")
	p.provider.wantCalls(calls + 1)
	p.wantRows("SELECT record->>'number', record->>'total', jsonb_array_length(record->'lines') FROM results", "N77|300|30")
	p.wantRows("SELECT path, agreed, readings FROM field_values WHERE agreed < 3", "number|2|3")
	p.wantRows("SELECT DISTINCT e->>'page' FROM results, jsonb_array_elements(evidence) e WHERE e->>'path' = 'lines[10].sku'", "2")
	p.wantRequestsShown("order.txt")
}

func TestABudgetCoversAllReadings(t *testing.T) {
	p := newProject(t, threeReadings("budget_usd: 0.03"))
	p.provider.script(when(toModel("main"), misreading))
	const documents = 60
	p.run(p.listings(documents)).exits(1).says("budget")
	p.wantRows("SELECT cost_usd <= 0.03, succeeded > 0, rejected FROM batches", "t|t|0")
	p.winnow("resume", "laptops", "--budget", "1").exits(0)
	p.run(p.listings(documents)).succeedsWith(documents)
	p.provider.wantCalls(3 * documents)
}
