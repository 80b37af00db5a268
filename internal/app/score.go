package app

import (
	"context"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"winnow/internal/accuracy/confidence"
	"winnow/internal/display"
	"winnow/internal/store/report"
	"winnow/internal/wait"
	"winnow/internal/worker"
)

const scoringProgressEvery = 10 * time.Second

// ScoreBatch scores each record of a batch that lacks a score from the latest calibration that holds for it.
// It does nothing for a task that has none.
func (s *services) ScoreBatch(ctx context.Context, batch BatchSummary) error {
	calibrations, err := s.ledger.Reports.Calibrations(ctx, batch.Task)
	if err != nil || len(calibrations) == 0 {
		return err
	}
	groups, err := s.ledger.Reports.RecordGroups(ctx, batch.Task)
	if err != nil {
		return err
	}
	for _, g := range groups {
		i := slices.IndexFunc(calibrations, func(c report.Calibration) bool { return c.Scope == g.Scope })
		if i < 0 || g.Batch != batch.ID || g.Pruned {
			continue
		}
		model, err := s.ledger.Reports.ConfidenceModel(ctx, calibrations[i].ID)
		if err != nil {
			return err
		}
		if err := s.score(ctx, g, calibrations[i].ID, model); err != nil {
			return err
		}
	}
	return nil
}

// scoreTask scores the records that a new calibration holds for, and counts all the task's records in result.
func (s *services) scoreTask(ctx context.Context, c report.Calibration, model *confidence.Model, result *Calibration) error {
	if err := s.awaitWorkers(ctx); err != nil {
		return err
	}
	groups, err := s.ledger.Reports.RecordGroups(ctx, c.Task)
	if err != nil {
		return err
	}
	for _, g := range groups {
		switch {
		case g.Version != c.Version:
			result.OtherVersions += g.Records
		case g.Pruned:
			result.Pruned += g.Records
		case g.Lineup != c.Lineup:
			result.OtherModels += g.Records
		default:
			if err := s.score(ctx, g, c.ID, model); err != nil {
				return err
			}
			withdrawn, err := s.ledger.WithdrawReviews(ctx, g)
			if err != nil {
				return err
			}
			result.Scored, result.Withdrawn = result.Scored+g.Records, result.Withdrawn+withdrawn
		}
	}
	return nil
}

// awaitWorkers lets any running workers find a new calibration, so that no record falls between their scoring and ours.
func (s *services) awaitWorkers(ctx context.Context) error {
	workers, err := s.ledger.Workers(ctx)
	if len(workers) == 0 {
		return err
	}
	return wait.For(ctx, worker.CalibrationDelay)
}

func (s *services) score(ctx context.Context, g report.RecordGroup, calibration int32, model *confidence.Model) error {
	progress := rate.Sometimes{Interval: scoringProgressEvery}
	progress.Do(func() {}) // a short wait needs no word
	for from := g.FirstJob; from <= g.LastJob; from += report.JobsAtOnce {
		progress.Do(func() {
			s.settings.Log.Info("scoring records", "done", display.Percent(float64(from-g.FirstJob)/float64(g.LastJob-g.FirstJob+1)))
		})
		scored, err := s.ledger.Reports.Score(ctx, g, from, calibration, model)
		if err == nil && len(scored) > 0 {
			err = s.ledger.SaveScores(ctx, calibration, scored)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
