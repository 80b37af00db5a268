package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"winnow/internal/wait"
)

// fault is something that goes wrong and is then put right.
type fault struct {
	name   string
	inject func(*world, context.Context) error
	// enqueues says that it brings a side part of the documents.
	enqueues bool
}

func natsFaults() []fault {
	return []fault{
		{"kill -9 of NATS, under an enqueue", (*world).killNATS, true},
		{"kill -9 of a worker, restarted at once", (*world).restartWorker, false},
	}
}

func allFaults() []fault {
	return append(natsFaults(), []fault{
		{"kill -9 of enqueue", (*world).killEnqueue, true},
		{"the same input enqueued twice at once", (*world).enqueueTwice, true},
		{"kill -9 of a worker, which stays away", (*world).loseWorker, false},
		{"a frozen worker", (*world).freezeWorker, false},
		{"a restart of NATS", (*world).restartNATS, false},
		{"a restart of Postgres", (*world).restartPostgres, false},
		{"a crash of Postgres", (*world).crashPostgres, false},
		{"a database that refuses writes", (*world).refuseWrites, false},
		{"a worker's links cut", (*world).cutAllLinks, false},
		{"a worker's link to NATS cut", (*world).cutNATSLinks, false},
		{"slow links", (*world).slowLinks, false},
	}...)
}

// victim draws a worker, and gives it a moment to have a call in flight.
func (w *world) victim(among []*slot) *slot {
	s := among[w.random.IntN(len(among))]
	for end := time.Now().Add(time.Second); !w.model.isServing(s.key) && time.Now().Before(end); {
		time.Sleep(time.Millisecond)
	}
	return s
}

func (w *world) anyWorker() *slot { return w.victim(w.slots) }

// killWorker spares the first worker, whose goroutines are counted at the end.
func (w *world) killWorker() *slot {
	s := w.victim(w.slots[1:])
	w.kill(s.key)
	return s
}

func (w *world) replace(ctx context.Context, s *slot) error {
	if err := w.startWorker(ctx, s); err != nil {
		return err
	}
	return w.awaitReady(ctx, s)
}

func (w *world) restartWorker(ctx context.Context) error { return w.replace(ctx, w.killWorker()) }

func (w *world) loseWorker(ctx context.Context) error {
	s := w.killWorker()
	return errors.Join(w.overtake(ctx), w.replace(ctx, s))
}

// overtake lets a silent worker's claims lapse, and the others take its jobs.
func (w *world) overtake(ctx context.Context) error {
	return errors.Join(w.outlast(ctx), w.advance(ctx))
}

func (w *world) freezeWorker(ctx context.Context) error {
	w.mayOvertake()
	p := w.anyWorker().process
	p.Signal(syscall.SIGSTOP)
	defer p.Signal(syscall.SIGCONT)
	return w.overtake(ctx)
}

func (w *world) cutAllLinks(ctx context.Context) error {
	w.mayOvertake()
	return w.cut(ctx, w.anyWorker().links())
}

// cutNATSLinks leaves the heartbeats alone, so no call may be repeated.
func (w *world) cutNATSLinks(ctx context.Context) error { return w.cut(ctx, w.anyWorker().toNATS) }

// cut first loses the answers to what is under way, so that a commit may have happened unknown to its sender.
func (w *world) cut(ctx context.Context, links []*link) error {
	for _, l := range links {
		l.muted.Store(true)
		defer l.mend()
	}
	err := wait.For(ctx, 200*time.Millisecond)
	for _, l := range links {
		l.cut()
	}
	return errors.Join(err, w.overtake(ctx))
}

func (w *world) slowLinks(ctx context.Context) error {
	for _, s := range w.slots {
		for _, l := range s.links() {
			l.delay.Store(int64(w.ackWait / 30))
			defer l.mend()
		}
	}
	w.model.allow(w.model.answers() + w.step())
	return w.outlast(ctx)
}

func (w *world) leader(ctx context.Context) (*node, error) {
	info, err := w.stream(ctx)
	if err != nil || len(w.nodes) == 1 {
		return w.nodes[0], err
	}
	return w.nodes[slices.IndexFunc(w.nodes, func(n *node) bool { return n.Name == info.Cluster.Leader })], nil
}

// revive starts a node again and waits until it has caught up, so that no two are ever lost together.
func (w *world) revive(ctx context.Context, n *node) error {
	if err := n.start(ctx, w.rig); err != nil || len(w.nodes) == 1 {
		return err
	}
	return w.insist(ctx, func(ctx context.Context, js jetstream.JetStream) error {
		stream, err := js.Stream(ctx, streamName)
		if err != nil {
			return err
		}
		replicas := stream.CachedInfo().Cluster.Replicas
		if len(replicas) != len(w.nodes)-1 || slices.ContainsFunc(replicas, func(p *jetstream.PeerInfo) bool { return !p.Current }) {
			return fmt.Errorf("the stream is not yet on all %d nodes", len(w.nodes))
		}
		return nil
	})
}

func (w *world) restartNATS(ctx context.Context) error {
	n, err := w.leader(ctx)
	if err != nil {
		return err
	}
	n.stop(syscall.SIGTERM)
	return w.revive(ctx, n)
}

func (w *world) restartPostgres(ctx context.Context) error { return w.withoutPostgres(ctx, w.db.stop) }
func (w *world) crashPostgres(ctx context.Context) error   { return w.withoutPostgres(ctx, w.db.crash) }

func (w *world) withoutPostgres(ctx context.Context, stop func() error) error {
	if err := stop(); err != nil {
		return err
	}
	defer w.db.expose()
	return w.watchOutage(ctx, w.db.start)
}

func (w *world) refuseWrites(ctx context.Context) error {
	if err := w.db.refuseWrites(ctx); err != nil {
		return err
	}
	return errors.Join(w.watchOutage(ctx, func(context.Context) error { return nil }), w.db.allowWrites(ctx))
}

// watchOutage answers the calls in flight while workers cannot write, which leaves
// them free to make more. Then, still before they can write, it reads the ledger:
// a document must not have had more calls than were booked.
func (w *world) watchOutage(ctx context.Context, makeReadable func(context.Context) error) error {
	before := w.model.answers()
	w.model.allow(before + w.step())
	if err := errors.Join(w.outlast(ctx), makeReadable(ctx)); err != nil {
		return err
	}
	calls := w.model.calls()
	booked, err := query[struct{ Document, Calls int }](ctx, w.db, `SELECT id::integer, count(*) FROM winnow.attempts GROUP BY 1`)
	if err != nil {
		return err
	}
	unbooked := map[int]int{}
	for _, c := range calls {
		unbooked[c.document]++
	}
	for _, b := range booked {
		unbooked[b.Document] -= b.Calls
	}
	for document, n := range unbooked {
		if n > 0 {
			w.violatef(outageKept, "document %d had %d calls that were not booked before the database went down", document, n)
		}
	}
	held := w.model.answers() - before
	w.note(func(e *evidence) { e.heldInOutages += held })
	return nil
}
