package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"winnow/internal/cost"
	"winnow/internal/extract"
	"winnow/internal/store"
	"winnow/internal/store/report"
)

// Replay says which ended jobs of a batch to do again, and how.
type Replay struct {
	report.Selection
	// Model, if set, takes the place of the task's models.
	Model string
	// Fresh leaves the stored replies unread. FreeOnly leaves it at reading them.
	Fresh, FreeOnly bool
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
	// Corrected have a person's record, and Unaskable no readable document. Both are left alone.
	Corrected int64 `json:"corrected"`
	Unaskable int64 `json:"unaskable"`

	LikelyCost cost.Money `json:"likely_cost_usd"`
}

// PlanReplay says what a replay would do, and changes nothing. It needs no queue.
func (r Run) PlanReplay(ctx context.Context, replay Replay) (ReplayPlan, error) {
	batch, err := r.Ledger.Reports.Batch(ctx, r.Address.Task, r.Address.Batch)
	if err != nil {
		return ReplayPlan{}, err
	}
	return r.beginReplay(ctx, batch.ID, replay, nil)
}

// Replay recovers what it can for free, tells announce of its plan, and makes the
// other jobs due. With wait, it then works on them as [Run.Do] does; without, they
// are left to workers, and the statement is empty. If the batch would not let
// those calls be made, it returns an error and changes no job.
func (r Run) Replay(stop, abort context.Context, replay Replay, wait bool, announce func(ReplayPlan)) (Statement, error) {
	started := time.Now()
	batch, err := r.Ledger.Reports.Batch(stop, r.Address.Task, r.Address.Batch)
	if err != nil {
		return Statement{}, err
	}
	if replay.FreeOnly {
		err = r.Ledger.SaveVersion(stop, r.Task.Version)
	} else {
		var release func()
		if stop, batch, release, err = r.prepare(stop, "replay"); err != nil {
			return Statement{}, err
		}
		defer release()
		if err = r.checkReplay(stop, batch, replay, wait); err == nil {
			batch, err = r.pinVersion(stop, batch)
		}
	}
	if err != nil {
		return Statement{}, err
	}
	list, err := newManifest(r.Ledger, batch, started)
	if err != nil {
		return Statement{}, err
	}
	defer list.close()

	queued, err := r.queued(stop, batch)
	if err != nil {
		return Statement{}, err
	}
	plan, err := r.beginReplay(stop, batch.ID, replay, list)
	if err != nil {
		return Statement{}, err
	}
	if announce(plan); !wait {
		return Statement{}, nil
	}

	return r.finishDue(stop, abort, list, replay, queued)
}

// checkReplay says why a replay's calls could not be made, or returns nil.
func (r Run) checkReplay(ctx context.Context, batch report.BatchSummary, replay Replay, wait bool) error {
	queued, err := r.queued(ctx, batch)
	behindOthers := wait && queued > 0
	if err != nil || batch.State == store.Active && !batch.Budget.Valid && !behindOthers {
		return err
	}
	plan, err := r.beginReplay(ctx, batch.ID, replay, nil)
	if err != nil || plan.Paid+plan.ToCheck == 0 {
		return err
	}
	if behindOthers {
		return fmt.Errorf("about %d other documents of the batch are queued ahead of this replay, so nothing was changed. "+
			"Finish them with `winnow run` first, or give --no-wait to leave all of it to a worker", queued)
	}
	return r.checkCanRun(ctx, r.taskWith(replay.Model), plan.LikelyCost)
}

// finishDue works on the jobs that are due, and accounts for those on a list.
func (r Run) finishDue(stop, abort context.Context, list *manifest, replay Replay, queued int64) (Statement, error) {
	whyStopped := r.workOnDue(stop, abort, replay, queued)
	statement, err := r.account(abort, list, whyStopped)
	statement.EndedBefore = 0                                       // they all had, which is no news
	statement.Unfinished = cmp.Or(statement.Unfinished, whyStopped) // it may be about jobs that are not on the list
	return statement, err
}

