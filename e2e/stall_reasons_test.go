package e2e

import (
	"context"
	"encoding/json"
	"html"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
)

type batchStatus struct {
	State, Reason, Advice                string
	Queued, Pending, Succeeded, Replaced int
	Cost                                 float64 `json:"cost_usd"`
	MaxCost                              float64 `json:"max_cost_usd"`
}

func (p *project) batchStatus(args ...string) batchStatus {
	p.t.Helper()
	var batches []batchStatus
	must(p.t, json.Unmarshal([]byte(p.winnow(append([]string{"status", "--json"}, args...)...).exits(0).stdout.String()), &batches))
	equal(p.t, "batches", len(batches), 1)
	return batches[0]
}

func TestAFailureToPullIsSaidOnceAndWaitedOut(t *testing.T) {
	p := newProject(t, settings{})
	p.enqueue(p.listings(2))
	p.withJetStream(func(ctx context.Context, js jetstream.JetStream) error {
		_, err := js.CreateConsumer(ctx, "WINNOW", jetstream.ConsumerConfig{Durable: "someones", FilterSubject: "winnow.jobs.laptops.*"})
		return err
	})
	const cause = "filtered consumer not unique"
	worker := p.worker().awaitSaying(cause)
	run := p.run(p.listings(2)).awaitSaying(cause)
	status := p.batchStatus()
	contains(t, "the status", status.State+": "+status.Reason, "parked: ", cause)

	p.withJetStream(func(ctx context.Context, js jetstream.JetStream) error {
		return js.DeleteConsumer(ctx, "WINNOW", "someones")
	})
	run.succeedsWith(2)
	equal(t, "warnings", strings.Count(worker.stderr.String(), "some work cannot go on"), 1)
}

func TestAMessageOnAnInvalidSubjectIsAnnounced(t *testing.T) {
	p := newProject(t, settings{})
	p.leavesWork = true
	worker := p.worker()
	p.publish("winnow.jobs.laptops.a*b", listing(1))
	worker.awaitSaying("winnow.jobs.laptops.a*b")
	p.winnow("status").exits(0).says(`"winnow.jobs.laptops.a*b"`, "nats stream purge WINNOW")
}

func TestARunServesNoOtherBatchAndADeadOneLeavesNoReason(t *testing.T) {
	p := newProject(t, settings{main: "breaker: {failures: 1, cooldown: 1h}"})
	p.leavesWork = true
	p.provider.script(overloaded)
	run := p.run(p.listings(4))
	p.awaitRows("SELECT state FROM batches", "parked")
	contains(t, "the reason", p.batchStatus().Reason, "main: calls keep failing")

	const unserved = "no running worker serves this batch"
	waiter := p.winnow("enqueue", "laptops", p.listings(1), "--batch", "other", "--wait", "--config", "./winnow.yaml")
	waiter.awaitSaying(unserved + ". Start `winnow worker --config ./winnow.yaml`").signal(syscall.SIGTERM).exits(1)
	equal(t, "the other batch's reason", p.batchStatus("--batch", "other").Reason, unserved)

	run.kill()
	equal(t, "the reason", p.batchStatus("--batch", "default").Reason, unserved)
	p.env = append(p.env, "PROVIDER_KEY=")
	p.winnow("status").exits(0).prints(unserved, "the variable PROVIDER_KEY is not set")
}

func TestASpentBudgetReadsTheSameEverywhere(t *testing.T) {
	p := newProject(t, settings{task: "budget_usd: 0.000001"})
	p.leavesWork = true
	run := p.run(p.listings(2), "--batch", "may", "--config", "./winnow.yaml").exits(1)
	status := p.batchStatus("--config", "./winnow.yaml")
	contains(t, "the advice", status.Advice, "`winnow resume laptops --batch may --config ./winnow.yaml --budget USD`")

	note := status.Reason + ". " + status.Advice
	run.says(note)
	p.winnow("status", "--config", "./winnow.yaml").exits(0).prints(note)
	p.worker("--config", "./winnow.yaml").awaitSaying("state=out_of_budget").awaitSaying(note) // a new worker tries the budget once more
	page := newVisitor(t).opens(p.review() + "/overview?task=laptops&batch=may").page
	contains(t, "the page", html.UnescapeString(strings.NewReplacer("<code>", "`", "</code>", "`").Replace(page)),
		strings.Replace(note, " --config ./winnow.yaml", "", 1))
}

func TestAWorkerWithoutAReplaysKeySaysSoAndLeavesItAlone(t *testing.T) {
	p := newProject(t, settings{spare: "api_key_env: SPARE_KEY", task: "max_retries: 0"})
	p.provider.script(when(func(c call) bool { return c.model == "main" }, wrong))
	p.run(p.listings(3)).exits(0)
	withKey := func(args ...string) *process {
		c := p.command("winnow", args...)
		c.cmd.Env = append(c.cmd.Env, "SPARE_KEY="+apiKey)
		return c.start()
	}
	withKey("replay", "laptops", "--model", "spare", "--no-wait").exits(0)

	const cause = "a replay of 3 documents needs the model spare"
	worker := p.worker().awaitSaying(cause)
	status := p.batchStatus()
	contains(t, "the status", status.State+": "+status.Reason, "parked: "+cause, "SPARE_KEY is not set")
	equal(t, "documents to do", status.Queued+status.Pending, 3)

	withKey("worker")
	p.awaitRows("SELECT state, succeeded FROM batches", "done|3")
	worker.signal(syscall.SIGTERM).exits(0)
}

func TestStatusCountsReplacedDocumentsAndBoundsLostAnswers(t *testing.T) {
	p := newProject(t, settings{})
	never := make(chan struct{})
	defer close(never)
	p.provider.script(rightAfter(never))
	killed := p.run(p.listings(1))
	p.provider.awaitCalls(1)
	killed.kill()

	p.provider.script(right)
	p.worker()
	p.enqueue(p.listings(2), "--wait")
	p.publish("winnow.jobs.laptops", listing(9), "Winnow-Id", "d2")
	p.awaitRows("SELECT state, replaced FROM batches", "done|1")

	status := p.batchStatus()
	if status.Replaced != 1 || status.MaxCost <= status.Cost {
		t.Errorf("the status is %+v", status)
	}
	p.winnow("status").exits(0).prints("replaced 1 finished document", "`winnow export laptops --replaced`", ", at most $"+p.query("SELECT max_cost_usd FROM batches"))
	address := p.review()
	contains(t, "the overview", newVisitor(t).opens(address+"/overview?task=laptops&batch=default").page, "replaced 1 finished document", "at most $")
	contains(t, "the list", newVisitor(t).opens(address+"/batches").page, "at most $")
}
