package app

import (
	"context"
	"errors"

	"winnow/internal/extract"
	"winnow/internal/store"
	"winnow/internal/task"
)

// Corrector checks and stores people's records for the documents of one batch. It is for one goroutine.
type Corrector struct {
	ledger *store.Store
	batch  BatchSummary
	// configured is nil if the config does not have the task.
	configured *task.Version
	// isSaved says that the ledger has the configured version.
	isSaved bool
	// StillHeld counts the values that its corrections have left held.
	StillHeld int
}

// Corrector reads the config, and returns a Corrector for a batch.
func (p *Project) Corrector(batch BatchSummary) (*Corrector, error) {
	c := &Corrector{ledger: p.ledger, batch: batch}
	_, t, err := p.loadTaskIfAny(batch.Task)
	if t != nil {
		c.configured = t.Version
	}
	return c, err
}

// VersionFor returns the version that a person's record must pass, for a job that ran under some version.
// That is the task as the config has it now or, if the config does not have it, the job's own version.
func (c *Corrector) VersionFor(ctx context.Context, jobVersion string) (*task.Version, error) {
	if c.configured != nil {
		return c.configured, nil
	}
	return c.ledger.Version(ctx, jobVersion)
}

// Correction is a person's record for a document.
type Correction struct {
	ID, Record, By string
	// Whole says that she vouches for all of it, and not only for what she has changed.
	Whole bool
	// DryRun checks the record, and stores nothing.
	DryRun bool
}

// Correct makes a person's record the document's outcome. changed is false if it was that already.
func (c *Corrector) Correct(ctx context.Context, correction Correction) (changed bool, err error) {
	checked, err := c.prepare(ctx, correction)
	if err != nil || correction.DryRun {
		return err == nil, err
	}
	return c.save(ctx, checked)
}

// Confirm judges right the held values of a record that a person has given just as it is, and counts them.
func (c *Corrector) Confirm(ctx context.Context, correction Correction) (released int64, err error) {
	latest, err := c.ledger.Reports.LatestOutcomes(ctx, c.batch.ID, []string{correction.ID})
	if err != nil {
		return 0, err
	}
	now := latest[correction.ID]
	labels := make([]store.Label, len(now.Held))
	for i, path := range now.Held {
		labels[i] = store.Label{Job: now.Job, Record: now.Record, Path: path, Right: true, By: correction.By}
	}
	if released, err = c.ledger.SaveLabels(ctx, labels); released == 0 {
		return 0, err
	}
	return released, updateCertificateOf(ctx, c.ledger, c.batch, now.Job)
}

func (c *Corrector) prepare(ctx context.Context, correction Correction) (store.Correction, error) {
	job, err := c.ledger.LatestJob(ctx, c.batch.ID, correction.ID)
	if errors.Is(err, ErrNotFound) {
		return store.Correction{}, notFoundf("%s has no document with the id %q", AddressOf(c.batch), correction.ID)
	} else if err != nil {
		return store.Correction{}, err
	}
	version, err := c.VersionFor(ctx, job.Version)
	if err != nil {
		return store.Correction{}, err
	}
	checked, problems := version.CheckCorrection(job.Document, correction.Record)
	if problems != nil {
		return store.Correction{}, Invalidf("%s: %s", correction.ID, task.Summarize(problems))
	}
	end := extract.End{Status: extract.Succeeded, Record: checked.Record, Evidence: checked.Evidence}
	return store.Correction{Job: job.Number, End: end, Version: version.ID, By: correction.By, Whole: correction.Whole}, nil
}

func (c *Corrector) save(ctx context.Context, correction store.Correction) (changed bool, err error) {
	if c.configured != nil && !c.isSaved {
		if err := c.ledger.SaveVersion(ctx, c.configured); err != nil {
			return false, err
		}
		c.isSaved = true
	}
	if changed, err = c.ledger.Correct(ctx, correction); !changed {
		return false, err
	}
	if err := updateCertificateOf(ctx, c.ledger, c.batch, correction.Job); err != nil {
		return true, err
	}
	held, err := c.ledger.Reports.CountHeld(ctx, correction.Job)
	c.StillHeld += held
	return true, err
}
