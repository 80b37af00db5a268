package worker

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"winnow/internal/extract"
	"winnow/internal/jobs"
	"winnow/internal/store"
	"winnow/internal/task"
)

// Canceller ends the unfinished jobs of a cancelled batch. Unlike a [Worker], it
// has no model and no tool, so whatever happens to the batch meanwhile, it cannot make a call.
type Canceller struct {
	Queue   *jobs.Queue
	Ledger  *store.Store
	Address jobs.Address
	// Task gives its version to the jobs that the ledger does not have yet.
	Task         task.Task
	AckWait      time.Duration
	MaxTextBytes int
	// Progress is reported how many jobs are left, several times a second.
	Progress func(left int64)
}

// Run returns when every job has ended, those that workers hold too, or when the batch has been resumed.
func (c Canceller) Run(ctx context.Context, batch store.BatchID) error {
	if err := c.prepare(ctx); err != nil {
		return err
	}
	id := newWorkerID()
	for {
		if err := RemoveDeadWorkers(ctx, c.Ledger); err != nil {
			return err
		}
		if isCancelled, err := c.Ledger.CancelShelved(ctx, batch); err != nil || !isCancelled {
			return err
		}
		// The stream is read first: a job is in the ledger before its message is gone.
		backlog, err := c.Queue.Backlog(ctx)
		if err != nil {
			return err
		}
		summary, err := c.Ledger.Reports.Batch(ctx, c.Address.Task, c.Address.Batch)
		if err != nil {
			return err
		}
		left := max(backlog[c.Address], summary.Open)
		if c.Progress(left); left == 0 {
			return nil
		}
		if err := c.cancelSome(ctx, id, batch); err != nil {
			return err
		}
	}
}

func (c Canceller) prepare(ctx context.Context) error {
	if err := errors.Join(c.Queue.Bind(ctx, c.Ledger.ID()), c.Ledger.SaveVersion(ctx, c.Task.Version), RemoveDeadWorkers(ctx, c.Ledger)); err != nil {
		return err
	}
	if workers, err := c.Ledger.Workers(ctx); err != nil || len(workers) > 0 {
		return err
	}
	return c.Queue.ResetConsumers(ctx) // what a dead worker held need not wait for its ack timer
}

func (c Canceller) cancelSome(ctx context.Context, id store.WorkerID, batch store.BatchID) error {
	consumer, err := c.Queue.Consumer(ctx, c.Address, c.AckWait)
	if errors.Is(err, jobs.ErrConsumerLimit) { // a worker soon closes one of its consumers
		sleep(ctx, pollEvery, nil)
		return nil
	} else if err != nil {
		return err
	}
	defer consumer.Leave()
	var (
		running errgroup.Group
		large   sync.Mutex // one large document at a time
	)
	err = consumer.Pull(cancelWindow, func(d *jobs.Delivery) {
		running.Go(func() error {
			if d.IsLarge() {
				large.Lock()
				defer large.Unlock()
			}
			switch err := c.cancel(ctx, id, batch, d); {
			case err == nil:
			case errors.Is(err, store.ErrBusy), errors.Is(err, store.ErrClaimLost):
				d.Nak(duplicateDelay)
			default:
				d.Nak(0)
				return err
			}
			return nil
		})
	})
	return errors.Join(err, running.Wait())
}

// cancel stores a message's document, so that the batch can be resumed, and ends its job.
func (c Canceller) cancel(ctx context.Context, id store.WorkerID, batch store.BatchID, d *jobs.Delivery) error {
	maxTextBytes := max(c.MaxTextBytes, int(d.StatedSize())) // its run or its workers may have had a higher limit
	job, fault, err := newClaimer(c.Ledger, id, batch, c.Task, maxTextBytes).claim(ctx, ctx, d)
	if err == nil {
		end := &extract.End{Status: extract.Cancelled}
		if fault != nil {
			end = rejectFault(fault)
		}
		err = c.Ledger.ReleaseJob(ctx, job, store.Release{End: end}, nil)
	}
	if err != nil && !errors.Is(err, store.ErrEnded) {
		return err
	}
	return d.Ack(ctx)
}
