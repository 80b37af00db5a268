package store

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
)

// ValueStep is a verdict or a correction that a person has made in a queue of values.
type ValueStep struct {
	Number int64
	Queue  Queue
	Item
	IsRight, IsCorrection bool
}

// These take [db.Reviewer.Args], a document's id and a path. A write that was sent twice is one step.
const (
	insertStep = `INSERT INTO winnow_private.value_step (batch, queue, person, job, path, verdict, correction)`
	ofDocument = ` WHERE j.batch = $1 AND j.document_id = $4 AND j.latest ON CONFLICT DO NOTHING`

	noteVerdict = insertStep + `
		SELECT $1, $2, $3, j.id, $5, v.verdict_id, NULL FROM winnow_private.job j,
		LATERAL (SELECT * FROM winnow_private.current_verdict WHERE job = j.id AND path = $5 AND judged_by = $3 AND NOT from_gold OFFSET 0) v` + ofDocument

	// The rows of one transaction have one time.
	noteCorrection = insertStep + `
		SELECT $1, $2, $3, j.id, $5, (SELECT max(id) FROM winnow_private.value_verdict WHERE job = j.id AND judged_at = c.corrected_at), c.id
		FROM winnow_private.job j JOIN winnow_private.correction c ON c.id = j.correction AND c.corrected_by = $3 AND c.previous_record IS NOT NULL` + ofDocument
)

// NoteVerdict lets a reviewer undo the verdict that she has just given on a value.
func (s *Store) NoteVerdict(ctx context.Context, r Reviewer, id, path string) error {
	return db.Wrap("noting a verdict", s.exec(ctx, noteVerdict, r.Args(db.Text(id), db.Text(path))...))
}

// NoteCorrection lets a reviewer undo the correction that she has just made to a value.
func (s *Store) NoteCorrection(ctx context.Context, r Reviewer, id, path string) error {
	return db.Wrap("noting a correction", s.exec(ctx, noteCorrection, r.Args(db.Text(id), db.Text(path))...))
}

// LastStep returns a person's latest step in a batch, or nil if she has made none in a day.
func (s *Store) LastStep(ctx context.Context, batch BatchID, person string) (*ValueStep, error) {
	steps, err := db.LookUp(ctx, s.pool, pgx.RowToAddrOfStructByPos[ValueStep], `
		SELECT s.id, s.queue, s.job, j.document_id, s.path, coalesce(v.is_right, false), s.correction IS NOT NULL
		FROM (SELECT * FROM winnow_private.value_step WHERE batch = $1 AND person = $2 ORDER BY id DESC LIMIT 1) s
		JOIN winnow_private.job j ON j.id = s.job LEFT JOIN winnow_private.value_verdict v ON v.id = s.verdict
		WHERE s.made_at > now() - interval '1 day'`, batch, db.Text(person))
	return cmp.Or(steps...), db.Wrap("finding the last verdict", err)
}

// The step $1 is used up in any case. It is undone only if nothing has been built on it. To
// correct a record of an audit's sample is to judge it wrong, so that verdict goes too.
const undoStep = `
	WITH step AS (
		DELETE FROM winnow_private.value_step WHERE id = $1 RETURNING *
	), standing AS (
		SELECT s.* FROM step s JOIN winnow_private.job j ON j.id = s.job AND j.latest
		 AND NOT EXISTS (SELECT FROM winnow_private.growth WHERE job = s.job AND started_at > s.made_at)
		WHERE CASE WHEN s.correction IS NULL THEN s.verdict IN (SELECT verdict_id FROM winnow_private.current_verdict WHERE job = j.id)
		           ELSE s.correction = j.correction AND NOT ` + db.IsApproved + `
		                AND (SELECT text <> ` + db.PrunedText + ` FROM winnow_private.document WHERE job = j.id) END
	), verdict AS (
		DELETE FROM winnow_private.value_verdict WHERE id = (SELECT verdict FROM standing)
	), undone AS (
		DELETE FROM winnow_private.correction WHERE id = (SELECT correction FROM standing) RETURNING *
	), audit AS (
		DELETE FROM winnow_private.audit a USING undone u
		WHERE a.job = u.job AND a.audited_at >= u.corrected_at AND a.audited_by = u.corrected_by AND NOT a.is_right
	), restored AS (
		UPDATE winnow_private.job j SET
			correction = (SELECT max(id) FROM winnow_private.correction WHERE job = u.job AND id < u.id),
			record = u.previous_record, evidence = u.previous_evidence, version = u.previous_version, finished_at = u.previous_finished_at,
			models = u.previous_models, model = u.previous_model, fallback = u.previous_fallback, cached = u.previous_cached,
			unchecked = u.previous_unchecked
		FROM undone u WHERE j.id = u.job
	)
	SELECT NOT EXISTS (SELECT FROM step) OR EXISTS (SELECT FROM standing)`

// UndoStep takes back a step that [Store.LastStep] gave. It returns [ErrChanged] if the value has been judged or its record has changed since.
func (s *Store) UndoStep(ctx context.Context, step ValueStep) error {
	var isUndone bool
	b := &pgx.Batch{}
	b.Queue(s.sql(`SELECT FROM winnow_private.job WHERE id = $1 FOR NO KEY UPDATE`), step.Job)
	b.Queue(s.sql(undoStep), step.Number).QueryRow(func(row pgx.Row) error { return row.Scan(&isUndone) })
	if err := s.pool.SendBatch(ctx, b).Close(); err != nil || isUndone {
		return db.Wrap("undoing a step", err)
	}
	return changedf("it has been worked on since, so this cannot be undone")
}
