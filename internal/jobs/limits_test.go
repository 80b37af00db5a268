package jobs

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
)

// limited is a rig on a server with limits of its own and of the account.
func limited(t *testing.T, ofServer server.JSLimitOpts, ofAccount server.JetStreamAccountLimits) rig {
	t.Parallel()
	s := serve(t, &server.Options{Port: server.RANDOM_PORT, StoreDir: t.TempDir(), JetStreamLimits: ofServer, JetStreamMaxStore: 1 << 30})
	ok(t, s.GlobalAccount().UpdateJetStreamLimits(map[string]server.JetStreamAccountLimits{"": ofAccount}))
	return connect(t, Options{URL: s.ClientURL(), Namespace: "winnow"})
}

func (r rig) another() rig {
	return connect(r.t, Options{URL: r.conn.ConnectedUrl(), Namespace: "winnow"})
}

func (r rig) edit(stream string, change func(*jetstream.StreamConfig)) {
	r.t.Helper()
	config := r.stream(stream).CachedInfo().Config
	change(&config)
	ok(r.t, r.js.DeleteStream(r.t.Context(), stream)) // some settings cannot be updated
	_, err := r.js.CreateStream(r.t.Context(), config)
	ok(r.t, err)
}

func (r rig) consumers() int { return r.stream("WINNOW").CachedInfo().State.Consumers }

func TestWorkingWithinLimits(t *testing.T) {
	for name, account := range map[string]server.JetStreamAccountLimits{
		"of storage":           {MaxBytesRequired: true, MaxStore: 64 << 20, MaxConsumers: 1},
		"of a stream's size":   {MaxBytesRequired: true, MaxStore: -1, StoreMaxStreamBytes: 16 << 20},
		"of the server's disk": {MaxBytesRequired: true, MaxStore: -1, MaxAckPending: 20},
	} {
		t.Run(name, func(t *testing.T) {
			r := limited(t, server.JSLimitOpts{MaxRequestBatch: 3, MaxAckPending: 50}, account)
			body := bytes.Repeat([]byte("large "), 1<<18)
			for i := range 4 {
				r.publish(products(), Message{ID: fmt.Sprint(i), Body: body})
			}
			ok(t, r.Check(t.Context()))
			var readers sync.WaitGroup
			for _, d := range r.pull(products(), 4) {
				readers.Go(func() {
					if s, err := d.Read(t.Context(), maxText, nil); err != nil || !bytes.Equal(s.Body, body) {
						t.Errorf("read %d bytes: %v", len(s.Body), err)
					}
				})
			}
			readers.Wait()
		})
	}
}

func TestAStreamsAndAConsumersOwnLimits(t *testing.T) {
	r := newRig(t)
	r.edit("WINNOW", func(c *jetstream.StreamConfig) {
		c.ConsumerLimits = jetstream.StreamConsumerLimits{InactiveThreshold: time.Minute, MaxAckPending: 10}
	})
	r.publish(products(), document("a"))
	r.pull(products(), 1)

	config := must(r.js.Consumer(t.Context(), "WINNOW", consumerName(products()))).CachedInfo().Config
	config.MaxRequestExpires, config.MaxWaiting = 50*time.Millisecond, 1
	ok(t, r.ResetConsumers(t.Context()))
	must(r.js.CreateConsumer(t.Context(), "WINNOW", config))
	consumer := must(r.Consumer(t.Context(), products(), time.Hour))
	failures := make(chan error)
	for range 4 {
		go func() { failures <- consumer.Pull(5, func(*Delivery) {}) }()
	}
	ok(t, errors.Join(<-failures, <-failures, <-failures, <-failures))
}

func TestTheLastToCloseAConsumerDeletesIt(t *testing.T) {
	r := newRig(t)
	r.publish(products(), document("done"), document("returned"))
	ours, theirs := must(r.Consumer(t.Context(), products(), time.Hour)), must(r.another().Consumer(t.Context(), products(), time.Hour))
	got := r.pull(products(), 2)
	ours.Close(t.Context())
	equal(t, r.consumers(), 1)

	ok(t, got[0].Ack(t.Context()))
	got[1].Nak(time.Hour)
	ok(t, r.conn.Flush())
	eventually(t, func() bool { return r.held("WINNOW") == 1 })
	theirs.Close(t.Context())
	equal(t, r.consumers(), 0)
	equal(t, r.read(r.pull(products(), 1)[0]).ID, "returned")
}

