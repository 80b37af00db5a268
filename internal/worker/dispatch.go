package worker

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"winnow/internal/jobs"
	"winnow/internal/store"
)

const (
	// lookEvery is how often the worker looks for batches and at their states.
	lookEvery   = 250 * time.Millisecond
	lookTimeout = 5 * time.Second
	// checkEvery is how often it makes the checks that cost more, and refreshEvery how often it tells the ledger everything anew.
	checkEvery   = 2 * time.Second
	refreshEvery = 5 * time.Second
)

// dispatcher watches every batch that has messages, and gives them turns at a bounded number of feeds.
type dispatcher struct {
	*Worker
	stages  shutdown
	batches map[jobs.Address]*watched
	// guarded holds the batches to which the worker has applied its config's guards.
	guarded map[store.BatchID]bool
	// stalls says, for each task, why its models or tools take no calls.
	stalls        map[string]string
	streamTrouble trouble
	warnings      warnings

	// feeding holds the batches that have a feed, each with the time since which it had waited.
	feeding     map[*watched]time.Time
	feedsByTask map[string]int
	ended       chan *watched
	line        line
	// places is how many feeds NATS is thought to allow.
	places int
	// noPlaceSince is set while NATS allows none.
	noPlaceSince time.Time
	startAfter   time.Time
	contended    atomic.Bool
	rivals       map[string]*atomic.Int64

	// marks are the consumers' as of checkedAt.
	marks                  map[jobs.Address]jobs.AckMark
	checkedAt, refreshedAt time.Time
}

// dispatch returns when fetching has ended and every job in hand is settled.
func (w *Worker) dispatch(stages shutdown) {
	d := &dispatcher{
		Worker: w, stages: stages, batches: map[jobs.Address]*watched{}, guarded: map[store.BatchID]bool{}, stalls: map[string]string{},
		warnings: warnings{w.Log, map[[2]string]time.Time{}},
		feeding:  map[*watched]time.Time{}, feedsByTask: map[string]int{}, ended: make(chan *watched, maxFeeds), places: maxFeeds,
		rivals: map[string]*atomic.Int64{},
	}
	for _, task := range w.tasks {
		d.rivals[task.Policy.Models[0].Name] = new(atomic.Int64)
	}
	if w.Only != nil {
		d.watch(*w.Only)
	}
	d.look(stages.fetching)
	if w.Only != nil && len(d.feeding) == 0 && d.watch(*w.Only).mayGoOn() {
		d.start(d.watch(*w.Only)) // its messages are on their way
	}

	for timer := time.NewTimer(lookEvery); stages.fetching.Err() == nil; {
		select {
		case b := <-d.ended:
			d.takeBack(b)
			d.startFeeds()
		case <-timer.C:
			d.look(stages.fetching)
			timer.Reset(lookEvery)
		case <-stages.fetching.Done():
		}
	}
	for len(d.feeding) > 0 {
		d.takeBack(<-d.ended)
	}
	d.look(stages.calling) // leaves the ledger with a true count of what is still queued
}

// look costs a few requests, however many batches there are.
func (d *dispatcher) look(ctx context.Context) {
	for name, m := range d.models {
		status := m.gate.Status()
		d.Telemetry.Breaker(name, status.Down, status.Stuck)
	}
	for name, task := range d.tasks {
		d.stalls[name] = cmp.Or(d.Stall(task.Policy.FirstChoices()).Reason, d.Outage(name))
	}

	streamErr := within(ctx, d.readStream)
	d.streamTrouble.note(streamErr)
	checking := time.Since(d.checkedAt) >= checkEvery
	ledgerErr := within(ctx, func(ctx context.Context) error { return d.readLedger(ctx, checking) })
	if d.stages.fetching.Err() != nil {
		return
	}
	if err := errors.Join(streamErr, ledgerErr); err != nil {
		d.Log.Debug("looking at the batches failed", "error", err)
	}
	d.giveTurns()
	d.announceObstacles()
	if checking {
		if streamErr == nil {
			d.unstrand(ctx)
		}
		d.warnings.forgetOld()
		d.checkedAt = time.Now()
	}
}

func within(ctx context.Context, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	return do(ctx)
}

func (d *dispatcher) readLedger(ctx context.Context, checking bool) error {
	if d.stages.fetching.Err() != nil {
		return d.observe(ctx)
	}
	var refreshErr error
	if time.Since(d.refreshedAt) >= refreshEvery {
		refreshErr, d.refreshedAt = d.refresh(ctx), time.Now()
	}
	unchecked, adoptErr := d.adopt(ctx)
	if checking {
		unchecked = slices.Collect(maps.Values(d.batches))
	}
	return errors.Join(refreshErr, adoptErr, d.findReplays(ctx, unchecked), d.observe(ctx))
}

// announceObstacles leaves it to a command that watches its own batch to speak.
func (d *dispatcher) announceObstacles() {
	if d.Only != nil {
		d.obstacleOfOnly.Store(new(d.obstacle(d.watch(*d.Only))))
		return
	}
	reasons := map[string]bool{d.obstacle(&watched{}).Reason: true} // some apply when there is no batch
	for _, b := range d.batches {
		reasons[d.obstacle(b).Reason] = true
	}
	delete(reasons, "")
	for reason := range reasons {
		d.warnings.say("some work cannot go on", "reason", reason)
	}
}

// Obstacle says what keeps a worker that has only one batch from it, other than the batch's state and its task's models and tools.
func (w *Worker) Obstacle() Stall {
	if obstacle := w.obstacleOfOnly.Load(); obstacle != nil {
		return *obstacle
	}
	return Stall{}
}

// unstrand looks for messages that their consumer has lost track of. It leaves out turns that are soon over.
func (d *dispatcher) unstrand(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	marks := map[jobs.Address]jobs.AckMark{}
	for b := range d.feeding {
		if b.messages == 0 || !b.feed.isOpen.Load() || d.contended.Load() && time.Since(b.since) < turnLength {
			continue
		}
		mark, reset, err := d.queue.ResetIfStuck(ctx, b.address, d.marks[b.address])
		if marks[b.address] = mark; reset {
			b.feed.log.Warn("NATS had lost track of some messages; they will be delivered again")
		} else if err != nil {
			b.feed.log.Debug("looking for stranded messages failed", "error", err)
		}
	}
	d.marks = marks
}
