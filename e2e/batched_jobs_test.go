package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"winnow/internal/llm/simulate/apis"
)

// sampling is batching with the default live sample.
const sampling = "batch: {poll: 50ms}"

// wantTieredAttempts checks a document's calls, each as "model purpose tier outcome".
func (p *project) wantTieredAttempts(id string, attempts ...string) {
	p.t.Helper()
	p.wantRows("SELECT concat_ws(' ', model, purpose, tier, outcome) FROM attempts WHERE id = '"+id+"' ORDER BY job, n", attempts...)
}

func inBatch(c call) bool { return c.batched }

func TestAnUntriedTaskPassesALiveSampleAndThenUsesProviderBatches(t *testing.T) {
	p := newProject(t, settings{main: sampling, spare: sampling, task: "models: [main, spare], max_retries: 1, cache: {ttl: 1h}"})
	refusesTheFirstMode := when(func(c call) bool { return c.mode == "json_schema" }, always(unsupported("response_format")))
	var failing atomic.Int64 // the first document that is sent in a provider batch
	p.provider.script(func(c call) reply {
		if c.batched {
			failing.CompareAndSwap(0, int64(c.doc))
		}
		if c.model == "main" && int64(c.doc) == failing.Load() {
			return wrong(c)
		}
		return refusesTheFirstMode(c)
	})
	p.run(p.listings(30)).succeedsWith(30)
	p.wantRows("SELECT tier, count(DISTINCT id) FROM attempts WHERE model = 'main' AND outcome <> 'unsupported_parameter' GROUP BY 1 ORDER BY 1",
		"batch|25", "live|5")
	p.wantTieredAttempts(fmt.Sprint("d", failing.Load()), "main first batch schema", "main reask batch schema",
		"spare fallback live unsupported_parameter", "spare fallback live accepted")

	// A new process needs no sample, but must learn the dialect again. Identical documents wait for each other in the ledger.
	p.provider.holdBatches()
	bought := len(p.provider.apis.Batches())
	p.run(p.listingsFrom(31, 31), "--batch", "trial", "--trial", "1").exits(0).says("The sample was the whole input")
	twins := ""
	for n := range 6 {
		twins += fmt.Sprintf(`{"id":"twin%d","text":%q}`+"\n", n, listing(40+n%3))
	}
	run := p.run(p.write("twins.jsonl", twins), "--batch", "twins")
	held := p.provider.awaitBatch(bought + 1)
	p.awaitRows("SELECT count(*) FROM winnow_private.job WHERE shelved", "4")
	await(t, "an empty stream", func() bool { return p.messages() == 0 })
	held.Finish()
	run.exits(0)
	p.wantRows("SELECT tier, outcome, count(*) FROM attempts WHERE batch = 'twins' GROUP BY 1, 2 ORDER BY 1, 2",
		"batch|accepted|2", "live|accepted|1", "live|unsupported_parameter|1")
}

func TestABadPromptBuysNoProviderBatch(t *testing.T) {
	p := newProject(t, settings{main: "batch: {poll: 50ms, sample: 8}", task: "max_retries: 0"})
	p.provider.script(when(func(c call) bool { return !c.batched }, declining))
	input := p.listings(20)
	p.run(input).exits(1).says("8 of the 8 documents in the live sample", "winnow resume laptops", "do that, and then run")
	p.provider.wantTiers(0, 8)

	p.winnow("resume", "laptops").exits(0)
	p.run(input).exits(0)
	p.provider.wantTiers(12, 8)
}

func TestErrorsInAProviderBatchAreJudgedLive(t *testing.T) {
	p := newProject(t, settings{main: batching})
	p.provider.script(func(c call) reply {
		switch {
		case c.doc == 1:
			return contextOverflow(c)
		case c.batched && c.try == 1:
			return failure(400, "invalid_request_error", "Something is wrong with every request")
		default:
			return right(c)
		}
	})
	p.run(p.listings(12)).exits(0)
	p.wantRows("SELECT status, coalesce(reason, ''), count(*) FROM jobs GROUP BY 1, 2 ORDER BY 1", "rejected|too_long|1", "succeeded||11")
	p.wantTieredAttempts("d1", "main first batch unconfirmed", "main first live context_overflow")
	p.wantRows("SELECT tier, count(*) FROM attempts WHERE outcome = 'accepted' GROUP BY 1 ORDER BY 1", "batch|10", "live|1")
}

