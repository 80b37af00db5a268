package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/content"
	"winnow/internal/store/internal/db"
)

// TextJob is a job whose document came as text. Format version 1 stored files that way.
type TextJob struct {
	Job         int64
	SubmittedAt time.Time
	Text        string
	Pictures    []content.Picture
}

const selectTextJob = `
	SELECT j.id, j.submitted_at, CASE WHEN d.text <> ` + db.PrunedText + ` THEN d.text ELSE '' END, d.images
	FROM winnow_private.job j JOIN winnow_private.document d ON d.job = j.id
	WHERE j.batch = $1 AND j.document_id = $2 AND j.latest AND d.media_type IS NULL AND ` + isWorthKeeping

// TextJob returns the latest revision of an id if that came as text, and otherwise nil.
func (s *Store) TextJob(ctx context.Context, batch BatchID, id string) (*TextJob, error) {
	found, err := db.LookUp(ctx, s.pool, pgx.RowToAddrOfStructByPos[TextJob], selectTextJob, batch, db.Text(id))
	if len(found) == 0 {
		return nil, db.Wrap("looking for a file's earlier job", err)
	}
	return found[0], nil
}

const adoptFile = `
	WITH earlier AS (
		SELECT id, digest FROM winnow_private.job WHERE id = $1 FOR NO KEY UPDATE
	), document AS (
		UPDATE winnow_private.document d SET media_type = $3, outdated = $4, former_digest = e.digest
		FROM earlier e WHERE d.job = e.id AND d.media_type IS NULL RETURNING d.job
	)
	UPDATE winnow_private.job SET digest = $2 WHERE id = (SELECT job FROM document)`

// Adopt makes a file the original of a job that came as that file's text. The job keeps
// its text and its outcome. outdated says that the file is now converted differently.
func (s *Store) Adopt(ctx context.Context, job int64, sub Submission, outdated bool) error {
	err := s.sendWithRetries(ctx, func(b *pgx.Batch) {
		b.Queue(s.sql(adoptFile), job, sub.Digest[:], sub.File.MediaType, outdated)
		s.queueOriginals(b, []*claimWrite{{Submission: sub}})
	})
	return db.Wrap("giving a job its file", err)
}
