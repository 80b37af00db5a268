package app

import (
	"context"
	"errors"

	"winnow/internal/extract"
	"winnow/internal/parse"
	"winnow/internal/store"
	"winnow/internal/task"
	"winnow/internal/task/schema"
)

// Corrector checks and stores people's records for the documents of one batch.
type Corrector struct {
	ledger  *store.Store
	batch   BatchSummary
	version *task.Version
}

// Corrector checks records against the task as the config has it now. If the
// config does not have the task, it checks them against the version that the batch was run with.
func (p *Project) Corrector(ctx context.Context, batch BatchSummary) (*Corrector, error) {
	c := &Corrector{ledger: p.ledger, batch: batch}
	_, t, err := p.loadTaskIfAny(batch.Task)
	if t != nil {
		c.version = t.Version
	} else if err == nil {
		c.version, err = p.ledger.Reports.BatchVersion(ctx, batch.ID)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Schema is what records must fit.
func (c *Corrector) Schema() *schema.Schema { return c.version.Schema() }

// Check returns the problems that would keep a record from being stored for a story's document, and the cautions that would not.
func (c *Corrector) Check(story *Story, record string) (problems, cautions []parse.Problem) {
	checked, problems := c.version.CheckCorrection(story.Submitted(), record)
	return problems, checked.Problems
}

// Correction is a person's record for a document.
type Correction struct {
	ID, Record, By string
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

func (c *Corrector) prepare(ctx context.Context, correction Correction) (store.Correction, error) {
	job, err := c.ledger.LatestJob(ctx, c.batch.ID, correction.ID)
	if errors.Is(err, ErrNotFound) {
		return store.Correction{}, notFoundf("%s has no document with the id %q", AddressOf(c.batch), correction.ID)
	} else if err != nil {
		return store.Correction{}, err
	}
	checked, problems := c.version.CheckCorrection(job.Document, correction.Record)
	if problems != nil {
		return store.Correction{}, Invalidf("%s: %s", correction.ID, task.Summarize(problems))
	}
	end := extract.End{Status: extract.Succeeded, Record: checked.Record, Evidence: checked.Evidence}
	return store.Correction{Job: job.Number, End: end, Version: c.version.ID, By: correction.By}, nil
}

func (c *Corrector) save(ctx context.Context, correction store.Correction) (changed bool, err error) {
	if err := c.ledger.SaveVersion(ctx, c.version); err != nil {
		return false, err
	}
	return c.ledger.Correct(ctx, correction)
}
