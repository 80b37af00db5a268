package app

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"winnow/internal/extract"
	"winnow/internal/store"
	"winnow/internal/store/report"
	"winnow/internal/task"
	"winnow/internal/worker"
)

// jobsAtOnce is small, since each job is loaded with its document and its replies.
const jobsAtOnce = 100

// classifyOutcomes leaves up-to-date outcomes alone, and finds the cheapest way to bring each of the others up to date.
func (p *redoPlan) classifyOutcomes(ctx context.Context, outcomes []Outcome) error {
	var readable, corrected, toGrow, toResume, toReopen []int64
	models, version := p.setup().Models, p.task.Version
	for _, o := range outcomes {
		if o.Job == 0 {
			continue
		}
		old, err := p.ledger.Version(ctx, o.Version)
		if err != nil {
			return err
		}
		hasRecord := o.Status == extract.Succeeded
		// A record's error is about a growth that failed, towards a version that has been taken back since.
		isCurrent := old.ID == version.ID && (!hasRecord || o.Error == "")
		if report.ModelsOf(o) == nil { // it is never read whole again
			switch changesFields := !isCurrent && p.grower.ChangesFields(old); {
			case hasRecord && (changesFields || o.Error != "" || !isCurrent && p.grower.ChangesConstraints(old)):
				toGrow = append(toGrow, o.Job)
			case o.Status == extract.Waiting && changesFields:
				p.changes.Left.add(leftWaiting, o.ID)
			case o.CorrectedBy != "" && hasRecord && !isCurrent:
				corrected = append(corrected, o.Job)
			case o.CorrectedBy != "":
				p.corrected++
			}
			continue
		}
		why := p.needsNewReading(o, models)
		switch {
		case why == nil && !hadReaders(o, models) && !p.isSameQuestion(old):
			why = errors.New("the readers changed")
		case why == nil && !hadReaders(o, models):
			toResume = append(toResume, o.Job)
			continue
		case why != nil:
		case isCurrent:
			continue
		case p.Fresh:
			why = errors.New("--fresh was given")
		case hasRecord && p.grower.OnlyReorders(old): // as a growth, it keeps its place in a certificate
		case p.isSameQuestion(old):
			readable = append(readable, o.Job)
			continue
		case !hasRecord:
			why = errors.New("there is no record to keep")
		default:
			why = p.grower.NeedsWhole(old)
		}
		if why == nil {
			toGrow = append(toGrow, o.Job)
		} else {
			toReopen = append(toReopen, o.Job)
			p.changes.Whole.add(why.Error(), o.ID)
		}
	}
	for numbers := range slices.Chunk(toGrow, jobsAtOnce) {
		jobs, err := p.ledger.Jobs(ctx, numbers)
		if err != nil {
			return err
		}
		if err := p.grow(ctx, jobs); err != nil {
			return err
		}
	}
	return cmp.Or(p.recheckCorrected(ctx, corrected), p.reread(ctx, readable), p.addToResume(ctx, toResume), p.addToReopen(ctx, toReopen))
}

// recheckCorrected leaves alone the corrected records that pass the task as it is now.
// The others grow: they are asked for the model's values that fail, or are named if a person's do.
func (p *redoPlan) recheckCorrected(ctx context.Context, numbers []int64) error {
	for some := range slices.Chunk(numbers, jobsAtOnce) {
		jobs, err := p.ledger.Jobs(ctx, some)
		if err != nil {
			return err
		}
		failing := slices.DeleteFunc(jobs, func(job *store.Job) bool {
			_, problems := p.task.Version.CheckCorrection(job.Document, string(job.Record))
			return problems == nil
		})
		p.corrected += int64(len(some) - len(failing))
		if err := p.grow(ctx, failing); err != nil {
			return err
		}
	}
	return nil
}

// needsNewReading says why an outcome is out of date whatever its version is, or returns nil.
func (p *redoPlan) needsNewReading(o Outcome, models []string) error {
	switch {
	case o.OutdatedText && p.RedoOutdatedText, o.LacksImages && worker.ConvertOptions(p.task.Task, 0).Draws():
		return errors.New("the model would now be shown more of the file")
	case !cameFrom(o, p.task.Policy, models):
		return errors.New("the models changed")
	default:
		return nil
	}
}

func (p *redoPlan) isSameQuestion(old *task.Version) bool {
	same, known := p.sameQuestion[old.ID]
	if !known {
		same = task.SameQuestion(old, p.task.Version)
		p.sameQuestion[old.ID] = same
	}
	return same
}
