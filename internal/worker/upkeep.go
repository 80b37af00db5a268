package worker

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"winnow/internal/jobs"
	"winnow/internal/store"
)

const (
	wakeEvery = 500 * time.Millisecond
	// unusedEvery is how often a worker whose tasks have no provider batches looks for what other workers' have left.
	unusedEvery = 15 * time.Second
	// longQueue is less than the time after which a woken job falls due again.
	longQueue = 10 * time.Minute
	// orphanAge is how long a client has between storing an object and publishing its message, or publishing it again.
	orphanAge    = 24 * time.Hour
	orphansEvery = time.Minute
)

// waker publishes a wake message for each shelved job that is due. Every worker
// has one; row locks give each job to only one of them.
type waker struct {
	queue   *jobs.Queue
	ledger  *store.Store
	log     *slog.Logger
	serves  func(jobs.Address) bool
	failure repeatedError
}

func (w *waker) run(ctx context.Context) {
	for ok := true; ok; ok = sleep(ctx, wakeEvery, nil) {
		batches, err := w.ledger.DueBatches(ctx)
		if err != nil {
			w.log.Debug("looking for shelved jobs failed", "error", err)
			continue
		}
		for _, b := range batches {
			if address := (jobs.Address{Task: b.Task, Batch: b.Name}); w.serves(address) {
				err = cmp.Or(w.wake(ctx, b.Batch, address), err) // one batch's failure holds up no other
			}
		}
		w.failure.note(err)
	}
}

func (w *waker) wake(ctx context.Context, batch store.BatchID, address jobs.Address) error {
	// A woken job falls due again in case its message was lost. In a long queue that message is only waiting.
	isLong, err := w.queue.HasWaited(ctx, address, longQueue)
	if isLong {
		err = w.ledger.PostponeWoken(ctx, batch)
	}
	if err != nil {
		return err
	}
	publisher := w.queue.Publisher(address)
	for {
		woken, err := w.ledger.WakeDue(ctx, batch, func(due []int64) error {
			for _, job := range due {
				if err := publisher.Wake(ctx, job); err != nil {
					return err
				}
			}
			return publisher.Flush(ctx)
		})
		if woken == 0 {
			return err
		}
	}
}

// endWaits makes due the jobs whose [store.Wait] is over. It takes a small share of the time, however many wait.
func endWaits(ctx context.Context, ledger *store.Store, idleEvery time.Duration, log *slog.Logger) {
	const spacing = 20
	var (
		mark string
		err  error
	)
	for pause := time.Duration(0); sleep(ctx, pause, nil); {
		began := time.Now()
		if mark, err = ledger.EndWaits(ctx, mark); err != nil && ctx.Err() == nil {
			log.Debug("looking for waits that are over failed", "error", err)
		}
		if pause = min(max(wakeEvery, spacing*time.Since(began)), time.Minute); mark == "" && err == nil {
			pause = idleEvery // no job waits
		}
	}
}

// dropOrphans makes the object store if there is none, and keeps it free of documents that no message names.
func dropOrphans(ctx context.Context, queue *jobs.Queue, log *slog.Logger) {
	for ok := true; ok; ok = sleep(ctx, orphansEvery, nil) {
		if err := queue.DropOrphans(ctx, orphanAge); err != nil && ctx.Err() == nil {
			log.Debug("clearing the object store failed", "error", err)
		}
	}
}
