package app

import (
	"context"

	"winnow/internal/accuracy/certify"
)

// Workload is a batch with what it has for people to do.
type Workload struct {
	BatchSummary
	// HasHeld says that a held value waits for a verdict. It is false until the sample has a result, since all are held until then.
	HasHeld bool
	// Wrong counts the values that were judged wrong, and are not corrected.
	Wrong int64
}

// Workloads is [Project.Status] for the people who review the batches.
func (p *Project) Workloads(ctx context.Context, match Address) ([]Workload, error) {
	batches, err := p.Status(ctx, match)
	if err != nil {
		return nil, err
	}
	workloads := make([]Workload, len(batches))
	for i, batch := range batches {
		if workloads[i], err = p.workload(ctx, batch); err != nil {
			return nil, err
		}
	}
	return workloads, nil
}

func (p *Project) workload(ctx context.Context, batch BatchSummary) (Workload, error) {
	w := Workload{BatchSummary: batch}
	wrong, err := p.ledger.Reports.WrongValues(ctx, batch.ID)
	w.Wrong = int64(len(wrong))
	if err != nil || batch.Certificate == nil || batch.Certificate.State == certify.Waiting {
		return w, err
	}
	held, _, err := p.ledger.Reports.HeldValues(ctx, batch.ID, 1)
	w.HasHeld = len(held) > 0
	return w, err
}
