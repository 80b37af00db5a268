package e2e

import (
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"winnow/internal/llm/simulate/apis"
)

// leaveWithProvider starts a run, and interrupts it once its nth provider batch is running.
func (p *project) leaveWithProvider(n int, input string) *apis.Batch {
	p.t.Helper()
	run := p.run(input)
	batch := p.provider.awaitBatch(n)
	run.signal(syscall.SIGINT).exits(1).says("1 provider batch (", "is still with the provider, which goes on without Winnow")
	equal(p.t, "the provider batch after Ctrl-C", batch.State(), apis.Running)
	return batch
}

func TestPauseAndCancelReachTheProviderWithNoWorker(t *testing.T) {
	p := newProject(t, settings{main: batching, task: "finish_within: 8h"})
	p.provider.holdBatches()
	input := p.listings(6)

	first := p.leaveWithProvider(1, input)
	first.Answer(2)
	p.winnow("pause", "laptops").exits(0).says("1 provider batch (6 requests) is being cancelled", "`winnow pause laptops` again")
	equal(t, "the provider batch after a pause", first.State(), apis.Cancelling)
	status := p.winnow("status", "laptops").exits(0).prints("6 requests being cancelled at the provider")
	equal(t, "a paused batch is said to go live", strings.Contains(status.stdout.String(), "goes live"), false)
	first.Stop()
	p.winnow("resume", "laptops").exits(0).says("1 provider batch (6 requests, 2 answered) has ended")

	second := p.leaveWithProvider(2, input)
	equal(t, "requests that are sent after the resume", second.Len(), 4)
	second.Answer(1)
	p.write("winnow.yaml", "broken")
	p.winnow("cancel", "laptops").exits(0).says("was not reached", "waits for a worker")
	p.configure(settings{main: batching})
	p.winnow("cancel", "laptops").exits(0).says("is being cancelled")
	p.winnow("prune", "laptops", "--yes").exits(0).says("is not settled, so it stays")
	second.Stop()
	p.winnow("cancel", "laptops").exits(0).says("(4 requests, 1 answered) has ended. The replies are kept")
	p.wantRows(providerBatches, "cancelled|6|2|t", "cancelled|4|1|t")

	p.configure(settings{})
	p.winnow("resume", "laptops").exits(0)
	p.run(input).succeedsWith(6).says("3 by provider batch, which saved $")
	p.provider.wantTiers(3, 3)
	p.provider.wantTidy()

	// Seven requests did not run. Every figure counts them, and they do not keep the batch from being pruned.
	p.winnow("status", "laptops", "--json").exits(0).prints(`"calls": 13,`)
	p.winnow("cost").exits(0).prints("13 calls, cost", "7 requests for provider batches failed or did not run")
	p.wantRows("SELECT calls FROM batches", "13")
	p.winnow("prune", "laptops", "--text", "--yes").exits(0)
}

func TestAPauseLetsABatchFinishWhoseRepliesACancelWouldLose(t *testing.T) {
	p := newProject(t, settings{main: batching + ", " + viaGemini})
	p.provider.holdBatches()
	batch := p.leaveWithProvider(1, p.listings(3))
	p.winnow("pause", "laptops").exits(0).says("goes on, since this provider may bill what is cancelled")
	batch.Finish()
	p.winnow("resume", "laptops").exits(0)

	p.configure(settings{main: viaGemini})
	p.run(os.DevNull).exits(0)
	p.wantRows("SELECT count(*) FROM results", "3")
	p.provider.wantTiers(3, 0)
	p.provider.wantTidy()
}

func TestARunThatHasGoneLiveSaysWhatIsNotSettled(t *testing.T) {
	p := newProject(t, settings{main: batching, task: "finish_within: 8h"})
	p.provider.holdBatches()
	batch := p.leaveWithProvider(1, p.listings(3))
	batch.Answer(1)

	p.run(p.listings(3), "--finish-within", "1s").succeedsWith(3).says("1 provider batch (3 requests) is being cancelled", "The bill is not settled")
	batch.Stop()
	lacks(t, "the later run's summary", p.run(p.listings(3)).succeedsWith(3).stderr.String(), "not settled")
	p.wantRows(providerBatches, "cancelled|3|1|t")
	p.provider.wantTiers(1, 3)
}

func TestASlowUploadHoldsUpNoOtherProviderBatchAndAPauseEndsIt(t *testing.T) {
	p := newProject(t, settings{main: "batch: {poll: 50ms, sample: 0, max_requests: 2}"})
	p.enqueue(p.listings(6))
	worker, _ := p.reach(apis.Receiving, apis.Upload, apis.Drop, func() *process { return p.worker("--listen", "0") })
	p.awaitRows("SELECT count(*) >= 4 FROM results", "t")
	worker.pages().await("/metrics", `winnow_provider_batches_ended_total{model="main",state="completed",task="laptops"} 2`)

	p.winnow("pause", "laptops").exits(0)
	p.wantRows("SELECT count(*) FROM attempts WHERE outcome = 'running'", "0")
	p.winnow("resume", "laptops").exits(0)
	p.awaitRows("SELECT count(*) FROM results", "6")
	p.provider.wantTiers(6, 0)
}

