package store

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"winnow/internal/content"
	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
)

// File is a document that has yet to be converted.
type File struct {
	MediaType string
	Data      []byte
	// Modified is when it was last changed, or zero. It is not stored.
	Modified time.Time
}

// The original shares a transaction with its job. One that was pruned is not brought back by a repeat.
// The condition on latest is always true, and lets the search use the two partial indexes on the id.
const insertOriginal = `
	INSERT INTO winnow_private.original (digest, bytes)
	SELECT $3, $4 WHERE EXISTS (
		SELECT FROM winnow_private.job j JOIN winnow_private.document d ON d.job = j.id
		WHERE j.batch = $1 AND j.document_id = $2 AND (j.latest OR NOT j.latest) AND j.digest = $3 AND d.text <> ` + db.PrunedText + `)
	ON CONFLICT (digest) DO UPDATE SET needed_at = clock_timestamp()`

// queueOriginals follows the statements that store the submissions' jobs.
func (s *Store) queueOriginals(b *pgx.Batch, claims []*claimWrite) {
	files := slices.DeleteFunc(claims, func(c *claimWrite) bool { return c.File == nil })
	// In key order, two workers with the same files cannot deadlock.
	slices.SortFunc(files, func(a, b *claimWrite) int { return bytes.Compare(a.Digest[:], b.Digest[:]) })
	for _, c := range files {
		b.Queue(s.sql(insertOriginal), c.Batch, c.Document.ID, c.Digest[:], c.File.Data)
	}
}

// NeedsConverting reports whether the job is a file that has not been converted for this round, or not for
// whether its models are sent images. Once the round has a reply or keeps a record, the text that it is checked against must stay.
func (j *Job) NeedsConverting(withImages bool) bool {
	hasReply := slices.ContainsFunc(j.Attempts, func(a extract.Attempt) bool { return a.Outcome.Answered() || a.Outcome == extract.Running })
	if !j.IsFile || hasReply || len(j.Events) > 0 || j.Document.Growth != nil {
		return false
	}
	pictures := j.Document.Pictures
	return j.convertedRound < j.round || pictures != nil && withImages != slices.ContainsFunc(pictures, content.Picture.IsDrawn)
}

// BeginConversion returns the file that a claimed job is, and counts a crash until the conversion
// has ended. To save a write, the first try of a new job is not counted.
// The job does not keep the file, since it may be large.
func (s *Store) BeginConversion(ctx context.Context, job *Job) (file File, err error) {
	if job.file != nil {
		file, job.file = *job.file, nil
		return file, nil
	}
	err = s.sendWithRetries(ctx, func(b *pgx.Batch) {
		b.Queue(s.sql(`UPDATE winnow_private.document SET crashes = $2 WHERE job = $1`), job.Number, job.Crashes+1)
		b.Queue(s.sql(db.SelectOriginal), job.Number).QueryRow(func(row pgx.Row) error { return row.Scan(&file.MediaType, &file.Data) })
	})
	return file, db.Wrap("loading a file", err)
}

// AbandonConversion notes that a conversion has ended without a result, and also without a crash.
func (s *Store) AbandonConversion(ctx context.Context, job *Job) error {
	return s.exec(ctx, `UPDATE winnow_private.document SET crashes = NULL WHERE job = $1 AND crashes IS NOT NULL`, job.Number)
}

// What earlier rounds showed is kept, since their requests are rebuilt from it.
const updateConversion = `
	WITH claimed AS (
		SELECT id, round FROM winnow_private.job WHERE id = $1 AND claim = $2 AND worker IS NOT NULL FOR NO KEY UPDATE
	), kept AS (
		INSERT INTO winnow_private.earlier_conversion
		SELECT j.id, j.round - 1, d.text, d.images FROM claimed j JOIN winnow_private.document d ON d.job = j.id
		WHERE EXISTS (SELECT FROM winnow_private.attempt WHERE job = j.id AND round < j.round) AND d.converted_round IS DISTINCT FROM j.round
		  AND (d.text <> $3 OR d.images::text IS DISTINCT FROM $5)
		ON CONFLICT DO NOTHING
	), renewed AS (
		UPDATE winnow_private.adoption SET outdated = false WHERE job = (SELECT id FROM claimed)
	)
	UPDATE winnow_private.document d SET
		text = $3, raw = $4, images = $5::json, unread = $6::text::json, words = $7, lacks_images = $8,
		converted_round = j.round, crashes = NULL
	FROM claimed j WHERE d.job = j.id`

// SaveConversion makes what was converted from a claimed job's file its document. withImages says that its pictures were to be drawn.
func (s *Store) SaveConversion(ctx context.Context, job *Job, c content.Content, withImages bool) error {
	lacksImages := !withImages && c.Pictures != nil
	pictures, words, saved := encodeList(c.Pictures), c.Words.Encode(), false
	err := s.commit(ctx, &write{bytes: len(c.Text) + len(pictures) + len(words), other: func(b *pgx.Batch) {
		b.Queue(s.sql(updateConversion), job.Number, job.claim,
			db.Text(c.Text), rawIfAltered(c.Text), jsonOrNull(pictures), jsonOrNull(encodeList(c.NotShown())), words, lacksImages,
		).Exec(func(tag pgconn.CommandTag) error {
			saved = tag.RowsAffected() > 0
			return nil
		})
	}})
	switch {
	case err != nil:
		return fmt.Errorf("storing a converted file: %w", err)
	case !saved:
		return ErrClaimLost
	}
	job.Document.Text, job.Document.Pictures, job.Document.Words, job.convertedRound = c.Text, c.Pictures, c.Words, job.round
	job.HasUnread = len(c.NotShown()) > 0
	return nil
}

// A submission that commits meanwhile changes needed_at, which keeps its original.
const deleteUnusedOriginals = `
	WITH unused AS MATERIALIZED (
		SELECT digest, needed_at FROM winnow_private.original o
		WHERE NOT EXISTS (
			SELECT FROM winnow_private.job j JOIN winnow_private.document d ON d.job = j.id
			WHERE j.digest = o.digest AND d.media_type IS NOT NULL AND d.text <> ` + db.PrunedText + `)
	)
	DELETE FROM winnow_private.original o USING unused u WHERE o.digest = u.digest AND o.needed_at = u.needed_at`
