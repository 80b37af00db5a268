package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
)

// In both queries the condition on latest is always true, and lets the search use the two partial indexes on the id.

const selectSubmittedBytes = `
	SELECT coalesce((SELECT bytes FROM winnow_private.original WHERE digest = $4), (
		SELECT coalesce(d.raw, convert_to(d.text, 'UTF8'))
		FROM winnow_private.job j JOIN winnow_private.document d ON d.job = j.id
		WHERE j.batch = (SELECT id FROM winnow_private.batch WHERE task = $1 AND name = $2)
		  AND j.document_id = $3 AND (j.latest OR NOT j.latest) AND j.digest = $4
		ORDER BY octet_length(d.text) DESC LIMIT 1))`

// SubmittedBytes returns what the ledger has of a document as it was submitted. That is something else once it is pruned.
func (s *Store) SubmittedBytes(ctx context.Context, task, batch, id string, digest [16]byte) (content []byte, err error) {
	err = s.pool.QueryRow(ctx, s.sql(selectSubmittedBytes), db.Text(task), db.Text(batch), db.Text(id), digest[:]).Scan(&content)
	return content, db.Wrap("reading a document that was submitted before", err)
}

const selectDigestOfMessage = `
	SELECT coalesce((
		SELECT digest FROM winnow_private.job
		WHERE batch = $1 AND document_id = $2 AND (latest OR NOT latest) AND submitted_at = $3 AND sequence = $4 LIMIT 1), $5)`

// DigestOfMessage returns the digest of the revision that a message has made, or fallback if it has made none.
func (s *Store) DigestOfMessage(ctx context.Context, batch BatchID, id string, at time.Time, sequence uint64, fallback [16]byte) ([16]byte, error) {
	var digest []byte
	if err := s.pool.QueryRow(ctx, s.sql(selectDigestOfMessage), batch, id, at, int64(sequence), fallback[:]).Scan(&digest); err != nil {
		return fallback, db.Wrap("looking for a message's job", err)
	}
	return [16]byte(digest), nil
}

// announceAgain logs a job that has ended as changed, though it has not.
func (s *Store) announceAgain(ctx context.Context, job int64) error {
	defer s.NoteChange()
	return db.Wrap("announcing a result again", s.commit(ctx, &write{other: func(b *pgx.Batch) {
		b.Queue(s.sql(`INSERT INTO winnow_private.new_change (jobs) VALUES (ARRAY[$1::bigint])`), job)
	}}))
}
