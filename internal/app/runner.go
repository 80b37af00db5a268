// Package app takes an input from its files to its outcomes: it submits the
// documents, works on them, follows their progress and accounts for them.
package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"winnow/internal/config"
	"winnow/internal/jobs"
	"winnow/internal/store"
	"winnow/internal/store/report"
	"winnow/internal/worker"
)

// chunkSize is how many documents are looked up in the ledger at once.
const chunkSize = 1000

// errReopened explains documents that are left although the run saw them all end.
var errReopened = errors.New("another command has put some of the documents back to work")

// Run is one `winnow run` or `winnow replay`.
type Run struct {
	Queue   *jobs.Queue
	Ledger  *store.Store
	Task    config.Task
	Address jobs.Address
	// Worker holds the settings of the run's own worker.
	Worker worker.Options
	// NoCache asks the models about every document, whatever the caches hold.
	NoCache bool

	// Confirm is asked what to do about outcomes that are out of date. It may be called while work goes on.
	Confirm func(Stale) (redo bool, err error)
	// Progress is called several times a second.
	Progress func(Progress)
	// Print is given each document's outcome at the end, in input order.
	Print func(report.Outcome) error
}

// Do works until every document of the input has ended, or until it cannot go on
// or stop ends; then the statement's Unfinished says why. abort abandons the
// calls in flight. An error means that there is no statement.
func (r Run) Do(stop, abort context.Context, input Input) (Statement, error) {
	started := time.Now()
	stop, batch, release, err := r.prepare(stop, "run")
	if err != nil {
		return Statement{}, err
	}
	defer release()
	list, err := newManifest(r.Ledger, batch, started)
	if err != nil {
		return Statement{}, err
	}
	defer list.close()
	survey, err := r.newSurvey(list)
	if err != nil {
		return Statement{}, err
	}
	defer survey.close()

	if survey.leftovers, err = r.findLeftovers(stop, batch); err != nil {
		return Statement{}, err
	}
	patience, err := r.timeToReadAhead(stop, batch, survey.leftovers != nil)
	if err != nil {
		return Statement{}, err
	}
	screened, releaseInput, err := readAhead(survey.screen(stop, input), patience)
	if err != nil {
		return Statement{}, err
	}
	defer releaseInput()
	if batch, err = r.pinVersion(stop, batch); err != nil {
		return Statement{}, err
	}

	statement, err := r.account(abort, list, r.work(stop, abort, batch, screened, list))
	statement.Stale = survey.stale
	return statement, err
}

// timeToReadAhead is how long a run reads its input before it starts work, so that it can ask its
// question first. An input that is slower than that does not hold up the documents that are new.
func (r Run) timeToReadAhead(ctx context.Context, batch report.BatchSummary, hasLeftovers bool) (time.Duration, error) {
	if hasLeftovers {
		return math.MaxInt64, nil
	}
	if batch.Ended+batch.Open == 0 {
		return 0, nil
	}
	if changed, err := r.hasOtherSetups(ctx, batch.ID); changed || err != nil {
		return math.MaxInt64, err // unfinished work would move to the new version
	}
	return 5 * time.Second, nil
}

// account prints and adds up what was done, whatever stopped the work.
func (r Run) account(abort context.Context, list *manifest, whyStopped error) (Statement, error) {
	ctx, cancel := closingContext(abort)
	defer cancel()
	statement, err := list.account(ctx, r.Print)
	if err == nil {
		statement.SetAside, err = r.Ledger.Reports.SetAside(ctx, list.batch.ID, list.started)
	}
	if err != nil {
		return Statement{}, errors.Join(whyStopped, err)
	}
	statement.Took = time.Since(list.started)
	if statement.Left > 0 || !list.complete.Load() {
		statement.Unfinished = cmp.Or(whyStopped, errReopened)
	}
	return statement, nil
}

// closingContext outlives abort by long enough to print a small batch.
func closingContext(abort context.Context) (context.Context, context.CancelFunc) {
	const grace = 10 * time.Second
	ctx, cancel := context.WithCancel(context.WithoutCancel(abort))
	unhook := context.AfterFunc(abort, func() { time.AfterFunc(grace, cancel) })
	return ctx, func() {
		unhook()
		cancel()
	}
}

// prepare readies the batch for a command. It takes a lease, so that no command with another
// task version or other models works on the batch until release is called, and none prunes it.
func (r Run) prepare(ctx context.Context, command string) (held context.Context, batch report.BatchSummary, release func(), err error) {
	if err := r.Queue.Bind(ctx, r.Ledger.ID()); err != nil {
		return nil, batch, nil, err
	}
	id, err := r.Ledger.EnsureBatch(ctx, r.Address.Task, r.Address.Batch)
	if err != nil {
		return nil, batch, nil, err
	}
	lease := store.Lease{Batch: id, Length: r.Worker.AckWait, Command: command, Setup: fmt.Sprint(r.setup())}
	if held, release, err = worker.HoldLease(ctx, r.Ledger, lease); errors.As(err, new(worker.BusyError)) {
		return nil, batch, nil, fmt.Errorf("%w, and not with this version of the task and these models. Let it end or stop it, or give another --batch", err)
	} else if err != nil {
		return nil, batch, nil, err
	}
	if batch, err = r.applyTask(held, id); err != nil {
		release()
	}
	return held, batch, release, err
}

// applyTask stores what the ledger needs to know of the task, and returns the batch as it then stands.
func (r Run) applyTask(ctx context.Context, id store.BatchID) (report.BatchSummary, error) {
	if err := errors.Join(worker.RemoveDeadWorkers(ctx, r.Ledger), r.Ledger.SaveVersion(ctx, r.Task.Version)); err != nil {
		return report.BatchSummary{}, err
	}
	if cache := r.Task.Policy.Cache; cache != nil && cache.Semantic != nil {
		if err := r.Ledger.PrepareSemanticCache(ctx); err != nil { // before anything is queued
			return report.BatchSummary{}, err
		}
	}
	if err := r.Ledger.SetLimits(ctx, worker.BatchLimitsOf(r.Task), id); err != nil {
		return report.BatchSummary{}, err
	}
	batch, err := r.Ledger.Reports.Batch(ctx, r.Address.Task, r.Address.Batch)
	if err == nil && batch.State == store.Cancelled {
		err = fmt.Errorf("%w; use another --batch, or reopen this one with `%s`", errCancelled, Command("resume", r.Address)+r.Worker.Flags)
	}
	return batch, err
}

// work submits the input while a worker consumes it, and returns what ended the wait, if not success.
func (r Run) work(stop, abort context.Context, batch report.BatchSummary, input chunks, list *manifest) error {
	follower := Follower{Queue: r.Queue, Ledger: r.Ledger, Address: r.Address, Before: batch, Count: list.count, Progress: r.Progress}
	earlier := r.newResumption(batch)
	return follower.whileWorking(stop, abort, r.Worker, func(ctx context.Context) (Receipt, error) {
		submitter := Submitter{Queue: r.Queue, Address: r.Address, Pinned: true, NoCache: r.NoCache, MaxTextBytes: r.Worker.MaxTextBytes}
		receipt, err := submitter.submit(ctx, abort, earlier.filter(ctx, input))
		receipt.LastSequence = max(receipt.LastSequence, earlier.lastSequence)
		list.complete.Store(err == nil)
		return receipt, err
	})
}
