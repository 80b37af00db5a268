package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"winnow/internal/store"
	"winnow/internal/worker"
)

// begin readies the batch for a command, and starts the list of the command's documents. It takes a lease, so that
// until release no command with another task version or other models works on the batch, and none prunes it.
func (r *Run) begin(ctx context.Context, command string) (held context.Context, list *manifest, release func(), err error) {
	started := time.Now()
	if err := r.queue.Bind(ctx, r.ledger.ID()); err != nil {
		return nil, nil, nil, err
	}
	id, err := r.ledger.EnsureBatch(ctx, r.address.Task, r.address.Batch)
	if err != nil {
		return nil, nil, nil, err
	}
	held, endLease, err := worker.HoldLease(ctx, r.ledger, store.Lease{Batch: id, Length: r.worker.AckWait, Command: command, Setup: fmt.Sprint(r.setup())})
	if errors.As(err, new(worker.BusyError)) {
		err = fmt.Errorf("%w, and not with this version of the task and these models. Let it end or stop it, or give another --batch", err)
	}
	if err != nil {
		return nil, nil, nil, err
	}
	batch, err := r.applyTask(held, id)
	if err != nil {
		endLease()
		return nil, nil, nil, err
	}
	list = &manifest{ledger: r.ledger, batch: batch, started: started}
	return held, list, func() {
		list.entries.close()
		r.ledger.UpdateRecordViews(held, r.address.Task) // the last record of an earlier version may be gone
		endLease()
	}, nil
}

// applyTask stores what the ledger needs to know of the task, and returns the batch as it then stands.
func (r *Run) applyTask(ctx context.Context, id store.BatchID) (BatchSummary, error) {
	if err := errors.Join(worker.RemoveDeadWorkers(ctx, r.ledger), r.ledger.SaveVersion(ctx, r.task.Version)); err != nil {
		return BatchSummary{}, err
	}
	if !r.afterAnswers {
		if err := r.ledger.CancelOtherGrowths(ctx, id, r.task.Version.ID); err != nil {
			return BatchSummary{}, err
		}
	}
	if err := r.prepareCache(ctx, r.task); err != nil { // before anything is queued
		return BatchSummary{}, err
	}
	if err := r.ledger.SetLimits(ctx, worker.BatchLimitsOf(r.task), id); err != nil {
		return BatchSummary{}, err
	}
	if r.FinishWithin > 0 {
		if err := r.ledger.SetFinishWithin(ctx, id, r.FinishWithin); err != nil {
			return BatchSummary{}, err
		}
	}
	batch, err := r.batchNow(ctx)
	if err == nil && batch.State == store.Cancelled {
		err = fmt.Errorf("%w; use another --batch, or reopen this one with `%s`", errCancelled, Command("resume", r.address)+r.Flags())
	}
	return batch, err
}

func (r *Run) batchNow(ctx context.Context) (BatchSummary, error) { return r.findBatch(ctx, r.address) }
