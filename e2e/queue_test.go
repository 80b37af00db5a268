package e2e

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"winnow/internal/testenv"
)

func TestEnqueueNeedsOnlyNATS(t *testing.T) {
	p := newProject(t, settings{})
	enqueue := p.command("enqueue", "laptops", "-").reading(strings.NewReader(row(1) + row(2) + "{broken\n"))
	enqueue.cmd.Dir = t.TempDir()
	enqueue.cmd.Env = append(enqueue.cmd.Env, "WINNOW_DATABASE_URL=")
	enqueue.start().exits(0).says("Enqueued 3 documents", "1 of them could not be read", "no running worker")
	if _, err := os.Stat(filepath.Join(enqueue.cmd.Dir, ".winnow")); err == nil {
		t.Error("enqueue started a local service")
	}
	equal(t, "messages", p.messages(), 3)

	p.worker()
	p.awaitRows("SELECT state, succeeded, rejected FROM batches", "done|2|1")
}

func TestEnqueueWaitFollowsTwoWorkers(t *testing.T) {
	p := newProject(t, settings{})
	p.worker()
	p.winnow("worker").awaitSaying("the worker is starting")

	p.enqueue(p.listings(200), "--wait").says("They have all ended", "`winnow export laptops", "`winnow_records.laptops`")
	p.wantRows("SELECT count(*) FROM results", "200")

	p.enqueue(p.listings(200), "--wait")
	p.provider.wantCalls(200)
}

func TestAnyNATSClientCanSubmit(t *testing.T) {
	p := newProject(t, settings{})
	p.worker()

	p.publish("winnow.jobs.laptops", listing(1))
	p.publish("winnow.jobs.laptops", listing(1))
	p.publish("winnow.jobs.laptops.march", listing(2), "Winnow-Id", "caf%C3%A9%201", "Winnow-Meta", `{"shop":"50%25 off"}`, "Content-Type", "text/plain")

	p.awaitRows("SELECT batch, count(DISTINCT id) FROM results GROUP BY 1 ORDER BY 1", "default|2", "march|1")
	p.wantRows("SELECT id, meta->>'shop', record->>'name' FROM results WHERE batch = 'march'", "café 1|50% off|Acme-2")
}

func TestAnUnreadableMessageIsAFreeReject(t *testing.T) {
	p := newProject(t, settings{})
	p.worker()

	p.publish("winnow.jobs.laptops", "")
	p.publish("winnow.jobs.laptops", "\x00\x00\x00")
	p.publish("winnow.jobs.laptops", "caf\xe9")
	p.publish("winnow.jobs.laptops", listing(1), "Winnow-Meta", "{broken")
	p.publish("winnow.jobs.laptops", listing(2), "Winnow-Id", "100%")
	p.publish("winnow.jobs.laptops", listing(3), "Winnow-Id", strings.Repeat("x", 1025))
	p.publish("winnow.jobs.laptops", listing(4))

	p.awaitRows("SELECT state, succeeded, rejected FROM batches", "done|1|6")
	p.wantRows("SELECT DISTINCT reason FROM rejects", "unreadable")
	p.provider.wantCalls(1)
}

func TestAnUnknownTaskWaitsAndHoldsUpNoOther(t *testing.T) {
	p := newProject(t, settings{})
	worker := p.worker()
	p.winnow("enqueue", "phones", p.listings(3)).exits(0).says("no running worker serves phones/default")

	p.enqueue(p.listings(2), "--wait")
	worker.awaitSaying("a task that this worker does not know")
	p.winnow("status", "phones").exits(0).prints("phones", "no running worker")
	equal(t, "messages that wait", p.messages(), 3)

	config, err := os.ReadFile(filepath.Join(p.dir, "winnow.yaml"))
	must(t, err)
	p.worker("--config", p.write("phones.yaml", string(config)+"  phones: *task\n"))
	p.awaitRows("SELECT task, count(*) FROM results GROUP BY 1 ORDER BY 1", "laptops|2", "phones|3")
}

func TestASmallBatchDoesNotQueueBehindALargeOne(t *testing.T) {
	p := newProject(t, settings{main: "rpm: 600"})
	p.leavesWork = true
	p.enqueue(p.listings(2000), "--batch", "large")
	p.worker()
	p.provider.awaitCalls(1)

	p.enqueue(p.listings(3), "--batch", "small", "--wait")
	p.wantRows("SELECT batch, state, succeeded < 1000 FROM batches ORDER BY 1", "large|active|t", "small|done|t")
}

func TestACallSlowerThanTheAckWaitIsMadeOnce(t *testing.T) {
	p := newProject(t, settings{})
	ackWaitIsOver := make(chan struct{})
	p.provider.script(rightAfter(ackWaitIsOver))
	p.worker("--ack-wait", "2s")
	p.worker("--ack-wait", "2s")
	p.enqueue(p.listings(2))
	p.provider.awaitCalls(2)

	// A worker restarts a message's ack timer at most three times in an ack wait.
	p.withJetStream(func(ctx context.Context, js jetstream.JetStream) error {
		signals, err := js.Conn().SubscribeSync("$JS.ACK.>")
		must(t, err)
		for restarts := map[string]int{}; ; {
			signal, err := signals.NextMsgWithContext(ctx)
			must(t, err)
			if restarts[signal.Subject]++; restarts[signal.Subject] == 5 {
				return nil
			}
		}
	})
	close(ackWaitIsOver)

	p.awaitRows("SELECT state, succeeded FROM batches", "done|2")
	p.wantRows("SELECT outcome FROM attempts", "accepted", "accepted")
}

func TestAJobWaitsForAnAttemptThatAnotherProcessHas(t *testing.T) {
	p := newProject(t, settings{})
	answered := make(chan struct{})
	p.provider.script(rightAfter(answered))
	caller := p.worker("--ack-wait", "1s")
	p.enqueue(p.listings(1))
	p.provider.awaitCalls(1)

	// The attempt is made a detached one, which stays running when its job passes to another worker.
	p.query("UPDATE winnow_private.attempt SET worker = NULL")
	firstClaim := p.query("SELECT claim FROM winnow_private.job")
	caller.signal(syscall.SIGSTOP)
	other := p.worker("--ack-wait", "1s")
	p.awaitRows("SELECT status FROM winnow_private.job WHERE worker IS NULL AND claim <> "+firstClaim, "pending")
	p.wantAttempts("d1", "main first running")
	equal(t, "messages that wait", p.messages(), 1)

	close(answered)
	caller.signal(syscall.SIGCONT)
	p.awaitRows("SELECT state, succeeded FROM batches", "done|1")
	p.wantAttempts("d1", "main first accepted")
	lacks(t, "the other worker's log", other.stderr.String(), "goes back to the stream")
}

func TestAWorkerWithAnotherDatabaseRefusesToStart(t *testing.T) {
	p := newProject(t, settings{})
	p.run(p.listings(1)).succeedsWith(1)
	p.winnow("worker", "--database-url", testenv.Postgres(t)).exits(1).says("belongs to another database")
}

func TestANamespaceIsSeparate(t *testing.T) {
	p := newProject(t, settings{})
	p.run(p.listings(1)).succeedsWith(1)

	worker := p.worker("--namespace", "team")
	p.publish("team.jobs.laptops", " ", "Winnow-Id", "d1")
	p.awaitRows("SELECT id, status FROM team.jobs", "d1|rejected")
	worker.signal(syscall.SIGTERM).exits(0)
	p.wantRows("SELECT id, status FROM jobs", "d1|succeeded")
}
