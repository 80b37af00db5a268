package worker

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"winnow/internal/jobs"
	"winnow/internal/store"
)

// trackedBatch is a batch that has messages, or had some when its queue was last reported to the ledger.
type trackedBatch struct {
	address jobs.Address
	// id is 0 and state is empty until the ledger has given them.
	id    store.BatchID
	state store.State

	messages int64
	lastWork time.Time
	// reported is the latest status that the ledger is known to have.
	reported store.QueueStatus
	// blockedReplay is the jobs that this worker has no model for.
	blockedReplay store.BlockedReplay

	// feed is nil between turns, and since is when the turn or the wait for one began.
	feed  *feed
	since time.Time
	// endingSince is when the feed was asked to end, or zero.
	endingSince time.Time

	pullFailure repeatedError
	fallbacks   fallbackRate
}

// mayGoOn reports whether the batch's messages are worth pulling.
func (b *trackedBatch) mayGoOn() bool {
	return b.state == store.Cancelled || b.state == store.Active && !b.lacksModel()
}

func (b *trackedBatch) lacksModel() bool { return b.messages > 0 && b.messages <= b.blockedReplay.Jobs }

func (d *dispatcher) track(address jobs.Address) *trackedBatch {
	if d.batches[address] == nil {
		now := time.Now()
		d.batches[address] = &trackedBatch{address: address, since: now, lastWork: now}
	}
	return d.batches[address]
}

// readStream counts each batch's messages.
func (d *dispatcher) readStream(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	var survey jobs.Survey
	if d.options.Only != nil {
		survey, err = d.queue.SurveyOf(ctx, *d.options.Only)
	} else {
		survey, err = d.queue.Survey(ctx)
	}
	if err != nil {
		return err
	}
	if survey.Unsafe != nil {
		d.warnings.warnOnce("the stream can lose documents", "error", survey.Unsafe.Error())
	}
	if advice := d.queue.ExplainInvalidSubjects(survey.InvalidSubjects); advice != "" {
		d.warnings.warnOnce("the stream has messages on an invalid subject", "reason", advice)
	}
	for address := range survey.Backlog {
		if _, known := d.tasks[address.Task]; known {
			d.track(address)
		} else {
			d.warnings.warnOnce("the stream has jobs of a task that this worker does not know; they wait for one that does", "task", address.Task)
		}
	}
	now := time.Now()
	for address, b := range d.batches {
		messages := survey.Backlog[address]
		if messages != b.messages {
			d.options.Telemetry.Queue(address.Task, address.Batch, messages)
		}
		if b.messages = messages; messages > 0 {
			b.lastWork = now
		}
	}
	return nil
}

// syncLedger tells the ledger of the batches' queues, and reads what it says of them.
func (d *dispatcher) syncLedger(ctx context.Context, slowCheck bool) error {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	if d.stages.fetching.Err() != nil {
		return d.reportQueues(ctx)
	}
	var refreshErr error
	if time.Since(d.refreshedAt) >= refreshEvery {
		refreshErr, d.refreshedAt = d.refresh(ctx), time.Now()
	}
	toCheck, registerErr := d.registerNew(ctx)
	if slowCheck {
		toCheck = slices.Collect(maps.Values(d.batches))
	}
	return errors.Join(refreshErr, registerErr, d.findBlockedReplays(ctx, toCheck), d.reportQueues(ctx))
}

// refresh has every queue reported again, those that a dead worker left in the ledger too.
func (d *dispatcher) refresh(ctx context.Context) error {
	for _, b := range d.batches {
		b.reported = store.QueueStatus{}
	}
	if d.options.Only != nil {
		return nil
	}
	for task := range d.tasks {
		names, err := d.ledger.BatchesWithQueues(ctx, task)
		if err != nil {
			return err
		}
		for _, name := range names {
			d.track(jobs.Address{Task: task, Batch: name})
		}
	}
	return nil
}

// registerNew gets the ledger's ids for new batches, and returns those batches. The config's limits are applied
// once in a worker's life, so that they do not undo what a person has set since.
func (d *dispatcher) registerNew(ctx context.Context) (added []*trackedBatch, err error) {
	names := map[string][]string{}
	for address, b := range d.batches {
		if b.id == 0 {
			names[address.Task] = append(names[address.Task], address.Batch)
		}
	}
	for task, names := range names {
		ids, err := d.ledger.EnsureBatches(ctx, task, names)
		if err != nil {
			return added, err
		}
		unset := slices.DeleteFunc(slices.Clone(ids), func(id store.BatchID) bool { return d.limitsSet[id] })
		if err := d.ledger.SetLimits(ctx, BatchLimitsOf(d.tasks[task].config), unset...); err != nil {
			return added, err
		}
		for i, id := range ids {
			b := d.batches[jobs.Address{Task: task, Batch: names[i]}]
			b.id, d.limitsSet[id] = id, true
			added = append(added, b)
		}
	}
	return added, nil
}

// findBlockedReplays looks among some batches for jobs that are being replayed to a model that this worker cannot call.
func (d *dispatcher) findBlockedReplays(ctx context.Context, batches []*trackedBatch) error {
	byID := map[store.BatchID]*trackedBatch{}
	for _, b := range batches {
		if b.id != 0 && b.messages > 0 {
			byID[b.id] = b
		}
	}
	if len(byID) == 0 {
		return nil
	}
	found, err := d.ledger.ReplaysToOtherModels(ctx, slices.Collect(maps.Keys(byID)), slices.Collect(maps.Keys(d.models)))
	if err != nil {
		return err
	}
	for _, b := range batches {
		b.blockedReplay = store.BlockedReplay{}
	}
	for _, replay := range found {
		byID[replay.Batch].blockedReplay = replay
	}
	return nil
}

// reportQueues tells the ledger what has changed, and learns every batch's state, in one round trip.
func (d *dispatcher) reportQueues(ctx context.Context) error {
	var (
		batches  []*trackedBatch
		statuses []store.QueueStatus
	)
	for _, b := range d.batches {
		if b.id == 0 {
			continue
		}
		status := store.QueueStatus{Batch: b.id, Messages: b.messages}
		if d.stages.fetching.Err() == nil { // a worker that has stopped leaves no reason behind
			status.Stalled = cmp.Or(d.obstacle(b).Reason, d.stalls[b.address.Task])
		}
		// What is queued also changes when a job is claimed.
		status.Unchanged = b.feed == nil && status == b.reported
		batches, statuses = append(batches, b), append(statuses, status)
	}
	if len(statuses) == 0 {
		return nil
	}
	halted, err := d.ledger.ReportQueues(ctx, statuses...)
	if err != nil {
		return err
	}
	for i, b := range batches {
		b.reported, b.reported.Unchanged = statuses[i], false
		d.setState(b, cmp.Or(halted[b.id], store.Active))
		if b.messages == 0 && b.feed == nil && d.options.Only == nil {
			delete(d.batches, b.address)
			d.options.Telemetry.ForgetQueue(b.address.Task, b.address.Batch)
		}
	}
	return nil
}

func (d *dispatcher) setState(b *trackedBatch, state store.State) {
	if b.feed != nil {
		b.feed.batch.ledgerState.Store(state)
	}
	// A command that follows its own batch prints the state itself.
	if state != cmp.Or(b.state, store.Active) && d.options.Only == nil {
		log := d.options.Log.Info
		if state == store.OutOfBudget || state == store.TooManyRejects {
			log = d.options.Log.Warn
		}
		log("the batch's state has changed", "task", b.address.Task, "batch", b.address.Batch, "state", state)
	}
	b.state = state
}
