package app

import (
	"context"
	"slices"
	"time"

	"winnow/internal/accuracy/confidence"
	"winnow/internal/store"
	"winnow/internal/store/report"
	"winnow/internal/worker"
)

// ScoreBatch scores each record of a batch that lacks a score from the latest calibration that holds for it.
// It does nothing for a task that has none.
func (p *Project) ScoreBatch(ctx context.Context, batch BatchSummary) error {
	calibrations, err := p.ledger.Reports.Calibrations(ctx, batch.Task)
	if err != nil || len(calibrations) == 0 {
		return err
	}
	groups, err := p.ledger.Reports.RecordGroups(ctx, batch.Task)
	if err != nil {
		return err
	}
	for _, c := range calibrations {
		if !slices.ContainsFunc(groups, func(g report.RecordGroup) bool { return g.Batch == batch.ID && g.Scope == c.Scope }) {
			continue
		}
		model, err := p.ledger.Reports.ConfidenceModel(ctx, c.ID)
		if err != nil {
			return err
		}
		if err := p.score(ctx, batch.ID, c, model); err != nil {
			return err
		}
	}
	return nil
}

// scoreTask scores the records that a new calibration holds for, and counts all the task's records in result.
func (p *Project) scoreTask(ctx context.Context, c report.Calibration, model *confidence.Model, result *Calibration) error {
	if err := p.awaitWorkers(ctx); err != nil {
		return err
	}
	groups, err := p.ledger.Reports.RecordGroups(ctx, c.Task)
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
			if err := p.score(ctx, g.Batch, c, model); err != nil {
				return err
			}
			result.Scored += g.Records
		}
	}
	return nil
}

// awaitWorkers lets any running workers find a new calibration, so that no record falls between their scoring and ours.
func (p *Project) awaitWorkers(ctx context.Context) error {
	workers, err := p.ledger.Workers(ctx)
	if len(workers) == 0 {
		return err
	}
	select {
	case <-time.After(worker.CalibrationDelay):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (p *Project) score(ctx context.Context, batch store.BatchID, c report.Calibration, model *confidence.Model) error {
	for after := ""; ; {
		scored, err := p.ledger.Reports.ScoreNext(ctx, batch, after, c, model)
		if err != nil || len(scored) == 0 {
			return err
		}
		if err := p.ledger.SaveScores(ctx, c.ID, scored); err != nil {
			return err
		}
		after = scored[len(scored)-1].ID
	}
}
