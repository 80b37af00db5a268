package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
)

// ErrAnswered says that a question is no longer waiting.
var ErrAnswered = errors.New("it is no longer waiting for that answer")

// Question is what a job is waiting for.
type Question struct {
	extract.Event
	Job int64
	Key Key
}

// Questions lists a batch's waiting documents, oldest first: all, or those with some ids. A limit of 0 is none.
func (s *Store) Questions(ctx context.Context, batch BatchID, ids []string, limit int) ([]Question, error) {
	var wanted []string
	for _, id := range ids {
		wanted = append(wanted, db.Text(id))
	}
	questions, err := db.Scan(ctx, s.pool, func(row pgx.CollectableRow) (q Question, err error) {
		var digest []byte
		q.Event, err = scanEvent(row, &q.Job, &q.Key.ID, &digest)
		copy(q.Key.Digest[:], digest)
		return q, err
	}, `
		SELECT `+eventColumns+`, j.id, j.document_id, j.digest
		FROM winnow_private.job j,
		LATERAL (SELECT * FROM winnow_private.event WHERE job = j.id AND result = 'waiting' ORDER BY n DESC LIMIT 1) e
		WHERE j.batch = $1 AND j.latest AND j.status = 'waiting' AND ($2::text[] IS NULL OR j.document_id = ANY($2))
		ORDER BY j.id LIMIT nullif($3, 0)`, batch, wanted, limit)
	return questions, db.Wrap("listing the documents that wait", err)
}

const answerQuestion = `
	WITH locked AS MATERIALIZED (
		SELECT id FROM winnow_private.job WHERE id = $2 AND status = 'waiting' FOR NO KEY UPDATE
	), ended AS (
		UPDATE winnow_private.event SET result = $4, output = $5, answered_by = $6, ended_at = now()
		WHERE job = (SELECT id FROM locked) AND n = $3 AND result = 'waiting'
		RETURNING job, attempt
	), woken AS (
		UPDATE winnow_private.job SET status = 'pending', shelved = true, due_at = now(), finished_at = NULL, error = NULL, candidate = NULL
		WHERE id = (SELECT job FROM ended)
	), ` + markObjected

// AnswerQuestion stores a person's answer, which is in the question's event, and makes its job due.
func (s *Store) AnswerQuestion(ctx context.Context, q Question) error {
	var answered int
	err := s.pool.QueryRow(ctx, s.sql(answerQuestion),
		objectionsOrNull(q.Event), q.Job, q.N, q.Result, textOrNull(q.Output), db.Text(q.By)).Scan(&answered)
	if err != nil {
		return fmt.Errorf("storing an answer: %w", err)
	} else if answered == 0 {
		return ErrAnswered
	}
	return nil
}

const approveResends = `
	WITH locked AS MATERIALIZED (
		SELECT id FROM winnow_private.job WHERE batch = $1 AND latest AND status = 'waiting' ORDER BY id FOR NO KEY UPDATE
	), ended AS (
		UPDATE winnow_private.event SET result = 'approved', answered_by = 'winnow resume', ended_at = now()
		WHERE job = ANY(ARRAY(SELECT id FROM locked)) AND kind = 'resend' AND result = 'waiting'
		RETURNING job
	)
	UPDATE winnow_private.job SET status = 'pending', shelved = true, due_at = now(), finished_at = NULL, error = NULL, candidate = NULL
	WHERE id = ANY(ARRAY(SELECT job FROM ended))`

// ApproveResends approves more sends for every job of a batch that waits because
// its earlier ones brought no answer. It makes them due, and returns how many.
func (s *Store) ApproveResends(ctx context.Context, batch BatchID) (int64, error) {
	tag, err := s.pool.Exec(ctx, s.sql(approveResends), batch)
	return tag.RowsAffected(), db.Wrap("approving more sends", err)
}
