package app

import (
	"context"

	"winnow/internal/accuracy"
)

// NextToAudit draws the id of a model's record that has no verdict. It is empty if there is none.
func (p *Project) NextToAudit(ctx context.Context, batch BatchSummary) (string, error) {
	return p.ledger.Reports.NextToAudit(ctx, batch.ID)
}

// Audited counts a batch's verdicts.
func (p *Project) Audited(ctx context.Context, batch BatchSummary) (accuracy.Tally, error) {
	return p.ledger.Reports.Audited(ctx, batch.ID)
}

// Verdict is what a person finds of a model's record.
type Verdict struct {
	Right bool
	// Edit is the record as the person has changed it, or is empty. A record that needed an edit is wrong, whatever Right says.
	Edit string
	By   string
}

// Judge stores a verdict on the record in a story, and its edit as a correction. If the edit has problems, it stores neither.
func (p *Project) Judge(ctx context.Context, batch BatchSummary, story *Story, v Verdict) error {
	if v.Edit == "" {
		if err := p.ledger.SaveVerdict(ctx, story, v.Right, v.By); err != nil {
			return err
		}
		return updateCertificateOf(ctx, p.ledger, batch, story.Job)
	}
	corrector, err := p.Corrector(batch)
	if err != nil {
		return err
	}
	correction, err := corrector.prepare(ctx, Correction{ID: story.ID, Record: v.Edit, By: v.By, Whole: true})
	if err != nil {
		return err
	}
	if err := p.ledger.SaveVerdict(ctx, story, false, v.By); err != nil {
		return err
	}
	_, err = corrector.save(ctx, correction)
	return err
}
