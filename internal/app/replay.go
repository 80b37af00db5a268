package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"winnow/internal/config"
	"winnow/internal/extract"
	"winnow/internal/local"
	"winnow/internal/store/report"
)

// Replay says which ended jobs of a batch to do again, and how.
type Replay struct {
	report.Selection
	// Outdated takes the outcomes of other versions of the task, and brings them up to date as a run would.
	Outdated bool
	// Model, if set, takes the place of the task's models.
	Model string
	// Fresh leaves the stored replies unread. FreeOnly reads them, and calls no model.
	Fresh, FreeOnly bool
	// DryRun allows only [Run.PlanReplay]. NoWait leaves the calls to the workers that are running.
	DryRun, NoWait bool
}

// Validate checks what can be checked without the config.
func (r Replay) Validate() error {
	for _, reason := range r.Reasons {
		if !slices.Contains(extract.Reasons, extract.Reason(reason)) {
			return Invalidf("--reason %q is none of %v", reason, extract.Reasons)
		}
	}
	switch {
	case r.Fresh && r.FreeOnly:
		return Invalidf("give --fresh or --free-only, not both")
	case r.Fallbacks && (r.Reasons != nil || r.Field != "" || r.Kind != "" || r.Search != ""):
		return Invalidf("--fallbacks takes records, while --reason, --field, --kind and --search take rejects")
	default:
		return Invalid(ListFilter{Search: r.Search}.Validate())
	}
}

// OpenRun connects for work on documents that the ledger has already: a replay or, with a zero one, [Run.Continue].
func (p *Project) OpenRun(ctx context.Context, address Address, replay Replay) (*Run, error) {
	r, err := p.newRun(ctx, address)
	if err != nil {
		return nil, err
	}
	if r.replay, r.Fresh = replay, replay.Fresh; replay.Outdated {
		r.replay.NotOfVersion = r.task.Version.ID
	}
	if err := cmp.Or(replay.Validate(), r.checkModels()); err != nil {
		return nil, err
	}
	if err := p.openExisting(ctx, local.Need{Postgres: true, NATS: !replay.DryRun}); err != nil {
		return nil, err
	}
	batch, err := r.batchNow(ctx)
	if err != nil || len(replay.IDs) == 0 {
		return r, err
	}
	unknown, err := r.ledger.Reports.UnknownIDs(ctx, batch.ID, replay.IDs)
	if len(unknown) > 1 {
		err = Invalidf("%s has no document for %d of the ids, such as %q and %q, so nothing was changed", address, len(unknown), unknown[0], unknown[1])
	} else if len(unknown) == 1 {
		err = Invalidf("%s has no document %q, so nothing was changed", address, unknown[0])
	}
	return r, err
}

// checkModels says why the replay's models could not be called from here, or returns nil.
func (r *Run) checkModels() (err error) {
	var model config.Model
	if r.replay.Model != "" {
		model, err = r.worker.Config.Model(r.replay.Model)
	}
	switch {
	case err != nil:
		return Invalid(err)
	case r.replay.Model != "" && r.task.Budget.Valid && model.Price == nil:
		return Invalidf("the task has a budget, so models.%s needs a price, which may be 0", r.replay.Model)
	case r.replay.DryRun, r.replay.FreeOnly, r.replay.NoWait:
		return nil
	default:
		return errors.Join(Invalid(model.MissingKey), requireKeys(r.worker.Config, r.task))
	}
}

// Replay recovers what it can for free, makes the other jobs due, and tells announce of that plan.
// It then works on them as [Run.Do] does, or with NoWait returns an empty summary.
// If the batch would not let the calls be made, it returns an error and changes no job.
func (r *Run) Replay(stop, abort context.Context, announce func(ReplayPlan)) (RunSummary, error) {
	stop, list, release, err := r.beginReplay(stop)
	if err != nil {
		return RunSummary{}, err
	}
	defer release()
	queued, err := r.queued(stop, list.batch)
	if err != nil {
		return RunSummary{}, err
	}
	if !r.replay.FreeOnly {
		if err := r.checkReplay(stop, list.batch, queued); err != nil {
			return RunSummary{}, err
		}
		if _, err := r.pinVersion(stop, list.batch); err != nil {
			return RunSummary{}, err
		}
	}
	plan, err := r.redoSelected(stop, list.batch.ID, list)
	if err != nil {
		return RunSummary{}, err
	}
	if announce(plan); r.replay.NoWait {
		return RunSummary{}, nil
	}
	return r.finishDue(stop, abort, list, queued)
}

// beginReplay is [Run.begin], except that a replay which calls no model needs no lease, and works in a batch of any state.
func (r *Run) beginReplay(ctx context.Context) (held context.Context, list *manifest, release func(), err error) {
	if !r.replay.FreeOnly {
		return r.begin(ctx, "replay")
	}
	batch, err := r.batchNow(ctx)
	if err == nil {
		err = r.ledger.SaveVersion(ctx, r.task.Version)
	}
	list = &manifest{ledger: r.ledger, batch: batch, started: time.Now()}
	return ctx, list, func() {
		list.entries.close()
		r.ledger.UpdateRecordViews(ctx, r.address.Task)
	}, err
}

// finishDue works on the jobs that are due, and sums up those on a list.
func (r *Run) finishDue(stop, abort context.Context, list *manifest, queued int64) (RunSummary, error) {
	var whyStopped error
	summary, err := r.printAndSummarize(stop, abort, list, func(stop context.Context) error {
		whyStopped = r.workOnDue(stop, abort, queued)
		return whyStopped
	})
	summary.EndedBefore = 0                                     // all of them had ended, so it is not worth saying
	summary.Unfinished = cmp.Or(summary.Unfinished, whyStopped) // it may be about jobs that are not on the list
	return summary, err
}

// queued is how many of a batch's messages, at the least, belong to no job that has begun.
func (r *Run) queued(ctx context.Context, batch BatchSummary) (int64, error) {
	backlog, err := r.queue.Backlog(ctx)
	return backlog[r.address] - batch.Open, err
}

// workOnDue also finishes what an earlier replay left, so an interrupted replay can be run again.
// A worker takes a batch's messages in order. If other documents are queued first, no
// worker is started, because it would pay for documents that the user has not asked for.
func (r *Run) workOnDue(stop, abort context.Context, queued int64) error {
	batch, err := r.batchNow(stop)
	if err != nil || batch.Open == 0 || r.replay.FreeOnly {
		return err
	}
	if queued > 0 {
		return fmt.Errorf("this work is left to `winnow run` or a worker, since about %d other documents of the batch are queued ahead of it", queued)
	}
	follower := r.newFollower(batch, func() Count { return Count{Total: batch.Open, Complete: true} })
	return follower.whileWorking(stop, abort, r.worker, func(context.Context) (Receipt, error) { return Receipt{}, nil })
}