func TestAtTheLimitAnUnusedConsumerIsDeletedAndAnOpenOneIsAskedFor(t *testing.T) {
	r := limited(t, server.JSLimitOpts{}, server.JetStreamAccountLimits{MaxStore: -1, MaxConsumers: 1})
	must(r.Consumer(t.Context(), Address{"products", "of-the-dead"}, time.Hour)).Leave()
	living := must(r.Consumer(t.Context(), products(), time.Hour))
	equal(t, living.IsPlaceWanted(), false)

	_, err := r.another().Consumer(t.Context(), Address{"products", "late"}, time.Hour)
	equal(t, err, ErrConsumerLimit)
	equal(t, living.IsPlaceWanted(), true)
}

func TestSettingsThatLoseDocumentsAreRefused(t *testing.T) {
	type config = jetstream.StreamConfig
	r := newRig(t)
	ok(t, r.PrepareObjects(t.Context()))
	for _, c := range []struct {
		stream string
		change func(*config)
		advice string
	}{
		{"WINNOW", func(c *config) { c.MaxAge = time.Hour }, "nats stream edit WINNOW --max-age=0"},
		{"OBJ_WINNOW", func(c *config) { c.MaxAge = time.Hour }, "nats stream edit OBJ_WINNOW --max-age=0"},
		{"WINNOW", func(c *config) { c.MaxMsgs, c.Discard = 10, jetstream.DiscardOld }, "--discard=new"},
		{"WINNOW", func(c *config) { c.MaxBytes, c.Discard = 1<<20, jetstream.DiscardOld }, "--discard=new"},
		{"WINNOW", func(c *config) { c.MaxMsgsPerSubject = 10 }, "--max-msgs-per-subject=-1"},
		{"WINNOW", func(c *config) { c.Storage = jetstream.MemoryStorage }, "Let `winnow worker` finish"},
		{"WINNOW", func(c *config) { c.PersistMode = jetstream.AsyncPersistMode }, "Let `winnow worker` finish"},
		{"WINNOW", func(c *config) { c.Retention = jetstream.InterestPolicy }, "not a work queue"},
		{"WINNOW", func(c *config) { c.Retention = jetstream.LimitsPolicy }, "not a work queue"},
		{"WINNOW", func(c *config) { c.MaxMsgs, c.MaxMsgsPerSubject, c.DiscardNewPerSubject = 10, 5, true }, ""},
		{"WINNOW", func(c *config) { c.Discard = jetstream.DiscardOld }, ""},
	} {
		safe := r.stream(c.stream).CachedInfo().Config
		r.edit(c.stream, c.change)
		if err := r.Check(t.Context()); c.advice == "" {
			ok(t, err)
		} else {
			mentions(t, err, c.advice)
		}
		r.edit(c.stream, func(c *config) { *c = safe })
	}
}

func TestOfManyFirstWorkersOneBindsTheStream(t *testing.T) {
	r := newRig(t)
	const workers = 8
	start, results := make(chan struct{}), make(chan error)
	for i := range workers {
		q := r.another()
		go func() {
			<-start
			results <- q.Bind(t.Context(), fmt.Sprint("ledger-", i))
		}()
	}
	close(start)
	bound := 0
	for range workers {
		if err := <-results; err == nil {
			bound++
		} else {
			mentions(t, err, "another database")
		}
	}
	equal(t, []int{bound, r.consumers()}, []int{1, 0})
}

func TestHasWaited(t *testing.T) {
	r := newRig(t)
	equal(t, must(r.HasWaited(t.Context(), products(), 0)), false)
	r.publish(products(), document("a"))
	equal(t, []bool{must(r.HasWaited(t.Context(), products(), 0)), must(r.HasWaited(t.Context(), products(), time.Hour))}, []bool{true, false})
}
