package worker

import (
	"cmp"
	"context"
	"time"

	"winnow/internal/jobs"
	"winnow/internal/store"
)

const (
	sweepEvery = 500 * time.Millisecond
	// longQueue is less than the time after which a woken job falls due again.
	longQueue = 10 * time.Minute
	// orphanAge is far longer than a live publisher takes between storing an object and naming it.
	orphanAge    = 10 * time.Minute
	orphansEvery = time.Minute
)

// dropOrphans keeps the object store free of documents that no message names.
func (w *Worker) dropOrphans(ctx context.Context) {
	for ok := true; ok; ok = sleep(ctx, orphansEvery, nil) {
		if err := w.queue.DropOrphans(ctx, orphanAge); err != nil && ctx.Err() == nil {
			w.Log.Debug("clearing the object store failed", "error", err)
		}
	}
}

// sweep publishes a wake message for each shelved job that is due. Every worker
// sweeps; row locks give each job to one of them.
func (w *Worker) sweep(ctx context.Context) {
	for ok := true; ok; ok = sleep(ctx, sweepEvery, nil) {
		shelves, err := w.ledger.DueBatches(ctx)
		if err != nil {
			w.Log.Debug("looking for shelved jobs failed", "error", err)
			continue
		}
		for _, shelf := range shelves {
			address := jobs.Address{Task: shelf.Task, Batch: shelf.Name}
			if _, known := w.tasks[shelf.Task]; known && (w.Only == nil || *w.Only == address) {
				err = cmp.Or(w.wake(ctx, shelf.Batch, address), err) // one batch's trouble holds up no other
			}
		}
		w.wakeTrouble.note(err)
	}
}

func (w *Worker) wake(ctx context.Context, batch store.BatchID, address jobs.Address) error {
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
