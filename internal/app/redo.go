package app

import (
	"context"
	"errors"
	"slices"
	"time"

	"winnow/internal/extract"
	"winnow/internal/lists"
	"winnow/internal/store"
	"winnow/internal/store/report"
	"winnow/internal/task"
	"winnow/internal/worker"
)

// redoPlan collects the ended jobs that are to be done again under the run's task. A job whose
// stored replies now give a record gets it for free. A record grows if it can (grow.go). The others have to be reopened.
type redoPlan struct {
	*Run
	// dryRun stores no record.
	dryRun bool

	free     int64
	toReopen spool[int64]
	// toResume holds the jobs that go on in their round, for the readings that they lack.
	toResume spool[int64]
	// toCheck holds the records of the jobs to reopen that only need the checker or a review.
	toCheck spool[store.RecoveredRecord]
	// toGrow holds the records that are asked for some fields, and toRecheck those that only need the checker or a review.
	toGrow, toRecheck spool[store.Growth]
	// shrunk counts those that needed neither, and corrected people's records in which no field has changed.
	shrunk, corrected int64
	// estimate is for the jobs that need a model.
	estimate *estimate
	changes  Changes

	grower *task.Grower
	// sameQuestion caches [task.SameQuestion] for each other version: whether its replies can be read under this one.
	sameQuestion map[string]bool
}

func (r *Run) newRedoPlan() *redoPlan {
	return &redoPlan{Run: r, estimate: r.newEstimate(r.effectiveTask()), grower: task.NewGrower(r.task.Version), sameQuestion: map[string]bool{}}
}

// effectiveTask is the run's task, with the replay's model in the place of its own if one is named.
func (r *Run) effectiveTask() task.Task {
	t := r.task.Task
	if r.replay.Model != "" {
		t.Policy = t.Policy.WithOnlyModel(r.worker.Config.Models[r.replay.Model].Limits)
	}
	return t
}

func (p *redoPlan) close() {
	p.toReopen.close()
	p.toResume.close()
	p.toCheck.close()
	p.toGrow.close()
	p.toRecheck.close()
}

// classifySelected reads the replies of rejects again. A job that succeeded was selected because its record is not wanted, so it is asked again.
// Outcomes that were selected for being out of date are treated as a run treats them.
func (p *redoPlan) classifySelected(ctx context.Context, batch store.BatchID, jobs []report.Selected) error {
	if p.replay.Outdated {
		outcomes, err := p.ledger.Reports.OutcomesOfJobs(ctx, batch, lists.Map(jobs, func(job report.Selected) int64 { return job.Job }), time.Now())
		if err != nil {
			return err
		}
		return p.classifyOutcomes(ctx, outcomes)
	}
	var rejects, others []int64
	for _, job := range jobs {
		if job.Status == extract.Rejected && !p.Fresh {
			rejects = append(rejects, job.Job)
		} else {
			others = append(others, job.Job)
		}
	}
	if err := p.reread(ctx, rejects); err != nil {
		return err
	}
	return p.addToReopen(ctx, others)
}

// reread gives jobs the records that their replies hold, and lists the others to grow or to be reopened.
func (p *redoPlan) reread(ctx context.Context, jobs []int64) error {
	for numbers := range slices.Chunk(jobs, jobsAtOnce) {
		stored, err := p.ledger.Jobs(ctx, numbers)
		if err != nil {
			return err
		}
		var (
			recoveries []store.Recovery
			toGrow     []*store.Job
			toReopen   []int64
		)
		for _, job := range stored {
			if job.HasGrown && job.Record != nil {
				toGrow = append(toGrow, job)
				continue
			}
			oldVersion, err := p.ledger.Version(ctx, job.Version)
			if err != nil {
				return err
			}
			if job.HasGrown { // its replies give only some fields
				job.History = extract.History{}
			}
			switch end, ok := extract.Revalidate(p.task.Task, job.Document, job.History, oldVersion); {
			case !ok && job.Record != nil && p.grower.BlamesFields(job.Document, oldVersion, job.Record):
				toGrow = append(toGrow, job)
			case !ok:
				p.changes.Whole.add("no stored reply will do", job.Document.ID)
				toReopen = append(toReopen, job.Number)
			case extract.IsFinal(p.task.Task, job.Document, end, job.History):
				recoveries = append(recoveries, store.Recovery{Job: job, End: end})
			default:
				recovered := store.RecoveredRecord{Job: job.Number, Record: end.Record, Model: end.Model, Fallback: end.Fallback, Voting: end.Voting}
				if err := errors.Join(p.toCheck.add(recovered), p.toReopen.add(job.Number)); err != nil {
					return err
				}
			}
		}
		p.free += int64(len(recoveries))
		if !p.dryRun {
			if err := p.ledger.Recover(ctx, recoveries, p.setup()); err != nil {
				return err
			}
		}
		if err := errors.Join(p.grow(ctx, toGrow), p.addToReopen(ctx, toReopen)); err != nil {
			return err
		}
	}
	return nil
}

func (p *redoPlan) addToReopen(ctx context.Context, jobs []int64) error {
	for _, job := range jobs {
		if err := p.toReopen.add(job); err != nil {
			return err
		}
	}
	return p.addToEstimate(ctx, p.estimate, jobs, nil)
}

// addToEstimate counts some jobs as done again: with a text of a new size, where one is given and known.
func (p *redoPlan) addToEstimate(ctx context.Context, e *estimate, jobs []int64, newSizes map[int64]int) error {
	if len(jobs) == 0 {
		return nil
	}
	precedents, err := p.ledger.Reports.Precedents(ctx, jobs)
	if err != nil {
		return err
	}
	if e.exampleBytes, err = p.exampleBytes(ctx); err != nil {
		return err
	}
	for _, precedent := range precedents {
		oldVersion, err := p.ledger.Version(ctx, precedent.Version)
		if err != nil {
			return err
		}
		size, isNew := newSizes[precedent.Job]
		if isNew {
			precedent.Source = 0 // other content is no copy of the same record
		}
		if !isNew || size < 0 {
			size = precedent.TextBytes
		}
		if worker.ConvertOptions(p.effectiveTask(), 0).Draws() { // what was left out is most likely pictures
			size += precedent.Unread * imageBytes
		}
		e.add(precedent, size, promptTokens(task.Task{Version: oldVersion, Policy: p.task.Policy}))
	}
	return nil
}

// scoreRecovered gives the recovered records their confidence, since no worker has seen them.
func (p *redoPlan) scoreRecovered(ctx context.Context, list *manifest) error {
	if p.free+p.shrunk == 0 || p.dryRun {
		return nil
	}
	return p.ScoreBatch(ctx, list.batch)
}

// reopen makes the listed jobs due.
func (p *redoPlan) reopen(ctx context.Context) error {
	if err := p.toCheck.eachChunk(func(toCheck []store.RecoveredRecord) error { return p.ledger.AddRecoveredRecords(ctx, toCheck) }); err != nil {
		return err
	}
	if err := p.toResume.eachChunk(func(jobs []int64) error { return p.ledger.ResumeRounds(ctx, jobs, p.task.Version.ID) }); err != nil {
		return err
	}
	if err := p.startGrowths(ctx, &p.toGrow); err != nil {
		return err
	}
	return p.toReopen.eachChunk(func(jobs []int64) error { return p.ledger.Reopen(ctx, jobs, p.task.Version.ID, p.replay.Model) })
}
