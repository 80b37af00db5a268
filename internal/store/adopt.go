package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
)

// TextJob is a job that format version 1 stored as text, and that may have been a submitted file.
type TextJob struct {
	// Index is the submission's position in the list that was given.
	Index int
	Job   int64
	// IsSameID is false if the job's id is only another end of the file's path.
	IsSameID    bool
	SubmittedAt time.Time
	Sequence    uint64
	IsPruned    bool
}

const selectTextJobs = `
	SELECT f.place - 1, j.* FROM unnest($2::text[], $3::text[]) WITH ORDINALITY AS f(id, path, place),
	string_to_array(f.path, '/') AS names,
	LATERAL (
		SELECT j.id, j.document_id = f.id, j.submitted_at, j.sequence, d.text = ` + db.PrunedText + `
		FROM winnow_private.job j JOIN winnow_private.document d ON d.job = j.id
		WHERE j.batch = $1 AND j.latest
		  AND j.document_id = ANY(f.id || ARRAY(SELECT array_to_string(names[first:], '/') FROM generate_subscripts(names, 1) AS first))
		  AND d.media_type IS NULL AND j.submitted_at < (SELECT files_since FROM winnow_private.ledger) AND ` + isWorthKeeping + `
		ORDER BY 2 DESC, length(j.document_id) DESC LIMIT 1
	) j`

// TextJobs finds those that some files of one batch may already have.
func (s *Store) TextJobs(ctx context.Context, files []Submission) ([]TextJob, error) {
	if len(files) == 0 {
		return nil, nil
	}
	args := columns(files, func(f Submission) []any { return []any{db.Text(f.Document.ID), db.Text(f.Path)} })
	found, err := db.LookUp(ctx, s.pool, pgx.RowToStructByPos[TextJob], selectTextJobs, append([]any{files[0].Batch}, args...)...)
	return found, db.Wrap("looking for the files' earlier jobs", err)
}

const adoptFile = `
	WITH earlier AS (
		SELECT id, digest FROM winnow_private.job WHERE id = $1 FOR NO KEY UPDATE
	), adopted AS (
		INSERT INTO winnow_private.adoption SELECT id, digest, $4 FROM earlier ON CONFLICT DO NOTHING RETURNING job
	), document AS (
		UPDATE winnow_private.document SET media_type = $3 WHERE job = (SELECT job FROM adopted)
	)
	UPDATE winnow_private.job SET digest = $2 WHERE id = (SELECT job FROM adopted)`

// Adopt makes a submitted file the original of a job that came as its text. The job keeps its
// text and its outcome. outdated says that the file is now converted differently.
func (s *Store) Adopt(ctx context.Context, job *Job, sub Submission, outdated bool) error {
	sub.Document.ID = job.Document.ID
	err := s.sendWithRetries(ctx, func(b *pgx.Batch) {
		b.Queue(s.sql(adoptFile), job.Number, sub.Digest[:], sub.mediaType(), outdated)
		s.queueOriginals(b, []*claimWrite{{Submission: sub}})
	})
	return db.Wrap("giving a job its file", err)
}
