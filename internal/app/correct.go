package app

import (
	"cmp"
	"context"
	"encoding/json"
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
	// broken says why the config could not be read. No record is then stored, since its rules are unknown.
	broken error
	// isSaved says that the ledger has the configured version.
	isSaved bool
	// hasColumns says that the typed views have been updated since it gave a record that version.
	hasColumns bool
	// StillHeld counts the values that its corrections have left held.
	StillHeld int
}

// Corrector reads the config, and returns a Corrector for a batch. Even with an error, it can judge records without an edit.
func (p *Project) Corrector(batch BatchSummary) (*Corrector, error) {
	_, t, err := p.loadTaskIfAny(batch.Task)
	c := &Corrector{ledger: p.ledger, batch: batch, broken: err}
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
	// Approves says that she approves the rest, as by a mark in a sheet.
	Approves bool
	// Seen is the stamp of what she saw: a story's, an outcome's or [AnyStamp]. With none, she replaces nobody else's work.
	Seen string
	// Wrong has the paths of the values that she judges wrong in the record that she replaces. The same transaction stores that.
	Wrong []string
	// Note goes with the question that the correction answers, if there is one.
	Note string
	// DryRun checks the record, and stores nothing.
	DryRun bool
}

// Correct makes a person's record the document's outcome. changed is false if she saw that it was that already.
// It returns [ErrChanged] if the document is not as she saw it.
func (c *Corrector) Correct(ctx context.Context, correction Correction) (changed bool, err error) {
	checked, err := c.prepare(ctx, correction)
	if err != nil {
		return false, err
	}
	if changed, err = c.ledger.Correct(ctx, checked); !changed || correction.DryRun {
		return changed, aboutDocument(correction.ID, err)
	}
	if !c.hasColumns {
		c.ledger.UpdateRecordViews(ctx, c.batch.Task)
		c.hasColumns = true
	}
	return true, c.recount(ctx, checked.Job)
}

// Confirm judges right the held values of a record that a person approves just as it is, and counts them. It reads the
// correction's ID, By and Seen. It returns [ErrChanged] if she saw another record, or would overrule somebody unseen.
func (c *Corrector) Confirm(ctx context.Context, correction Correction) (released int64, err error) {
	latest, err := c.ledger.Reports.LatestOutcomes(ctx, c.batch.ID, []string{correction.ID})
	now, found := latest[correction.ID]
	if err != nil {
		return 0, err
	} else if !found {
		return 0, notFoundf("%s has no document with the id %q", AddressOf(c.batch), correction.ID)
	}
	verdicts := store.ValueVerdicts{Job: now.Job, Paths: now.Held, Right: true, By: correction.By, Seen: cmp.Or(correction.Seen, now.Stamp)}
	if released, err = c.ledger.JudgeValues(ctx, verdicts); released == 0 {
		return 0, aboutDocument(correction.ID, err)
	}
	return released, updateCertificateOf(ctx, c.ledger, c.batch, now.Job)
}

// prepare checks a record, and makes sure that the ledger has the version that it was checked under.
func (c *Corrector) prepare(ctx context.Context, correction Correction) (store.Correction, error) {
	if c.broken != nil {
		return store.Correction{}, c.broken
	}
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
	if c.configured != nil && !c.isSaved && !correction.DryRun {
		if err := c.ledger.SaveVersion(ctx, c.configured); err != nil {
			return store.Correction{}, err
		}
		c.isSaved = true
	}
	if version, err = c.versionToStore(ctx, job, version, checked.Record, correction.Whole); err != nil {
		return store.Correction{}, err
	}
	return store.Correction{
		Job: job.Number, End: extract.End{Status: extract.Succeeded, Record: checked.Record, Evidence: checked.Evidence}, Version: version.ID,
		By: correction.By, Whole: correction.Whole, Approves: correction.Approves,
		Seen: correction.Seen, Wrong: correction.Wrong, Note: correction.Note, DryRun: correction.DryRun,
	}, nil
}

// versionToStore is the version that a correction was checked under, unless its record has yet to get some fields of that version.
// It then keeps the one that it had, so that the next run asks for them.
func (c *Corrector) versionToStore(ctx context.Context, job *store.Job, checked *task.Version, record json.RawMessage, isWhole bool) (*task.Version, error) {
	if job.Version == checked.ID && !job.HasGrown {
		return checked, nil
	}
	before, err := c.ledger.Reports.ShownRecord(ctx, job.Number)
	if err == nil && before.Record != nil &&
		task.NewGrower(checked).LeavesUnasked(job.Document, before.Version, task.Edit{Before: before.Record, After: record}, isWhole) {
		return before.Version, nil
	}
	return checked, err
}

// recount brings the certificate and StillHeld up to date after a write to a job.
func (c *Corrector) recount(ctx context.Context, job int64) error {
	if err := updateCertificateOf(ctx, c.ledger, c.batch, job); err != nil {
		return err
	}
	held, err := c.ledger.Reports.CountHeld(ctx, job)
	c.StillHeld += held
	return err
}
