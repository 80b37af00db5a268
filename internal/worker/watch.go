package worker

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"winnow/internal/config"
	"winnow/internal/display"
	"winnow/internal/jobs"
	"winnow/internal/store"
)

// watched is a batch that has messages, or had until the ledger was last told.
type watched struct {
	address jobs.Address
	// id is 0 and state is empty until the ledger has given them.
	id    store.BatchID
	state store.State

	messages int64
	lastWork time.Time
	// told is the latest sighting that the ledger is known to have.
	told store.QueueStatus
	// replaying is the jobs that this worker has no model for.
	replaying store.BlockedReplay

	// feed is nil between turns, and since is when the turn or the wait for one began.
	feed        *feed
	since       time.Time
	dismissedAt time.Time

	trouble   trouble
	fallbacks fallbackWatch
}

// mayGoOn reports whether the batch's messages are worth pulling.
func (b *watched) mayGoOn() bool {
	return b.state == store.Cancelled || b.state == store.Active && !b.lacksModel()
}

func (b *watched) lacksModel() bool { return b.messages > 0 && b.messages <= b.replaying.Jobs }

func (d *dispatcher) watch(address jobs.Address) *watched {
	if d.batches[address] == nil {
		now := time.Now()
		d.batches[address] = &watched{address: address, since: now, lastWork: now}
	}
	return d.batches[address]
}

// readStream counts each batch's messages.
func (d *dispatcher) readStream(ctx context.Context) (err error) {
	var survey jobs.Survey
	if d.Only != nil {
		survey, err = d.queue.SurveyOf(ctx, *d.Only)
	} else {
		survey, err = d.queue.Survey(ctx)
	}
	if err != nil {
		return err
	}
	if survey.Unsafe != nil {
		d.warnings.say("the stream can lose documents", "error", survey.Unsafe.Error())
	}
	if strays := d.queue.ExplainInvalidSubjects(survey.InvalidSubjects); strays != "" {
		d.warnings.say("the stream has messages on an invalid subject", "reason", strays)
	}
	for address := range survey.Backlog {
		if _, known := d.tasks[address.Task]; known {
			d.watch(address)
		} else {
			d.warnings.say("the stream has jobs of a task that this worker does not know; they wait for one that does", "task", address.Task)
		}
	}
	now := time.Now()
	for address, b := range d.batches {
		messages := survey.Backlog[address]
		if messages != b.messages {
			d.Telemetry.Queue(address.Task, address.Batch, messages)
		}
		if b.messages = messages; messages > 0 {
			b.lastWork = now
		}
	}
	return nil
}

// refresh has every sighting told again, and corrects those that a dead worker left in the ledger.
func (d *dispatcher) refresh(ctx context.Context) error {
	for _, b := range d.batches {
		b.told = store.QueueStatus{}
	}
	if d.Only != nil {
		return nil
	}
	for task := range d.tasks {
		names, err := d.ledger.BatchesWithQueues(ctx, task)
		if err != nil {
			return err
		}
		for _, name := range names {
			d.watch(jobs.Address{Task: task, Batch: name})
		}
	}
	return nil
}

// adopt finds new batches in the ledger, and returns them. The config's guards are applied
// once in a worker's life, so that they do not undo what a person has set since.
func (d *dispatcher) adopt(ctx context.Context) (adopted []*watched, err error) {
	names := map[string][]string{}
	for address, b := range d.batches {
		if b.id == 0 {
			names[address.Task] = append(names[address.Task], address.Batch)
		}
	}
	for task, names := range names {
		ids, err := d.ledger.EnsureBatches(ctx, task, names)
		if err != nil {
			return adopted, err
		}
		unguarded := slices.DeleteFunc(slices.Clone(ids), func(id store.BatchID) bool { return d.guarded[id] })
		if err := d.ledger.SetLimits(ctx, BatchLimitsOf(d.tasks[task]), unguarded...); err != nil {
			return adopted, err
		}
		for i, id := range ids {
			b := d.batches[jobs.Address{Task: task, Batch: names[i]}]
			b.id, d.guarded[id] = id, true
			adopted = append(adopted, b)
		}
	}
	return adopted, nil
}