func TestJobsWaitInTheLedgerForTheBudgetThatProviderBatchesHold(t *testing.T) {
	p := newProject(t, settings{main: batching + ", max_output_tokens: 1000", task: "budget_usd: 0.02"})
	p.provider.holdBatches()
	run := p.run(p.listings(20))
	first := p.provider.awaitBatch(1)
	p.awaitRows("SELECT count(*) FROM winnow_private.job WHERE shelved", "19")
	p.wantRows("SELECT cost_usd = (SELECT cost_usd FROM attempts WHERE tier = 'live') FROM batches", "t")
	status := p.winnow("status").exits(0).prints("the budget of $0.02 is reserved for provider batches", "reserve their worst case, $")

	// The budget that is advised is enough for all, and not much more.
	_, advice, _ := strings.Cut(status.stdout.String(), "--budget ")
	budget, _, _ := strings.Cut(advice, "`")
	p.wantRows("SELECT "+budget+" / (19 * max(max_cost_usd)) BETWEEN 1 AND 1.3 FROM attempts WHERE tier = 'batch'", "t")
	p.provider.apis.Set(apis.Options{})
	first.Finish()
	run.succeedsWith(20)
	p.provider.wantTiers(19, 1)
}

func TestABudgetHoldsInProviderBatchesThatHaveNoSample(t *testing.T) {
	p := newProject(t, settings{main: batching + ", max_output_tokens: 100", task: "budget_usd: 1"})
	p.provider.script(func(c call) reply {
		r := right(c)
		r.usage = usage{input: 100, output: 10_000}
		return r
	})
	p.leavesWork = true
	p.run(p.listings(80)).exits(1).says("the budget of $1")
	p.wantRows("SELECT cost_usd BETWEEN 0.8 AND 1, EXISTS (SELECT FROM provider_batches) FROM batches", "t|t")
}

func TestALaterRunMovesTheDeadlineAndTheFirstAnswerStands(t *testing.T) {
	p := newProject(t, settings{main: "batch: {poll: 50ms, sample: 0, cancel_time: 200ms}", task: "finish_within: 100h"})
	p.provider.holdBatches()
	p.provider.script(when(inBatch, func(c call) reply { return giving(c, record(99)) }))
	input := p.listings(3)
	first := p.run(input)
	held := p.provider.awaitBatch(1)
	p.awaitRows("SELECT count(*) FROM winnow_private.job WHERE shelved", "3")
	first.kill()

	// The provider never ends the batch that is cancelled, so its requests become overdue.
	second := p.run(input, "--finish-within", "1s")
	p.awaitRows("SELECT count(*) FROM jobs WHERE status = 'succeeded'", "3")
	held.Finish()
	second.succeedsWith(3)
	p.worker()
	p.awaitRows("SELECT count(*) FROM attempts WHERE outcome = 'running'", "0")
	p.wantTieredAttempts("d1", "main first batch late", "main first live accepted")
	p.winnow("show", "d1").exits(0).prints("in a provider batch")
	p.run(input).succeedsWith(3)
	p.provider.wantTiers(3, 3)

	p.configure(settings{})
	p.run(input, "--finish-within", "8h").succeedsWith(3).says("no model of the task has `batch: true`")
}

func TestWorkersShareOneSampleAndMixLiveReadersWithBatchedOnes(t *testing.T) {
	p := newProject(t, settings{main: sampling, task: "readers: [spare]"})
	p.worker()
	p.worker()
	p.enqueue(p.listings(40), "--wait")
	p.wantRows("SELECT model, tier, outcome, count(*) FROM attempts GROUP BY 1, 2, 3 ORDER BY 1, 2",
		"main|batch|accepted|35", "main|live|accepted|5", "spare|live|accepted|40")
	p.wantRows("SELECT DISTINCT readings, agreed FROM field_values", "2|2")
}
