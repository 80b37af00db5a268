package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"winnow/internal/config"
	"winnow/internal/cost"
	"winnow/internal/extract"
	"winnow/internal/local"
	"winnow/internal/store"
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

// ReplayPlan is what a replay does with the jobs that it selects.
type ReplayPlan struct {
	// Selected is the sum of the five counts that follow it.
	Selected int64 `json:"selected"`
	// Free get a record from their stored replies.
	Free int64 `json:"free"`
	// ToCheck have one too, which must still pass the checker or a review. They need a model only if it does not.
	ToCheck int64 `json:"to_check"`
	// Paid need a model, for about LikelyCost.
	Paid int64 `json:"paid"`
	// Corrected have a person's record, and NoDocument no readable document. Both are left alone.
	Corrected  int64 `json:"corrected"`
	NoDocument int64 `json:"unaskable"`

	LikelyCost cost.Money `json:"likely_cost_usd"`
	// Changes gives the details for the outcomes of other versions. Those that it leaves are not among the five counts.
	Changes Changes `json:"changes,omitzero"`

	// Version is that of the task which the plan was made under, and Models are those that a replay could name.
	Version string   `json:"-"`
	Models  []string `json:"-"`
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

// PlanReplay says what the replay would do, and changes nothing.
func (r *Run) PlanReplay(ctx context.Context) (ReplayPlan, error) {
	batch, err := r.batchNow(ctx)
	if err != nil {
		return ReplayPlan{}, err
	}
	return r.redoSelected(ctx, batch.ID, nil)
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

// checkReplay says why a replay's calls could not be made, or returns nil.
func (r *Run) checkReplay(ctx context.Context, batch BatchSummary, queued int64) error {
	wouldWaitForOthers := !r.replay.NoWait && queued > 0
	if batch.State == store.Active && !batch.Budget.Valid && !wouldWaitForOthers {
		return nil
	}
	plan, err := r.redoSelected(ctx, batch.ID, nil)
	if err != nil || plan.Paid+plan.ToCheck == 0 {
		return err
	}
	if wouldWaitForOthers {
		return fmt.Errorf("about %d other documents of the batch are queued ahead of this replay, so nothing was changed. "+
			"Finish them with `winnow run` first, or give --no-wait to leave all of it to a worker", queued)
	}
	return r.checkCanRun(ctx, plan.LikelyCost)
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

// redoSelected recovers or reopens the selected jobs, and adds them to a list. With no list, it only makes the plan.
func (r *Run) redoSelected(ctx context.Context, batch store.BatchID, list *manifest) (plan ReplayPlan, err error) {
	redo := r.newRedoPlan()
	defer redo.close()
	redo.dryRun = list == nil
	var taken spool[report.Selected]
	defer taken.close()

	err = r.ledger.Reports.Select(ctx, batch, r.replay.Selection, func(job report.Selected) error {
		switch plan.Selected++; {
		case job.Corrected && !r.replay.Outdated:
			plan.Corrected++
		case !job.HasDocument && (!r.replay.Outdated || job.Status == extract.Rejected):
			plan.NoDocument++
		case list != nil:
			return errors.Join(taken.add(job), list.entries.add(entry{Key: job.Key()}))
		default:
			return taken.add(job)
		}
		return nil
	})
	if err == nil {
		err = taken.eachChunk(func(jobs []report.Selected) error { return redo.classifySelected(ctx, batch, jobs) })
	}
	if err != nil {
		return plan, err
	}
	plan.Free, plan.ToCheck = redo.free+redo.shrunk, int64(redo.toCheck.length+redo.toRecheck.length)
	plan.Paid = int64(redo.toReopen.length - redo.toCheck.length + redo.toResume.length + redo.toGrow.length)
	if r.replay.Outdated { // what it has not counted is pruned or unreadable
		plan.Changes, plan.Corrected = redo.changes, redo.corrected
		plan.NoDocument = plan.Selected - plan.Free - plan.ToCheck - plan.Paid - plan.Corrected - plan.Changes.Left.Total()
	}
	plan.LikelyCost = redo.estimate.total(r.worker.Config.Models)
	plan.Version, plan.Models = r.task.Version.ID, slices.Sorted(maps.Keys(r.worker.Config.Models))
	if list == nil {
		return plan, nil
	}
	if err := redo.scoreRecovered(ctx, list); err != nil {
		return plan, err
	}
	list.complete.Store(true)
	if r.replay.FreeOnly {
		return plan, nil
	}
	return plan, errors.Join(redo.startGrowths(ctx, &redo.toRecheck), redo.reopen(ctx))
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
