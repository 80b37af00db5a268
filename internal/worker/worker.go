// Package worker carries out the steps that package extract decides on.
//
// A job keeps to this order, which is what lets any process die at any moment:
//
//  1. The document is stored and its job claimed.
//  2. The model's gate admits a call.
//  3. The attempt is committed as running. Only then is the request sent.
//  4. The reply is committed, together with the job's end if it has ended.
//  5. The message is acknowledged, only after the job's end or its shelving is committed.
//
// A job that is delivered again finds its history in step 1 and goes on from there.
// Calls to tools and to the checker keep to steps 3 and 4 in the same way.
//
// The dispatcher tracks the batches that have messages, and its scheduler starts a feed for
// each. A feed pulls one batch's messages, and the executor runs each message's job.
package worker

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"winnow/internal/config"
	"winnow/internal/jobs"
	"winnow/internal/redact"
	"winnow/internal/store"
	"winnow/internal/task"
	"winnow/internal/telemetry"
)

// Options are a worker's settings. All but Only and Telemetry are required.
type Options struct {
	Config *config.Config
	// Examples holds the pool of each task that the worker serves, by name.
	Examples map[string]*Examples
	// Only restricts the worker to one batch.
	Only *jobs.Address
	// AckWait is how soon the jobs of a worker that has died move to another.
	AckWait time.Duration
	// MaxTextBytes bounds one document, and MaxHeldBytes all that the worker holds at once.
	MaxTextBytes int
	MaxHeldBytes int64
	Log          *slog.Logger
	Telemetry    *telemetry.Telemetry
}

// Worker works on the batches of the tasks that it knows.
type Worker struct {
	options Options
	id      store.WorkerID
	queue   *jobs.Queue
	ledger  *store.Store

	tasks     map[string]*servedTask
	models    modelSet
	services  *services
	deadlines *deadlines
	// providerBatches sends and collects the calls that do not go live.
	providerBatches *providerBatches
	// obstacle is what [Worker.Obstacle] returns. The dispatcher sets it.
	obstacle atomic.Pointer[Stall]
}

// New prepares a worker. It connects to no model.
func New(queue *jobs.Queue, ledger *store.Store, o Options) *Worker {
	redactor := redact.New(o.Config.Secrets()...)
	w := &Worker{
		options:  o,
		id:       newWorkerID(),
		queue:    queue,
		ledger:   ledger,
		tasks:    map[string]*servedTask{},
		models:   newModelSet(o.Config, redactor, o.Log),
		services: newServices(o.Config, redactor, o.Log),
	}
	for name, t := range o.Config.Tasks {
		if o.Only == nil || o.Only.Task == name {
			w.tasks[name] = &servedTask{config: t, identities: o.Config.Identities(t), services: w.services.forTask(t), examples: o.Examples[name]}
		}
	}
	w.providerBatches = w.newProviderBatches()
	w.deadlines = w.newDeadlines()
	w.obstacle.Store(&Stall{})
	return w
}

func newWorkerID() store.WorkerID { return store.WorkerID(1 + rand.Int64N(1<<62)) }

// Run works until stop ends, then lets the calls in flight finish and gives its
// other jobs back. If abort ends too, those calls are abandoned. Once started, a
// worker outlasts any outage, so an error is always one of starting or leaving.
func (w *Worker) Run(stop, abort context.Context) error {
	stages, cancel := newShutdown(stop, abort)
	defer cancel()
	defer w.services.close()
	defer w.models.close()
	exec := w.newExecutor(stages)
	defer exec.compute.stop()
	tuneCollector(w.options)

	if err := w.prepareTasks(stages.fetching); err != nil {
		return err
	}
	if err := jobs.Answer(stages.fetching, w.queue, w.answerAboutObjects); err != nil {
		return err
	}
	beat, err := w.join(abort)
	if err != nil {
		return err
	}
	w.updateRecordViews(stages.fetching)
	unannounce, err := w.queue.Announce(beat.report.Tasks, beat.report.Batch)
	if err != nil {
		return errors.Join(err, beat.stop())
	}
	w.options.Telemetry.SetReadiness(func() error { return w.readiness(stages.fetching, beat) })

	wake := &waker{queue: w.queue, ledger: w.ledger, log: w.options.Log, serves: w.serves}
	var upkeep sync.WaitGroup
	upkeep.Go(func() { wake.run(stages.fetching) })
	upkeep.Go(func() { w.providerBatches.run(exec) })
	upkeep.Go(func() { endWaits(stages.fetching, w.ledger, w.providerBatches.idleEvery, w.options.Log) })
	upkeep.Go(func() { w.followCalibrations(stages.fetching, beat.calibrations) })
	upkeep.Go(func() { w.followRecordViews(stages.fetching) })
	upkeep.Go(func() { dropOrphans(stages.fetching, w.queue, w.options.Log) })
	w.newDispatcher(exec, &wake.failure).run()
	upkeep.Wait()

	unannounce()
	return beat.stop()
}