func TestRequestsThatEachFailForLackOfCreditAreKept(t *testing.T) {
	p := newProject(t, settings{main: batching + ", " + viaAnthropic})
	p.provider.holdBatches()
	p.provider.apis.Hook(func(e apis.Event) apis.Fault {
		if e.Op == apis.Create && e.When == apis.After {
			e.Batch.Fail("insufficient_quota", "Your credit balance is too low to access the Anthropic API.")
		}
		return apis.Proceed
	})
	p.run(p.listings(3)).exits(1).says("0 rejected", "Add credit")

	p.provider.apis.Hook(func(apis.Event) apis.Fault { return apis.Proceed })
	p.provider.apis.Set(apis.Options{})
	p.run(p.listings(3)).succeedsWith(3)
	p.wantRows("SELECT outcome, tier, count(*) FROM attempts GROUP BY 1, 2", "accepted|batch|3")
}

func TestAFullQueueCostsNothing(t *testing.T) {
	for name, api := range map[string]string{"the batch fails": "", "the create is refused": ", " + viaAnthropic} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, settings{main: batching + api})
			p.provider.apis.Set(apis.Options{QueuedTokens: 1500})
			p.run(p.listings(40)).succeedsWith(40)
			if refused := p.provider.apis.Counters().QueueFull; refused == 0 || refused > 8 {
				t.Errorf("the queue was full %d times", refused)
			}
			p.wantRows("SELECT outcome, count(*) FROM attempts GROUP BY 1", "accepted|40")
			p.provider.wantTiers(40, 0)
			p.provider.wantTidy()
		})
	}
}

func TestARequestThatCanNeverFitGoesLive(t *testing.T) {
	p := newProject(t, settings{main: "batch: {poll: 50ms, sample: 0, max_queued_tokens: 2000, max_requests: 2}"})
	long := strings.Replace(row(4), "kg.", "kg."+strings.Repeat(" It is light.", 1000), 1)
	p.run(p.write("in.jsonl", row(1)+row(2)+row(3)+long)).succeedsWith(4)
	p.wantRows("SELECT max(requests), sum(requests) FROM provider_batches", "2|3")
	p.provider.wantTiers(3, 1)
}

func TestCheckSaysWhetherProviderBatchesCanBeUsed(t *testing.T) {
	p := newProject(t, settings{main: batching})
	p.winnow("check", "laptops").exits(0).prints("main: its API for provider batches answered")
	p.provider.once(apis.Before, apis.List, func(apis.Event) apis.Fault { return http.StatusNotFound })
	p.winnow("check", "laptops").exits(0).prints("warning: main has `batch`, but its provider batches could not be listed")

	p.configure(settings{task: "finish_within: 8h"})
	p.winnow("check", "laptops", "--offline").exits(0).prints("warning: finish_within changes nothing")
}

func TestARunSaysWhenItUsedNoProviderBatch(t *testing.T) {
	p := newProject(t, settings{main: "batch: true"})
	p.run(p.listings(3), "--finish-within", "2d").succeedsWith(3).says("No reply came from a provider batch")
}

func TestAProviderBatchThatFailsParksTheWork(t *testing.T) {
	p := newProject(t, settings{main: batching})
	input := p.listings(3)
	refuse := func(op apis.Op, status apis.Fault) {
		p.provider.apis.Hook(func(e apis.Event) apis.Fault {
			if e.Op == op && e.When == apis.Before {
				return status
			}
			return apis.Proceed
		})
	}

	refuse(apis.Upload, http.StatusNotFound)
	p.run(input).exits(1).says("a provider batch could not be sent", "HTTP 404", "remove `batch` from the model")
	p.winnow("status", "laptops").exits(0).prints("no running worker", "remove `batch` from the model")
	refuse(apis.Create, http.StatusUnauthorized)
	p.run(input).exits(1).says("Check that the API key")
	p.wantRows("SELECT outcome, count(*) FROM attempts GROUP BY 1", "running|3")

	// The provider takes it, and then no longer knows it.
	p.provider.holdBatches()
	refuse(apis.Poll, http.StatusNotFound)
	p.run(input).exits(1).says("the provider does not have this provider batch", "`winnow cancel`")
	p.winnow("cancel", "laptops").exits(0).says("it was given up")
	p.wantRows("SELECT outcome, count(*), bool_and(max_cost_usd > cost_usd) FROM attempts GROUP BY 1", "not_run|3|t")
	p.provider.wantCalls(0)

	// A model that has left the config cannot be asked at all.
	refuse("", apis.Proceed)
	p.winnow("resume", "laptops").exits(0)
	p.leaveWithProvider(2, input)
	p.configure(settings{main: viaAnthropic})
	p.run(input).exits(1).says("needs the model main", "`winnow cancel --abandon`")
	p.winnow("cancel", "laptops", "--abandon").exits(0).says("it was given up")
	p.winnow("resume", "laptops").exits(0)
	p.run(input).succeedsWith(3)
	p.provider.wantTiers(0, 3)
}
