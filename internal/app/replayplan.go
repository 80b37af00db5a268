package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"winnow/internal/cost"
	"winnow/internal/extract"
	"winnow/internal/store"
	"winnow/internal/store/report"
)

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

// PlanReplay says what the replay would do, and changes nothing.
func (r *Run) PlanReplay(ctx context.Context) (ReplayPlan, error) {
	batch, err := r.batchNow(ctx)
	if err != nil {
		return ReplayPlan{}, err
	}
	return r.redoSelected(ctx, batch.ID, nil)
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
