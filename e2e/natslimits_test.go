package e2e

import (
	"context"
	"fmt"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// makeStream makes the stream as an administrator would, before any command has.
func (p *project) makeStream(change func(*jetstream.StreamConfig)) {
	p.t.Helper()
	config := jetstream.StreamConfig{Name: "WINNOW", Subjects: []string{"winnow.jobs.>"}, Retention: jetstream.WorkQueuePolicy, Discard: jetstream.DiscardNew}
	change(&config)
	p.withJetStream(func(ctx context.Context, js jetstream.JetStream) error {
		_, err := js.CreateOrUpdateStream(ctx, config)
		return err
	})
}

func (p *project) consumers() (n int) {
	p.t.Helper()
	p.withJetStream(func(ctx context.Context, js jetstream.JetStream) error {
		stream, err := js.Stream(ctx, "WINNOW")
		if err == nil {
			n = stream.CachedInfo().State.Consumers
		}
		return err
	})
	return n
}

// publishBatches publishes one document to each of n batches.
func (p *project) publishBatches(n int) {
	p.t.Helper()
	p.withJetStream(func(ctx context.Context, js jetstream.JetStream) error {
		for i := range n {
			if _, err := js.PublishMsg(ctx, &nats.Msg{Subject: fmt.Sprint("winnow.jobs.laptops.b", i), Data: []byte(listing(i + 1))}); err != nil {
				return err
			}
		}
		return nil
	})
}

func TestManyBatchesEndWithFewConsumers(t *testing.T) {
	p := newProject(t, settings{})
	p.makeStream(func(c *jetstream.StreamConfig) { c.MaxConsumers = 5 })
	p.publishBatches(150)
	p.winnow("status").exits(0).prints("laptops/b0 and 149 others: no running worker")
	p.worker()
	p.worker()

	p.awaitRows("SELECT state, count(*), sum(succeeded) FROM batches GROUP BY 1", "done|150|150")
	p.provider.wantCalls(150)
	await(t, "the consumers to be deleted", func() bool { return p.consumers() == 0 })
}

func TestPausedAndLargeBatchesGiveUpTheOnlyConsumer(t *testing.T) {
	p := newProject(t, settings{main: "rpm: 1200"})
	p.leavesWork = true
	p.makeStream(func(c *jetstream.StreamConfig) { c.MaxConsumers = 1 })
	p.enqueue(p.listings(5), "--batch", "paused")
	p.winnow("pause", "laptops", "--batch", "paused").exits(0)
	p.enqueue(p.listings(5000), "--batch", "large")
	worker := p.worker()
	p.provider.awaitCalls(1)

	p.enqueue(p.listings(3), "--batch", "small", "--wait")
	worker.signal(syscall.SIGTERM).exits(0)

	// Two commands that know nothing of each other's batches.
	calls := p.provider.count()
	large := p.run(p.listingsFrom(5001, 5001), "--batch", "large")
	p.provider.awaitCalls(calls + 1)
	p.run(p.listings(3), "--batch", "late").succeedsWith(3)
	large.signal(syscall.SIGTERM).exits(1)
	p.wantRows("SELECT batch, succeeded FROM batches WHERE batch <> 'large' ORDER BY 1", "late|3", "paused|0", "small|3")
}

func TestATaskWhoseModelIsDownGivesUpTheOnlyConsumer(t *testing.T) {
	p := newProject(t, settings{main: "breaker: {failures: 1, cooldown: 1h}", sections: "  phones: {<<: *task, models: [spare]}\n"})
	p.leavesWork = true
	p.provider.script(when(func(c call) bool { return c.model == "main" }, wrongKey))
	p.makeStream(func(c *jetstream.StreamConfig) { c.MaxConsumers = 1 })
	p.enqueue(p.listings(5))
	p.worker()
	p.awaitRows("SELECT state FROM batches", "parked")

	p.winnow("enqueue", "phones", p.listings(2), "--wait").exits(0)
	p.wantRows("SELECT task, succeeded, rejected FROM batches ORDER BY 1", "laptops|0|0", "phones|2|0")
}

func TestARunWorksWithinAServersLimits(t *testing.T) {
	p := newProject(t, settings{})
	s, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoLog: true, NoSigs: true,
		JetStreamLimits: server.JSLimitOpts{MaxRequestBatch: 25, MaxAckPending: 30},
	})
	must(t, err)
	s.Start()
	t.Cleanup(func() {
		p.close()
		s.Shutdown()
		s.WaitForShutdown()
	})
	await(t, "NATS to start", func() bool { return s.ReadyForConnections(time.Second) })
	must(t, s.GlobalAccount().UpdateJetStreamLimits(map[string]server.JetStreamAccountLimits{"": {MaxBytesRequired: true, MaxStore: 64 << 20}}))

	p.run(p.listings(100), "--nats-url", s.ClientURL()).succeedsWith(100)
}

func TestAStreamThatCanLoseDocumentsIsRefused(t *testing.T) {
	p := newProject(t, settings{})
	p.makeStream(func(c *jetstream.StreamConfig) { c.MaxAge = time.Hour })
	p.publish("winnow.jobs.laptops", listing(1))
	const advice = "nats stream edit WINNOW --max-age=0"
	p.run(p.listings(1)).exits(1).says("maximum age", advice)
	p.winnow("enqueue", "laptops", p.listings(1)).exits(1).says(advice)
	p.winnow("worker").exits(1).says(advice)
	p.winnow("status").exits(0).says(advice).prints("laptops")

	p.makeStream(func(c *jetstream.StreamConfig) { c.Metadata = nil })
	p.worker()
	p.awaitRows("SELECT count(*) FROM results", "1")
}

func TestAWorkerEmptiesAStreamThatMustBeMadeAnew(t *testing.T) {
	p := newProject(t, settings{})
	p.makeStream(func(c *jetstream.StreamConfig) { c.Storage = jetstream.MemoryStorage })
	p.publish("winnow.jobs.laptops", listing(1))
	p.run(p.listings(1)).exits(1).says("kept in memory", "Let `winnow worker` finish")

	p.worker().awaitSaying("kept in memory")
	p.awaitRows("SELECT count(*) FROM results", "1")
}