// BatchLimitsOf returns the settings of a task that can stop its batches.
func BatchLimitsOf(task config.Task) store.BatchLimits {
	guards := store.BatchLimits{Budget: task.Budget}
	if q := task.Quality; q != nil {
		guards.Window, guards.AllowedRejects = q.Window, q.AllowedRejects()
	}
	return guards
}

// findReplays looks among some batches for jobs that are being replayed to a model that this worker cannot call.
func (d *dispatcher) findReplays(ctx context.Context, batches []*watched) error {
	byID := map[store.BatchID]*watched{}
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
		b.replaying = store.BlockedReplay{}
	}
	for _, replaying := range found {
		byID[replaying.Batch].replaying = replaying
	}
	return nil
}

// observe tells the ledger what has changed, and learns every batch's state, in one round trip.
func (d *dispatcher) observe(ctx context.Context) error {
	var (
		batches []*watched
		seen    []store.QueueStatus
	)
	for _, b := range d.batches {
		if b.id == 0 {
			continue
		}
		one := store.QueueStatus{Batch: b.id, Messages: b.messages}
		if d.stages.fetching.Err() == nil { // a worker that has stopped leaves no reason behind
			one.Stalled = cmp.Or(d.obstacle(b).Reason, d.stalls[b.address.Task])
		}
		// What is queued also changes when a job is claimed.
		one.Unchanged = b.feed == nil && one == b.told
		batches, seen = append(batches, b), append(seen, one)
	}
	if len(seen) == 0 {
		return nil
	}
	halted, err := d.ledger.ReportQueues(ctx, seen...)
	if err != nil {
		return err
	}
	for i, b := range batches {
		b.told, b.told.Unchanged = seen[i], false
		d.setState(b, cmp.Or(halted[b.id], store.Active))
		if b.messages == 0 && b.feed == nil && d.Only == nil {
			delete(d.batches, b.address)
			d.Telemetry.ForgetQueue(b.address.Task, b.address.Batch)
		}
	}
	return nil
}

func (d *dispatcher) setState(b *watched, state store.State) {
	if b.feed != nil {
		b.feed.state.Store(state)
	}
	// A command that watches its own batch says it better.
	if state != cmp.Or(b.state, store.Active) && d.Only == nil {
		log := d.Log.Info
		if state == store.OutOfBudget || state == store.TooManyRejects {
			log = d.Log.Warn
		}
		log("the batch's state has changed", "task", b.address.Task, "batch", b.address.Batch, "state", state)
	}
	b.state = state
}

// obstacle says what keeps the worker from a batch, other than the batch's state and its task's models and tools.
func (d *dispatcher) obstacle(b *watched) Stall {
	if b.lacksModel() && !b.replaying.Claimed {
		why := "which the worker's config lacks. Add the model to the config"
		if missing := d.Config.Models[b.replaying.Model].MissingKey; missing != nil {
			why = "for which the worker has no key: " + missing.Error()
		}
		return Stall{Stuck: true, Reason: fmt.Sprintf("a replay of %s needs the model %s, %s. Then start the worker or the command again",
			display.Count(b.replaying.Jobs, "document"), b.replaying.Model, why)}
	}
	reason := cmp.Or(d.streamTrouble.reason(), b.trouble.reason())
	if b.messages == 0 { // otherwise it has other work
		reason = cmp.Or(reason, d.wakeTrouble.reason())
	}
	if reason != "" {
		return Stall{Reason: reason + ". Look at the NATS server and its limits; the worker keeps trying"}
	}
	if !d.noPlaceSince.IsZero() && time.Since(d.noPlaceSince) > 2*turnLength {
		return Stall{Reason: jobs.ErrConsumerLimit.Error() + ", and the batch waits for one. Raise max_consumers, or remove consumers that are not Winnow's"}
	}
	return Stall{}
}
