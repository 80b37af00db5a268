package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"winnow/internal/cost"
	"winnow/internal/jobs"
	"winnow/internal/store"
	"winnow/internal/store/report"
	"winnow/internal/worker"
)

// A short run should not wait on its follower, nor a long one be slowed by it.
const (
	firstLook   = 10 * time.Millisecond
	slowestLook = 250 * time.Millisecond
	lookTimeout = 5 * time.Second
)

var errCancelled = errors.New("the batch is cancelled")

// Count is how many documents are being followed.
type Count struct {
	Total int64
	// EndedBefore is how many of them needed no work.
	EndedBefore int64
	// Complete is false while the input is still being read.
	Complete bool
}

// Progress is how far some documents have come. It is read off their batch's
// totals, so other work on that batch blurs it; a Statement is exact.
type Progress struct {
	Count
	// Done includes EndedBefore, and Rejected and Spent do not.
	Done, Rejected int64
	Spent          cost.Money
	// Parked says why nothing is moving, or is empty.
	Parked string
}

// Follower waits for submitted documents to end.
type Follower struct {
	Queue   *jobs.Queue
	Address jobs.Address
	// Ledger may be nil. A document then counts as done when it leaves the stream.
	Ledger *store.Store
	// Before is the batch as it was before the documents were submitted.
	Before report.BatchSummary

	// Flags keep a command that is suggested to the same ledger.
	Flags string

	Count    func() Count
	Progress func(Progress)

	// own is set when the follower has a worker of its own, whose models may need a person.
	own          *worker.Worker
	firstChoices []string

	receipt *Receipt
	// lastJob is set once every message has been taken, and bounds the jobs to wait for.
	lastJob *int64
}

// Follow returns nil when the documents on the receipt have all ended. An outage
// is waited out; what needs a person's act is an error.
func (f *Follower) Follow(ctx context.Context, receipt Receipt) error {
	f.receipt = &receipt
	return f.follow(ctx, nil)
}

