package app

import (
	"context"
	"errors"
	"slices"

	"winnow/internal/extract"
	"winnow/internal/store"
	"winnow/internal/task"
)

// rereading reads the stored replies of ended jobs again, under the run's task. A job
// whose replies now give a record gets it for free. The others have to be reopened.
type rereading struct {
	*Run
	// dry stores no record.
	dry bool

	free     int64
	toReopen spool[int64]
	// toCheck holds the records of the jobs to reopen that only need the checker or a review.
	toCheck spool[store.RecoveredRecord]
	// quote is for the jobs to reopen that need a model.
	quote *quote
}

func (r *Run) newRereading() *rereading {
	return &rereading{Run: r, quote: newQuote(r.callingTask())}
}

// callingTask is the run's task, with the replay's model in the place of its own if one is named.
func (r *Run) callingTask() task.Task {
	t := r.task.Task
	if r.replay.Model != "" {
		t.Policy = t.Policy.WithOnlyModel(r.worker.Config.Models[r.replay.Model].Limits)
	}
	return t
}

func (r *rereading) close() {
	r.toReopen.close()
	r.toCheck.close()
}

// reread gives jobs the records that their replies hold, and lists the others to be reopened.
func (r *rereading) reread(ctx context.Context, jobs []int64) error {
	// A few at a time, since each is loaded with its document and its replies.
	for numbers := range slices.Chunk(jobs, 100) {
		stored, err := r.ledger.Jobs(ctx, numbers)
		if err != nil {
			return err
		}
		var (
			recoveries []store.Recovery
			toReopen   []int64
		)
		for _, job := range stored {
			was, err := r.ledger.Version(ctx, job.Version)
			if err != nil {
				return err
			}
			switch end, ok := extract.Revalidate(r.task.Task, job.Document, job.History, was); {
			case !ok:
				toReopen = append(toReopen, job.Number)
			case extract.IsFinal(r.task.Task, job.Document, end, job.History):
				recoveries = append(recoveries, store.Recovery{Job: job, End: end})
			default:
				recovered := store.RecoveredRecord{Job: job.Number, Record: end.Record, Model: end.Model, Fallback: end.Fallback}
				if err := errors.Join(r.toCheck.add(recovered), r.toReopen.add(job.Number)); err != nil {
					return err
				}
			}
		}
		r.free += int64(len(recoveries))
		if !r.dry {
			if err := r.ledger.Recover(ctx, recoveries, r.setup()); err != nil {
				return err
			}
		}
		if err := r.addToReopen(ctx, toReopen); err != nil {
			return err
		}
	}
	return nil
}

func (r *rereading) addToReopen(ctx context.Context, jobs []int64) error {
	for _, job := range jobs {
		if err := r.toReopen.add(job); err != nil {
			return err
		}
	}
	return r.addToQuote(ctx, r.quote, jobs, nil)
}

// addToQuote counts some jobs as done again: with a text of a new size, where one is given.
func (r *rereading) addToQuote(ctx context.Context, q *quote, jobs []int64, newSizes map[int64]int) error {
	if len(jobs) == 0 {
		return nil
	}
	precedents, err := r.ledger.Reports.Precedents(ctx, jobs)
	if err != nil {
		return err
	}
	for _, p := range precedents {
		was, err := r.ledger.Version(ctx, p.Version)
		if err != nil {
			return err
		}
		size, isNew := newSizes[p.Job]
		if isNew {
			p.Source = 0 // other content is no copy of the same record
		} else {
			size = p.TextBytes
		}
		q.add(p, size, promptTokens(task.Task{Version: was, Policy: r.task.Policy}))
	}
	return nil
}

// reopen makes the listed jobs due.
func (r *rereading) reopen(ctx context.Context) error {
	if err := r.toCheck.eachChunk(func(toCheck []store.RecoveredRecord) error { return r.ledger.AddRecoveredRecords(ctx, toCheck) }); err != nil {
		return err
	}
	return r.toReopen.eachChunk(func(jobs []int64) error { return r.ledger.Reopen(ctx, jobs, r.task.Version.ID, r.replay.Model) })
}
