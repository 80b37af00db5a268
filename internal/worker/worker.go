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
	"winnow/internal/telemetry"
)

// lastWrites is how long an aborted worker goes on trying to store the replies that it holds.
const lastWrites = 3 * time.Second

// Options are a worker's settings. All but Only, Flags and Telemetry are required.
type Options struct {
	Config *config.Config
	// Only restricts the worker to one batch.
	Only *jobs.Address
	// Flags keep a command that is suggested to the same ledger.
	Flags string
	// AckWait is how soon the jobs of a worker that has died move to another.
	AckWait time.Duration
	// MaxTextBytes bounds one document, and MaxHeldBytes all that are in hand.
	MaxTextBytes int
	MaxHeldBytes int64
	Log          *slog.Logger
	Telemetry    *telemetry.Telemetry
}

// Worker works on the batches of the tasks that it knows.
type Worker struct {
	Options
	id     store.WorkerID
	queue  *jobs.Queue
	ledger *store.Store

	tasks    map[string]config.Task
	models   map[string]*model
	services *services
	versions versions
	ward     quarantine
	readers  readers

	// heldBytes counts the messages in hand. Documents in the object store are
	// not in hand until a job fetches one, for which it takes from largeBytes.
	heldBytes  atomic.Int64
	largeBytes *semaphore.Weighted
	// wakeTrouble is the sweeper's.
	wakeTrouble    trouble
	obstacleOfOnly atomic.Pointer[Stall]
	beatFailing    atomic.Bool
}

// shutdown is the three stages of stopping, each of which implies those before.
type shutdown struct {
	// fetching ends when no new call may start.
	fetching context.Context
	// calling ends when calls in flight are abandoned.
	calling context.Context
	// writing ends when even finished calls can no longer be stored.
	writing context.Context
}

// New prepares a worker. It connects to no model.
func New(queue *jobs.Queue, ledger *store.Store, o Options) *Worker {
	w := &Worker{
		Options:    o,
		id:         store.WorkerID(1 + rand.Int64N(1<<62)),
		queue:      queue,
		ledger:     ledger,
		tasks:      map[string]config.Task{},
		models:     map[string]*model{},
		versions:   versions{ledger: ledger},
		ward:       newWard(),
		largeBytes: semaphore.NewWeighted(o.MaxHeldBytes),
	}
	redactor := redact.New(o.Config.Secrets()...)
	for name, task := range o.Config.Tasks {
		if o.Only != nil && o.Only.Task != name {
			continue
		}
		w.tasks[name] = task
	}
	w.services = newServices(o.Config, w.tasks, redactor, o.Log)
	// A replay may name any model, and not only a task's.
	for name, m := range o.Config.Models {
		if m.MissingKey == nil {
			w.models[name] = newModel(m, redactor, o.Log)
		}
	}
	return w
}

// Run works until stop ends, then lets the calls in flight finish and gives its
// other jobs back. If abort ends too, those calls are abandoned. Once started, a
// worker outlasts any outage, so an error is always one of starting or leaving.
func (w *Worker) Run(stop, abort context.Context) error {
	fetching, stopFetching := context.WithCancel(stop)
	defer stopFetching()
	writing, stopWriting := context.WithCancel(context.WithoutCancel(abort))
	defer stopWriting()
	defer context.AfterFunc(abort, func() {
		stopFetching()
		time.AfterFunc(lastWrites, stopWriting)
	})()

	defer w.services.close()
	if err := w.equip(fetching); err != nil {
		return err
	}
	leave, err := w.join(abort)
	if err != nil {
		return err
	}

	w.Telemetry.SetReadiness(func() error { return w.readiness(fetching) })

	w.readers.start()
	defer w.readers.stop()
	defer runtime.KeepAlive(make([]byte, headroom(w.Config)))

	var sweeper sync.WaitGroup
	sweeper.Go(func() { w.sweep(fetching) })
	sweeper.Go(func() { w.dropOrphans(fetching) })
	w.dispatch(shutdown{fetching, abort, writing})
	sweeper.Wait()

	for _, m := range w.models {
		m.client.Close()
	}
	return leave()
}

// equip gets what the tasks' tools and caches need.
func (w *Worker) equip(ctx context.Context) (err error) {
	for name, task := range w.tasks {
		if w.tasks[name], err = w.services.describe(ctx, task); err != nil {
			return err
		}
		if cache := task.Policy.Cache; cache != nil && cache.Semantic != nil {
			if err := w.ledger.PrepareSemanticCache(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// join makes the worker known to the stream and to the other workers.
func (w *Worker) join(ctx context.Context) (leave func() error, err error) {
	// A stream that must be made anew is emptied first, with a warning from the dispatcher.
	err = w.queue.Bind(ctx, w.ledger.ID())
	if unsafe, _ := errors.AsType[jobs.UnsafeError](err); err != nil && !unsafe.DrainFirst {
		return nil, err
	}
	for _, task := range w.tasks {
		if err := w.versions.save(ctx, task.Version); err != nil {
			return nil, err
		}
	}
	member, err := w.joinFleet(ctx)
	if err != nil {
		return nil, err
	}
	unannounce, err := w.queue.Announce(w.taskNames(), w.onlyBatch())
	if err != nil {
		return nil, errors.Join(err, member.leave())
	}
	return func() error {
		unannounce()
		return member.leave()
	}, nil
}

// readiness says why the worker cannot work. A model that is down is no reason:
// restarting the worker would not help.
func (w *Worker) readiness(fetching context.Context) error {
	switch {
	case fetching.Err() != nil:
		return errStopping
	case !w.queue.IsConnected():
		return errors.New("NATS is not connected")
	case w.beatFailing.Load() || w.ledger.Failing():
		return errors.New("the database is failing")
	default:
		return nil
	}
}

func (w *Worker) taskNames() []string { return slices.Sorted(maps.Keys(w.tasks)) }

// onlyBatch is empty for a worker that takes every batch.
func (w *Worker) onlyBatch() string {
	if w.Only == nil {
		return ""
	}
	return w.Only.Batch
}

// sleep waits for d, or until signal or the end of ctx. It reports whether ctx is still live.
func sleep(ctx context.Context, d time.Duration, signal <-chan struct{}) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-signal:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// nudge leaves a signal on a channel of capacity 1, unless one is there already.
func nudge(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
