package app

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"winnow/internal/config"
	"winnow/internal/source"
	"winnow/internal/worker"
)

// chunkSize is how many documents are looked up in the ledger at once.
const chunkSize = 1000

// errReopened explains documents that are left although the run saw them all end.
var errReopened = errors.New("another command has put some of the documents back to work")

// Run works on one batch with a worker of its own: for `winnow run`, for a replay, or after a person's answers.
type Run struct {
	// Reader, if set, is where the input comes from. It is told which objects in a bucket it need not download.
	Reader *source.Reader
	// NoCache asks the models about every document, whatever the caches hold.
	NoCache bool
	// RedoOutdatedText asks again about the files that an earlier release converted differently.
	RedoOutdatedText bool
	// Fresh reads the documents whole where their outcomes are out of date, and keeps no value that a model gave.
	Fresh bool
	// TrialSize, if set, limits [Run.Do] to a random sample of that many documents, which go live.
	TrialSize int
	// FinishWithin, if set, takes the place of the task's finish_within for the batch.
	FinishWithin time.Duration
	// Confirm is asked what to do about outcomes that are out of date. It may be called while work goes on.
	Confirm func(Stale) (redo bool, err error)
	// Progress is called several times a second.
	Progress func(Progress)
	// Print is given each document's outcome once, in input order, as soon as it and those before it are final.
	Print func([]Outcome) error

	*services
	task    config.Task
	address Address
	worker  worker.Options
	replay  Replay
	trial   *trial
	// afterAnswers says that a person waits for the jobs that she has answered, and not for the whole batch.
	afterAnswers bool
}

// NewRun checks the config and the keys for a run on an input. It does not connect yet, so that the input can be checked first.
func (p *Project) NewRun(ctx context.Context, address Address) (*Run, error) {
	r, err := p.newRun(ctx, address)
	if err != nil {
		return nil, err
	}
	return r, requireKeys(r.worker.Config, r.task)
}

func (p *Project) newRun(ctx context.Context, address Address) (*Run, error) {
	cfg, t, err := p.loadTask(address.Task)
	if err != nil {
		return nil, err
	}
	if err := address.Validate(); err != nil {
		return nil, Invalid(err)
	}
	options, err := p.workerOptions(ctx, cfg, t)
	return &Run{
		Progress: func(Progress) {}, Print: func([]Outcome) error { return nil },
		services: p.services, task: t, address: address, worker: options,
	}, err
}

// ConfigFiles lists the files that the config refers to, which are no input.
func (r *Run) ConfigFiles() []string { return r.worker.Config.Files }

// UsesBatches reports whether any model of the run has provider batches.
func (r *Run) UsesBatches() bool { return r.effectiveTask().Policy.UsesBatches() }

// Do works until every document of the input has ended, or until it cannot go on or stop ends.
// In those cases the summary's Unfinished says why. An error means that there is no summary.
func (r *Run) Do(stop, abort context.Context, input Input) (_ RunSummary, err error) {
	if err := r.open(stop, ledgerAndQueue); err != nil {
		return RunSummary{}, err
	}
	if r.TrialSize > 0 {
		if input, err = r.drawTrial(stop, input); err != nil {
			return RunSummary{}, err
		}
	}
	stop, list, release, err := r.begin(stop, "run")
	if err != nil {
		return RunSummary{}, err
	}
	defer release()
	batch := list.batch
	check := r.newInputCheck(list)
	defer check.close()

	if check.leftovers, err = r.findLeftovers(stop, batch); err != nil {
		return RunSummary{}, err
	}
	if check.bought, err = r.countBought(stop, batch); err != nil {
		return RunSummary{}, err
	}
	maxWait, err := r.timeToReadAhead(stop, batch, check.leftovers.count()+check.bought > 0)
	if err != nil {
		return RunSummary{}, err
	}
	objects, err := r.recallObjects(stop, r.Reader, r.address, r.askOwnLedger(stop, batch.ID), r.NoCache)
	if err != nil {
		return RunSummary{}, err
	}
	allowed, releaseInput, err := readAhead(check.filter(stop, objects.remember(inChunks(stop, input))), maxWait)
	if err != nil {
		return RunSummary{}, err
	}
	defer releaseInput()
	if batch, err = r.pinVersion(stop, batch); err != nil {
		return RunSummary{}, err
	}

	summary, err := r.printAndSummarize(stop, abort, list, func(stop context.Context) error {
		return r.work(stop, abort, batch, allowed, list)
	})
	summary.Stale = check.stale
	return summary, err
}

// timeToReadAhead is how long a run reads its input before it starts work, so that it can ask its
// question first. An input that is slower than that does not hold up the documents that are new.
func (r *Run) timeToReadAhead(ctx context.Context, batch BatchSummary, hasLeftovers bool) (time.Duration, error) {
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

// printAndSummarize does some work, prints the outcomes on a list, and adds them up, whatever stopped the work.
func (r *Run) printAndSummarize(stop, abort context.Context, list *manifest, work func(stop context.Context) error) (RunSummary, error) {
	printer := r.newPrinter(list)
	whyStopped, err := printer.during(stop, work)
	if err != nil {
		return RunSummary{}, err
	}
	ctx, cancel := closingContext(abort)
	defer cancel()
	err = printer.printRest(ctx)
	summary := printer.summary
	if err == nil {
		summary.SetAside, err = r.ledger.Reports.SetAside(ctx, list.batch.ID, list.started)
	}
	if err != nil {
		return RunSummary{}, errors.Join(whyStopped, err)
	}
	if work, err := r.ledger.ProviderWork(ctx, scopeOf(r.address)); err == nil {
		summary.Unsettled = r.describeProviderBatches(r.address, openIn(work))
	}
	summary.Took = time.Since(list.started)
	if summary.Left > 0 || !list.complete.Load() {
		summary.Unfinished = cmp.Or(whyStopped, errReopened)
	} else if now, err := r.batchNow(ctx); err == nil {
		summary.OtherCalls = max(0, now.Calls-list.batch.Calls-summary.CallsNow)
	}
	return summary, nil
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

// work submits the input while a worker consumes it, and returns what ended the wait, if not success.
func (r *Run) work(stop, abort context.Context, batch BatchSummary, input chunks, list *manifest) error {
	skip := r.newSkipper(batch)
	return r.newFollower(batch, list.count).whileWorking(stop, abort, r.worker, func(ctx context.Context) (Receipt, error) {
		publisher := submitter{queue: r.queue, address: r.address, pinned: true, noCache: r.NoCache, live: r.TrialSize > 0, maxTextBytes: r.worker.MaxTextBytes}
		receipt, err := publisher.submit(ctx, abort, skip.filter(ctx, input))
		receipt.LastSequence = max(receipt.LastSequence, skip.lastSequence)
		list.revises.Store(skip.revises)
		list.complete.Store(err == nil)
		return receipt, err
	})
}

func (r *Run) newFollower(before BatchSummary, count func() Count) *follower {
	return &follower{
		queue: r.queue, ledger: r.ledger, address: r.address, before: before, flags: r.Flags(), count: count, report: r.Progress,
		firstModels: r.effectiveTask().Policy.FirstChoices(), readers: r.task.Policy.Readers, leavesBatched: r.afterAnswers,
	}
}
