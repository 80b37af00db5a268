package store

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
)

// Question is what a job is waiting for.
type Question struct {
	extract.Event
	Job int64
	Key Key
	// Stamp names the question and its job's state.
	Stamp string
	// Note is what the person who answers adds for her colleagues. No model is shown it.
	Note string
	// InBulk says that the answer was not given to this question alone. It then lets a record pass, but is no [Approval] of it.
	InBulk bool
}

// questionColumns are what [scanQuestion] reads, of an event e and its job j.
const questionColumns = eventColumns + `, coalesce(e.note, ''), j.document_id, j.digest, ` + db.StampColumns

func scanQuestion(row pgx.CollectableRow) (q Question, err error) {
	var (
		digest []byte
		stamp  db.Stamp
	)
	q.Event, err = scanEvent(row, append([]any{&q.Note, &q.Key.ID, &digest}, stamp.Fields()...)...)
	copy(q.Key.Digest[:], digest)
	stamp.Question = q.N
	q.Job, q.Stamp = stamp.Job, stamp.String()
	return q, err
}

// IsNamedBy reports whether a whole stamp is of this question. That stays so when the job goes on.
func (q Question) IsNamedBy(stamp string) bool {
	return strings.HasSuffix(string(seenAs(stamp)), db.Stamp{Job: q.Job, Question: q.N}.Tail())
}

// Questions lists a batch's waiting documents, oldest first: all, or those with some ids. A limit of 0 is none.
func (s *Store) Questions(ctx context.Context, batch BatchID, ids []string, limit int) ([]Question, error) {
	var wanted []string
	for _, id := range ids {
		wanted = append(wanted, db.Text(id))
	}
	questions, err := db.Scan(ctx, s.pool, scanQuestion, `
		SELECT `+questionColumns+`
		FROM winnow_private.job j,
		LATERAL (SELECT * FROM winnow_private.event WHERE job = j.id AND result = 'waiting' ORDER BY n DESC LIMIT 1) e
		WHERE j.batch = $1 AND j.latest AND j.status = 'waiting' AND ($2::text[] IS NULL OR j.document_id = ANY($2))
		ORDER BY j.id LIMIT nullif($3, 0)`, batch, wanted, limit)
	return questions, db.Wrap("listing the documents that wait", err)
}

// QuestionsAbout lists every question that any revision of a document has put to a person, oldest first.
func (s *Store) QuestionsAbout(ctx context.Context, batch BatchID, id string) ([]Question, error) {
	questions, err := db.LookUp(ctx, s.pool, scanQuestion, `
		SELECT `+questionColumns+`
		FROM (SELECT * FROM winnow_private.job WHERE batch = $1 AND document_id = $2 AND latest
		      UNION ALL
		      SELECT * FROM winnow_private.job WHERE batch = $1 AND document_id = $2 AND NOT latest) j
		JOIN winnow_private.event e ON e.job = j.id AND e.kind IN ('approval', 'interruption', 'review', 'question', 'resend')
		ORDER BY j.id, e.n`, batch, db.Text(id))
	return questions, db.Wrap("listing a document's questions", err)
}

const answerQuestion = `
	WITH ended AS (
		UPDATE winnow_private.event SET result = $4, output = $5, answered_by = $6, note = $7, ended_at = now(),
			approved_key = CASE WHEN $8 THEN winnow_private.record_key(input::json) END
		WHERE job = $2 AND n = $3 RETURNING job, attempt
	), woken AS (
		UPDATE winnow_private.job SET status = 'pending', shelved = true, due_at = now(), finished_at = NULL, error = NULL, candidate = NULL
		WHERE id = (SELECT job FROM ended)
	), ` + markObjected

// AnswerQuestion stores a person's answer, which is in the question's event, and makes its job due. It returns
// [ErrChanged] if the job does not wait on that very question, unless that is because she has sent the same answer before.
func (s *Store) AnswerQuestion(ctx context.Context, q Question) error {
	return s.withLockedJob(ctx, q.Job, "storing an answer", func(j lockedJob) error {
		if j.stamp.Question != q.N {
			return s.checkRepeated(ctx, j, q)
		}
		isApproval := q.Kind == extract.ReviewEvent && q.Result == extract.Approved && !q.InBulk
		_, err := j.tx.Exec(ctx, s.sql(answerQuestion),
			objectionsOrNull(q.Event), q.Job, q.N, q.Result, textOrNull(q.Output), db.Text(q.By), textOrNull(q.Note), isApproval)
		return err
	})
}

// checkRepeated returns nil if a question that no longer waits has this very answer.
func (s *Store) checkRepeated(ctx context.Context, j lockedJob, q Question) error {
	var note string
	stored, err := scanEvent(j.tx.QueryRow(ctx, s.sql(`
		SELECT `+eventColumns+`, coalesce(note, '') FROM winnow_private.event e WHERE job = $1 AND n = $2`), q.Job, q.N), &note)
	switch {
	case err != nil:
		return err
	case stored.Result == extract.Unanswered:
		return changedf("it no longer waits for that answer")
	case isBy(&stored.By, q.By) && stored.Result == q.Result && stored.Output == db.Text(q.Output) && note == db.Text(q.Note):
		return nil
	default:
		return changedf("%s has answered it already: %s", stored.By, stored.Result)
	}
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
