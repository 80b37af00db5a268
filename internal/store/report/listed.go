package report

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
)

// ListedJob is what a list shows of a job.
type ListedJob struct {
	Position
	// Excerpt is a part of the document's text: that around the first match of the search, or else its start.
	Excerpt string

	// Problems are a reject's.
	Problems []ListedProblem

	Record      json.RawMessage
	CorrectedBy string
	// Confidence is by path, and not rounded.
	Confidence map[string]float64
	Held       []string
	// Verdict is an audit's, on the whole record. ValueVerdicts says by path whether a value was judged right.
	Verdict       Verdict
	ValueVerdicts map[string]bool
}

// ListedProblem is a row of the view problems.
type ListedProblem struct {
	Cause
	Message string `json:"message"`
}

// Listed reads the jobs of some documents, by id. It leaves out those that the list no longer has.
func (r *Reader) Listed(ctx context.Context, batch db.BatchID, f ListFilter, ids []string) (map[string]ListedJob, error) {
	c := f.conditions(batch)
	query := `
		SELECT j.document_id,
		       coalesce((
		           SELECT CASE WHEN start > 1 THEN '…' ELSE '' END || substr(text, start, 400)
		           FROM winnow_private.document,
		                greatest(1, strpos(text, substring(text FROM ` + c.arg(TextPattern(f.Search)) + `::text)) - 30) AS start
		           WHERE job = j.id), ''),
		       (SELECT json_agg(json_build_object('reason', reason, 'kind', kind, 'field', coalesce(field, '.'), 'message', left(message, 300)))
		        FROM winnow.problems WHERE job = j.id),
		       j.record, coalesce(` + correctedBy + `, ''),
		       (SELECT confidence FROM winnow_private.current_score WHERE job = j.id), ` + heldPaths + `,
		       coalesce(` + auditVerdict + `, ''),
		       (SELECT jsonb_object_agg(path, is_right) FROM winnow_private.current_verdict WHERE job = j.id)
		FROM unnest(` + c.arg(ids) + `::text[]) AS wanted(id),
		LATERAL (SELECT * FROM winnow_private.job WHERE batch = @batch AND latest AND document_id = wanted.id OFFSET 0) j
		WHERE coalesce(` + c.String() + `, false)`
	jobs, err := db.LookUp(ctx, r.pool, func(row pgx.CollectableRow) (j ListedJob, err error) {
		err = row.Scan(&j.ID, &j.Excerpt, &j.Problems, (*[]byte)(&j.Record), &j.CorrectedBy, &j.Confidence, &j.Held, &j.Verdict, &j.ValueVerdicts)
		return j, err
	}, query, c.args)
	byID := make(map[string]ListedJob, len(jobs))
	for _, job := range jobs {
		byID[job.ID] = job
	}
	return byID, db.Wrap("reading the list", err)
}

// ListOptions says what a batch's records can be filtered by.
type ListOptions struct {
	// Version is that of the batch's latest run, or else of one of its jobs. It is empty if there is neither.
	Version        string
	IsCalibrated   bool
	HasCertificate bool
	// Correctors are the people who have lately corrected its records.
	Correctors []string
}

// ListOptions reads a bounded number of rows, whatever the size of the batch.
func (r *Reader) ListOptions(ctx context.Context, batch db.BatchID) (ListOptions, error) {
	options, err := db.LookUp(ctx, r.pool, pgx.RowToStructByPos[ListOptions], `
		SELECT coalesce((SELECT version FROM winnow_private.batch WHERE id = $1),
		                (SELECT version FROM winnow_private.job WHERE batch = $1 AND latest ORDER BY document_id LIMIT 1), ''),
		       `+isCalibrated+`, `+hasCertificate+`,
		       ARRAY(SELECT DISTINCT corrected_by FROM (SELECT job, corrected_by FROM winnow_private.correction ORDER BY id DESC LIMIT 2000) c
		             WHERE (SELECT batch FROM winnow_private.job WHERE id = c.job) = $1 ORDER BY 1)`, batch)
	if err != nil {
		return ListOptions{}, db.Wrap("reading the batch's fields", err)
	}
	return options[0], nil
}
