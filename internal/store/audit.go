package store

import (
	"context"
	"fmt"

	"winnow/internal/store/internal/db"
	"winnow/internal/store/report"
)

const insertVerdict = `INSERT INTO winnow_private.audit (job, round, record, digest, cached, is_right, audited_by)`

// SaveVerdict stores a person's verdict on the model's record in a story. It returns
// ErrNotFound if the document has another record by now.
func (s *Store) SaveVerdict(ctx context.Context, story *report.Story, isRight bool, by string) error {
	tag, err := s.pool.Exec(ctx, s.sql(`
		WITH judged AS (
			SELECT * FROM winnow_private.job j WHERE id = $1 AND record::jsonb = $2::text::jsonb AND `+db.IsModelRecord+` FOR NO KEY UPDATE
		), wrong_job AS (SELECT * FROM judged WHERE NOT $3), `+distrustSource+`
		`+insertVerdict+` SELECT id, round, record, digest, cached, $3, $4 FROM judged`),
		story.Job, jsonOrNull(story.Record), isRight, db.Text(by))
	if err != nil {
		return fmt.Errorf("storing a verdict: %w", err)
	}
	if tag.RowsAffected() == 0 {
		return fmt.Errorf("this record of a model for %q is %w", story.ID, ErrNotFound)
	}
	return nil
}

// judgeCorrectedRecord is part of a statement whose CTE `wrong_job` is a job that is being corrected. If its
// document is in an audit's sample, the model's record is judged wrong. $3 is the person's name.
const judgeCorrectedRecord = `
	judged AS (
		` + insertVerdict + `
		SELECT id, round, record, digest, cached, false, $3 FROM wrong_job j
		WHERE ` + db.IsModelRecord + `
		  AND EXISTS (SELECT FROM winnow_private.audit WHERE job = ANY(j.id || ARRAY(
			SELECT id FROM winnow_private.job WHERE batch = j.batch AND document_id = j.document_id AND NOT latest)))
		  AND NOT EXISTS (SELECT FROM winnow_private.verdict WHERE job = j.id AND stands AND NOT is_right)
	)`