func (w *Worker) newExecutor(stages shutdown) *executor {
	return &executor{
		ledger: w.ledger, models: w.models, deadlines: w.deadlines, telemetry: w.options.Telemetry, stages: stages,
		quarantine: newQuarantine(), compute: newPool(), converters: semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0))),
		memory: newMemoryLimit(w.options.MaxHeldBytes), maxTextBytes: w.options.MaxTextBytes,
	}
}

// prepareTasks gets what the tasks' tools, caches and scores need.
func (w *Worker) prepareTasks(ctx context.Context) (err error) {
	for _, t := range w.tasks {
		if t.config.Policy.Tools, err = w.services.describe(ctx, t.config.Policy.Tools); err != nil {
			return err
		}
		if t.config.Policy.SemanticCache() != nil {
			if err := w.ledger.PrepareSemanticCache(ctx); err != nil {
				return err
			}
		}
	}
	return w.loadCalibrations(ctx)
}

// join makes the worker known to the other workers. One that finds itself alone takes
// over the messages that earlier workers held, without waiting for their ack timers.
func (w *Worker) join(ctx context.Context) (*heartbeat, error) {
	// A stream that must be recreated is emptied first, with a warning from the dispatcher.
	err := w.queue.Bind(ctx, w.ledger.ID())
	if unsafe, _ := errors.AsType[jobs.UnsafeError](err); err != nil && !unsafe.DrainFirst {
		return nil, err
	}
	for _, t := range w.tasks {
		if err := w.ledger.SaveVersion(ctx, t.config.Version); err != nil {
			return nil, err
		}
	}

	beat := &heartbeat{
		id: w.id, ledger: w.ledger, models: w.models, lease: w.options.AckWait, log: w.options.Log,
		report: Report{Tasks: slices.Sorted(maps.Keys(w.tasks))}, calibrations: make(chan int64, 1),
	}
	if only := w.options.Only; only != nil {
		beat.report.Batch = only.Batch
	} else {
		beat.report.Versions = map[string]string{}
		for name, t := range w.tasks {
			beat.report.Versions[name] = t.config.Version.ID
		}
	}
	alone, err := beat.start(ctx)
	if alone {
		err = w.queue.ResetConsumers(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, beat.stop())
	}
	return beat, nil
}

func (w *Worker) newDispatcher(exec *executor, wakeFailure *repeatedError) *dispatcher {
	o := w.options
	newFeed := func(b *trackedBatch) *feed {
		t := w.tasks[b.address.Task]
		return &feed{
			queue: w.queue, exec: exec, memory: exec.memory, stages: exec.stages, ackWait: o.AckWait,
			claimer: newClaimer(w.ledger, w.id, b.id, t.config.Task, o.MaxTextBytes),
			batch:   newActiveBatch(b, t, o.Log),
		}
	}
	return &dispatcher{
		queue: w.queue, ledger: w.ledger, options: o, tasks: w.tasks, models: w.models, stages: exec.stages,
		scheduler: newScheduler(exec.stages.fetching, newFeed), wakeFailure: wakeFailure, obstacleOfOnly: &w.obstacle,
		batches: map[jobs.Address]*trackedBatch{}, limitsSet: map[store.BatchID]bool{}, stalls: map[string]string{},
		warnings: newWarnings(o.Log),
	}
}

func (w *Worker) serves(address jobs.Address) bool {
	return w.tasks[address.Task] != nil && (w.options.Only == nil || *w.options.Only == address)
}

// readiness says why the worker cannot work. A model that is down is no reason:
// restarting the worker would not help.
func (w *Worker) readiness(fetching context.Context, beat *heartbeat) error {
	switch {
	case fetching.Err() != nil:
		return errStopping
	case !w.queue.IsConnected():
		return errors.New("NATS is not connected")
	case beat.failing.Load() || w.ledger.Trouble() != "":
		return errors.New("the database is failing")
	default:
		return nil
	}
}

// Stall says why some work cannot go on.
type Stall struct {
	// Reason is empty when it can.
	Reason string
	// Stuck says that a person must act.
	Stuck bool
}

// Stall says why none of the named models takes calls. A name that the worker does not know is no stall.
func (w *Worker) Stall(models []string) Stall { return w.models.stall(models) }

// StallOfReaders says why one of some readers takes no calls. No document can end without it.
func (w *Worker) StallOfReaders(readers *task.Readers) Stall { return w.models.stallOfReaders(readers) }

// Outage says which of a task's tools, or its checker, is down and why. It is empty if none is.
func (w *Worker) Outage(task string) string {
	if t := w.tasks[task]; t != nil {
		return t.services.outage()
	}
	return ""
}

// Obstacle says what else keeps the worker from the batch in [Options.Only], such as a failure of NATS.
func (w *Worker) Obstacle() Stall { return *w.obstacle.Load() }
