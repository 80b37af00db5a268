package app

import (
	"cmp"
	"context"

	"winnow/internal/accuracy"
	"winnow/internal/store"
)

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
	// Seen is the stamp of the story that she saw. Without it she cannot overrule somebody else.
	Seen string
}

// Judge stores a verdict on the record in a story, and its edit as a correction: both, or neither.
// It returns [ErrChanged] if the document, or the verdict on it, is not as the person saw it.
func (c *Corrector) Judge(ctx context.Context, story *Story, v Verdict) error {
	verdict := store.Verdict{Job: story.Job, Right: v.Right && v.Edit == "", By: v.By, Seen: cmp.Or(v.Seen, story.ShortStamp())}
	if v.Edit != "" {
		correction, err := c.prepare(ctx, Correction{ID: story.ID, Record: v.Edit, By: v.By, Whole: true})
		if err != nil {
			return err
		} else if correction.Job != story.Job {
			return aboutDocument(story.ID, ErrChanged)
		}
		verdict.Correction = &correction
	}
	if err := c.ledger.SaveVerdict(ctx, verdict); err != nil {
		return aboutDocument(story.ID, err)
	}
	return updateCertificateOf(ctx, c.ledger, c.batch, story.Job)
}