func (f *Follower) follow(ctx context.Context, submitted <-chan Receipt) error {
	for pause := firstLook; ; pause = min(pause*5/4, slowestLook) {
		select {
		case receipt := <-submitted:
			f.receipt, pause = &receipt, firstLook
		case <-time.After(pause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if done, err := f.look(ctx); done || err != nil {
			return err
		}
	}
}

func (f *Follower) look(ctx context.Context) (done bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	if f.Ledger == nil {
		return f.lookAtStream(ctx), nil
	}

	// The stream is read first: a job is in the ledger before its message is gone.
	taken := f.allTaken(ctx)
	batch, err := f.Ledger.Reports.Batch(ctx, f.Address.Task, f.Address.Batch)
	if err != nil {
		if !errors.Is(ctx.Err(), context.Canceled) {
			f.Progress(Progress{Count: f.Count(), Parked: "the database is not answering"})
		}
		return false, nil // an outage is waited out
	}
	f.Progress(f.progress(batch, taken))

	awaited := []string{""}
	if taken && batch.Open == 0 {
		return !f.hasWakesLeft(ctx, batch), nil
	} else if taken {
		if models, err := f.Ledger.Reports.Awaited(ctx, batch.ID, *f.lastJob); err == nil {
			awaited = models
		}
	}
	if len(awaited) == 0 {
		return true, nil
	}
	return false, f.obstacle(batch, awaited)
}

// hasWakesLeft reports whether the follower's worker has messages to drop: a job
// that was due may have been finished through its document's message.
func (f *Follower) hasWakesLeft(ctx context.Context, batch report.BatchSummary) bool {
	if f.own == nil || batch.State != store.Active {
		return false
	}
	passed, err := f.Queue.AckedUpTo(ctx, f.Address, math.MaxUint64)
	return err == nil && !passed
}

func (f *Follower) allTaken(ctx context.Context) bool {
	if f.lastJob == nil && f.passed(ctx) {
		if last, err := f.Ledger.Reports.LastJob(ctx); err == nil {
			f.lastJob = &last
		}
	}
	return f.lastJob != nil
}

func (f *Follower) passed(ctx context.Context) bool {
	if f.receipt == nil {
		return false
	}
	passed, _ := f.Queue.AckedUpTo(ctx, f.Address, f.receipt.LastSequence)
	return passed
}

func (f *Follower) lookAtStream(ctx context.Context) (done bool) {
	done = f.passed(ctx)
	if survey, err := f.Queue.SurveyOf(ctx, f.Address); err == nil {
		batch := report.BatchSummary{Task: f.Address.Task, Batch: f.Address.Batch, State: store.Active, Queued: survey.Backlog[f.Address]}
		count := f.Count()
		f.Progress(Progress{Count: count, Done: max(0, count.Total-batch.Queued), Parked: f.explain(batch)})
	}
	return done
}

func (f *Follower) progress(batch report.BatchSummary, taken bool) Progress {
	p := Since(f.Before, batch)
	p.Count = f.Count()
	p.Done = min(p.Total, p.EndedBefore+p.Done)
	if !taken {
		batch.Queued = max(1, batch.Queued) // the ledger learns of messages only from a worker
	}
	if batch.Queued+batch.Open > 0 && (batch.State != store.Cancelled || f.own == nil) {
		p.Parked = f.explain(batch)
	}
	p.Parked = cmp.Or(p.Parked, f.Ledger.Trouble())
	return p
}

// explain says why the batch is not moving, or is empty.
func (f *Follower) explain(batch report.BatchSummary) string {
	c := Circumstances{Flags: f.Flags}
	switch {
	case f.own != nil: // the ledger's reason may be an earlier worker's
		batch.Stalled = cmp.Or(f.own.Obstacle().Reason, f.own.Stall(f.firstChoices).Reason, f.own.Outage(f.Address.Task))
	case !f.Queue.IsConnected():
		batch.Stalled = "NATS is not connected"
	default:
		c.Unserved = !f.Queue.HasWorker(f.Address)
	}
	return Explain(batch, c).Note()
}

// Since is what has happened in a batch between two summaries.
func Since(before, now report.BatchSummary) Progress {
	p := Progress{Done: max(0, now.Ended-before.Ended), Rejected: max(0, now.Rejected-before.Rejected)}
	if now.Unpriced == before.Unpriced {
		p.Spent = cost.Dollars(now.Priced.Sub(before.Priced))
	}
	return p
}

// obstacle says what a person must do before the work can go on, or returns nil.
// A pause by hand is none: whoever paused the batch can resume it.
func (f *Follower) obstacle(batch report.BatchSummary, awaited []string) error {
	switch {
	case (batch.State == store.OutOfBudget || batch.State == store.TooManyRejects) && f.receipt != nil:
		return Halted(batch, f.Flags)
	case f.own == nil || batch.State != store.Active:
		return nil
	}
	if stall := f.own.Obstacle(); stall.Stuck {
		return errors.New(stall.Reason)
	}
	if stall := f.own.Stall(f.firstChoices); stall.Stuck {
		return fmt.Errorf("no model can be used. %s", stall.Reason)
	}
	if stall := f.own.Stall(awaited); stall.Stuck {
		return fmt.Errorf("the remaining documents need a fallback model that cannot be used. %s", stall.Reason)
	}
	return nil
}

// whileWorking follows what submit publishes, while a worker of its own consumes it.
func (f *Follower) whileWorking(stop, abort context.Context, options worker.Options, submit func(context.Context) (Receipt, error)) error {
	working, halt := context.WithCancelCause(stop)
	defer halt(nil)

	options.Only = &f.Address
	f.own, f.Flags = worker.New(f.Queue, f.Ledger, options), options.Flags
	if f.firstChoices == nil {
		f.firstChoices = options.Config.Tasks[f.Address.Task].Policy.FirstChoices()
	}

	var running sync.WaitGroup
	running.Go(func() {
		if err := f.own.Run(working, abort); err != nil {
			halt(err)
		}
	})
	submitted := make(chan Receipt, 1)
	running.Go(func() {
		if receipt, err := submit(working); err != nil {
			halt(err)
		} else {
			submitted <- receipt
		}
	})

	err := f.follow(working, submitted)
	halt(err)
	running.Wait()
	return err
}
