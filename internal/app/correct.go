package app

import (
	"context"
	"errors"

	"winnow/internal/extract"
	"winnow/internal/parse"
	"winnow/internal/store"
	"winnow/internal/task"
)

// Corrector takes people's records for the documents of one batch.
type Corrector struct {
	ledger  *store.Store
	batch   store.BatchID
	version *task.Version
}

// NewCorrector returns a Corrector that holds records to a version of the batch's task.
func NewCorrector(ctx context.Context, ledger *store.Store, batch store.BatchID, version *task.Version) (Corrector, error) {
	return Corrector{ledger, batch, version}, ledger.SaveVersion(ctx, version)
}

// Check holds a record for a document against the schema and the rules. If there
// are no problems, the correction is ready for a name and [store.Store.Correct].
// An unknown id is [store.ErrNotFound].
func (c Corrector) Check(ctx context.Context, id, record string) (store.Correction, []parse.Problem, error) {
	job, err := c.ledger.LatestJob(ctx, c.batch, id)
	if err != nil {
		return store.Correction{}, nil, err
	}
	checked, problems := c.version.CheckCorrection(job.Document, record)
	end := extract.End{Status: extract.Succeeded, Record: checked.Record, Evidence: checked.Evidence, Problems: checked.Problems}
	return store.Correction{Job: job.Number, End: end, Version: c.version.ID}, problems, nil
}

// UnfitError says why a person's answer cannot be taken as it is.
type UnfitError struct{ error }

// Answer gives a waiting job a person's answer. text is the edit, the reply, or a reason for refusing.
func (c Corrector) Answer(ctx context.Context, q store.Question, result extract.Result, text, by string) (err error) {
	if q.Event, err = q.Answered(result, text, by); err != nil {
		return UnfitError{err}
	}
	if q.Kind != extract.ReviewEvent || result != extract.Edited {
		return c.ledger.AnswerQuestion(ctx, q)
	}
	correction, problems, err := c.Check(ctx, q.Key.ID, text)
	if err != nil {
		return err
	} else if problems != nil {
		return UnfitError{errors.New(task.Summarize(problems))}
	}
	correction.By = by
	_, err = c.ledger.Correct(ctx, correction)
	return err
}