// Continue works on the jobs that are due, as after a person's answer, and accounts for some documents.
func (r Run) Continue(stop, abort context.Context, keys []store.Key) (Statement, error) {
	started := time.Now()
	stop, batch, release, err := r.prepare(stop, "answer")
	if err != nil {
		return Statement{}, err
	}
	defer release()
	list, err := newManifest(r.Ledger, batch, started)
	if err != nil {
		return Statement{}, err
	}
	defer list.close()
	for _, key := range keys {
		if err := list.entries.add(entry{Key: key}); err != nil {
			return Statement{}, err
		}
	}
	list.complete.Store(true)
	queued, err := r.queued(stop, batch)
	if err != nil {
		return Statement{}, err
	}
	return r.finishDue(stop, abort, list, Replay{}, queued)
}

// queued is how many of a batch's messages, at the least, belong to no job that has begun.
func (r Run) queued(ctx context.Context, batch report.BatchSummary) (int64, error) {
	backlog, err := r.Queue.Backlog(ctx)
	return backlog[r.Address] - batch.Open, err
}

// beginReplay lists the jobs that it takes. With no list, it changes nothing.
func (r Run) beginReplay(ctx context.Context, batch store.BatchID, replay Replay, list *manifest) (plan ReplayPlan, err error) {
	sorted, err := r.newRereading(replay.Model)
	if err != nil {
		return plan, err
	}
	defer sorted.close()
	sorted.dry = list == nil
	taken, err := newSpool[report.Selected]()
	if err != nil {
		return plan, err
	}
	defer taken.close()

	err = r.Ledger.Reports.Select(ctx, batch, replay.Selection, func(job report.Selected) error {
		switch plan.Selected++; {
		case job.Corrected:
			plan.Corrected++
		case !job.Askable:
			plan.Unaskable++
		case list != nil:
			return errors.Join(taken.add(job), list.entries.add(entry{Key: job.Key()}))
		default:
			return taken.add(job)
		}
		return nil
	})
	if err == nil {
		err = taken.eachChunk(func(jobs []report.Selected) error { return sorted.sortSelected(ctx, jobs, replay.Fresh) })
	}
	if err != nil {
		return plan, err
	}
	plan.Free, plan.ToCheck, plan.Paid = sorted.free, int64(sorted.seeds.length), int64(sorted.rest.length-sorted.seeds.length)
	plan.LikelyCost = sorted.quote.total(r.Worker.Config.Models)
	if list == nil {
		return plan, nil
	}
	list.complete.Store(true)
	if replay.FreeOnly {
		return plan, nil
	}
	return plan, sorted.reopenRest(ctx)
}

// sortSelected reads no success again: it was selected because its reply would not do.
func (r *rereading) sortSelected(ctx context.Context, jobs []report.Selected, fresh bool) error {
	var rejects, others []int64
	for _, job := range jobs {
		if job.Status == extract.Rejected && !fresh {
			rejects = append(rejects, job.Job)
		} else {
			others = append(others, job.Job)
		}
	}
	if err := r.reread(ctx, rejects); err != nil {
		return err
	}
	return r.addToRest(ctx, others)
}

// workOnDue also finishes what an earlier replay left, so that one can be run again.
// A worker takes a batch's messages in order, so it starts none where that would
// first buy documents that nobody has asked it for.
func (r Run) workOnDue(stop, abort context.Context, replay Replay, queued int64) error {
	batch, err := r.Ledger.Reports.Batch(stop, r.Address.Task, r.Address.Batch)
	if err != nil || batch.Open == 0 || replay.FreeOnly {
		return err
	}
	if queued > 0 {
		return fmt.Errorf("this work is left to `winnow run` or a worker, since about %d other documents of the batch are queued ahead of it", queued)
	}
	follower := Follower{
		Queue: r.Queue, Ledger: r.Ledger, Address: r.Address, Before: batch, Progress: r.Progress,
		Count: func() Count { return Count{Total: batch.Open, Complete: true} },
	}
	if replay.Model != "" {
		follower.firstChoices = []string{replay.Model}
	}
	return follower.whileWorking(stop, abort, r.Worker, func(context.Context) (Receipt, error) { return Receipt{}, nil })
}
