package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"winnow/internal/display"
	"winnow/internal/jobs"
	"winnow/internal/store"
)

const (
	pollTimeout = 5 * time.Second
	// slowCheckEvery is how often a poll includes the checks that cost more.
	slowCheckEvery = 2 * time.Second
	// refreshEvery is how often every queue is reported to the ledger, changed or not.
	refreshEvery = 5 * time.Second
)

// dispatcher polls the stream and the ledger for the batches that have work, and hands them to its scheduler.
type dispatcher struct {
	queue     *jobs.Queue
	ledger    *store.Store
	options   Options
	tasks     map[string]*servedTask
	models    modelSet
	stages    shutdown
	scheduler *scheduler

	batches map[jobs.Address]*trackedBatch
	// limitsSet holds the batches to which the worker has applied its config's limits.
	limitsSet map[store.BatchID]bool
	// stalls says, for each task, why its models or tools take no calls.
	stalls map[string]string

	streamFailure  repeatedError
	wakeFailure    *repeatedError
	warnings       warnings
	obstacleOfOnly *atomic.Pointer[Stall]

	// ackMarks are the consumers' as of checkedAt.
	ackMarks               map[jobs.Address]jobs.AckMark
	checkedAt, refreshedAt time.Time
}

// run returns when fetching and every feed have ended.
func (d *dispatcher) run() {
	only, s := d.options.Only, d.scheduler
	if only != nil {
		d.track(*only)
	}
	d.poll(d.stages.fetching)
	if only != nil && len(s.feeding) == 0 && d.track(*only).mayGoOn() {
		s.start(d.track(*only)) // its messages are on their way
	}

	for timer := time.NewTimer(pollEvery); d.stages.fetching.Err() == nil; {
		select {
		case b := <-s.ended:
			s.removeFeed(b)
			s.startFeeds()
		case <-timer.C:
			d.poll(d.stages.fetching)
			timer.Reset(pollEvery)
		case <-d.stages.fetching.Done():
		}
	}
	for len(s.feeding) > 0 {
		s.removeFeed(<-s.ended)
	}
	d.poll(d.stages.calling) // leaves the ledger with a true count of what is still queued
}

// poll costs a few requests, however many batches there are.
func (d *dispatcher) poll(ctx context.Context) {
	for name, m := range d.models {
		status := m.gate.Status()
		d.options.Telemetry.Breaker(name, status.Down, status.Stuck)
	}
	for name, t := range d.tasks {
		policy := &t.config.Policy
		d.stalls[name] = cmp.Or(d.models.stall(policy.FirstChoices()).Reason, d.models.stallOfReaders(policy.Readers).Reason, t.services.outage())
	}

	streamErr := d.readStream(ctx)
	d.streamFailure.note(streamErr)
	slowCheck := time.Since(d.checkedAt) >= slowCheckEvery
	ledgerErr := d.syncLedger(ctx, slowCheck)
	if d.stages.fetching.Err() != nil {
		return
	}
	if err := errors.Join(streamErr, ledgerErr); err != nil {
		d.options.Log.Debug("looking at the batches failed", "error", err)
	}
	d.scheduler.schedule(slices.Collect(maps.Values(d.batches)), d.stalls)
	d.announceObstacles()
	if slowCheck {
		if streamErr == nil {
			d.resetStuckConsumers(ctx)
		}
		d.warnings.forgetOld()
		d.checkedAt = time.Now()
	}
}

// announceObstacles logs why batches cannot go on. A command that follows its own batch prints that itself.
func (d *dispatcher) announceObstacles() {
	if only := d.options.Only; only != nil {
		d.obstacleOfOnly.Store(new(d.obstacle(d.track(*only))))
		return
	}
	reasons := map[string]bool{d.obstacle(&trackedBatch{}).Reason: true} // some apply when there is no batch
	for _, b := range d.batches {
		reasons[d.obstacle(b).Reason] = true
	}
	delete(reasons, "")
	for reason := range reasons {
		d.warnings.warnOnce("some work cannot go on", "reason", reason)
	}
}

// obstacle says what keeps the worker from a batch, other than the batch's state and its task's models and tools.
func (d *dispatcher) obstacle(b *trackedBatch) Stall {
	if replay := b.blockedReplay; b.lacksModel() && !replay.Claimed {
		why := "which the worker's config lacks. Add the model to the config"
		if missing := d.options.Config.Models[replay.Model].MissingKey; missing != nil {
			why = "for which the worker has no key: " + missing.Error()
		}
		return Stall{Stuck: true, Reason: fmt.Sprintf("a replay of %s needs the model %s, %s. Then start the worker or the command again",
			display.Count(replay.Jobs, "document"), replay.Model, why)}
	}
	reason := cmp.Or(d.streamFailure.reason(), b.pullFailure.reason())
	if b.messages == 0 { // otherwise it has other work
		reason = cmp.Or(reason, d.wakeFailure.reason())
	} else if b.feed != nil {
		reason = cmp.Or(reason, b.feed.fetchFailure.reason())
	}
	if reason != "" {
		return Stall{Reason: reason + ". Look at the NATS server and its limits; the worker keeps trying"}
	}
	if d.scheduler.isStarved() {
		return Stall{Reason: jobs.ErrConsumerLimit.Error() + ", and the batch waits for one. Raise max_consumers, or remove consumers that are not Winnow's"}
	}
	return Stall{}
}

// resetStuckConsumers looks for messages that their consumer has lost track of. It leaves out turns that are soon over.
func (d *dispatcher) resetStuckConsumers(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	marks := map[jobs.Address]jobs.AckMark{}
	for b := range d.scheduler.feeding {
		if b.messages == 0 || !b.feed.isOpen.Load() || d.scheduler.contended.Load() && time.Since(b.since) < turnLength {
			continue
		}
		mark, reset, err := d.queue.ResetIfStuck(ctx, b.address, d.ackMarks[b.address])
		if marks[b.address] = mark; reset {
			b.feed.batch.log.Warn("NATS had lost track of some messages; they will be delivered again")
		} else if err != nil {
			b.feed.batch.log.Debug("looking for stranded messages failed", "error", err)
		}
	}
	d.ackMarks = marks
}
