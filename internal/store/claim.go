package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
	"winnow/internal/task"
)

// The ways in which a claim can find that there is nothing to do.
var (
	// ErrEnded says that the job has its outcome, or waits for a person.
	ErrEnded = errors.New("the job has ended")
	// ErrBusy says that a live worker has the job.
	ErrBusy = errors.New("another worker has the job")
)

// Submission is a document as it arrives from the stream.
type Submission struct {
	Batch       BatchID
	Document    task.Document
	Digest      [16]byte
	SubmittedAt time.Time
	Sequence    uint64
	// File is set if the document has yet to be converted. Its text is then empty.
	File *File
	// FormerDigest is the digest under which format version 1 stored the same row, or nil.
	FormerDigest []byte
	// Path is that of the file which the document is, or empty. A file that the batch has keeps its id.
	Path string

	// Version is the worker's own version of the task. A new job takes it unless
	// Pinned is set and a run has asked for another.
	Version string
	Pinned  bool
	// MetaUse is that of Version. A pinned version's own use of meta comes first.
	MetaUse
	// DigestOnly says that the document's text and meta are no longer available,
	// so what the ledger has under the digest must stay as it is.
	DigestOnly bool
	// Announce asks for the outcome to be announced again if the job has ended already, since its sender may be waiting.
	Announce bool
	// IfKnown, if set, is called when the batch turns out to have the id, before the two are compared.
	IfKnown func() error
}

func (sub Submission) mediaType() any {
	if sub.File == nil {
		return nil
	}
	return db.Text(sub.File.MediaType)
}

// MetaUse says which changes to a document's meta make a new revision. Any other replaces the old meta.
type MetaUse struct {
	// MetaMatters says that every change does.
	MetaMatters bool
	// ScopeField names a field that always matters, since caches are divided by it.
	ScopeField string
}

type claimWrite struct {
	Submission
	images []byte
	worker WorkerID
	claim  int64

	// The result. An empty verdict after a submit says that the batch already has the document's id.
	job     int64
	version string
	verdict string
}

// Claim stores a document and gives its job to a worker, with all that has
// happened to it so far. It returns ErrEnded or ErrBusy if there is nothing to do.
func (s *Store) Claim(ctx context.Context, worker WorkerID, sub Submission) (_ *Job, err error) {
	if sub.Path != "" {
		id, err := s.registerFile(ctx, sub)
		if err != nil {
			return nil, fmt.Errorf("storing a file's id: %w", err)
		}
		sub.Document.ID = id
	}
	// The prompt, the rules and the cache must see now what they will see when the job is loaded again.
	if bytes.Contains(sub.Document.Meta, []byte(`\u`)) {
		sub.Document.Meta = []byte(storableJSON(sub.Document.Meta))
	}
	c := &claimWrite{Submission: sub, images: encodeList(sub.Document.Pictures), worker: worker, claim: rand.Int64()}
	defer func() {
		if errors.Is(err, ErrEnded) && sub.Announce {
			err = cmp.Or(s.announceAgain(ctx, c.job), err)
		}
	}()
	size := len(sub.Document.Text) + len(sub.Document.Meta) + len(c.images)
	if sub.File != nil {
		size += len(sub.File.Data)
	}
	if err := s.commit(ctx, &write{submit: c, bytes: size}); err != nil {
		return nil, fmt.Errorf("storing a document: %w", err)
	}
	switch c.verdict {
	case "ended":
		return nil, ErrEnded
	case "claimed":
		return &Job{
			Number: c.job, Batch: sub.Batch, Version: c.version, Document: sub.Document, Digest: sub.Digest, IsFile: sub.File != nil,
			Start: sub.SubmittedAt, file: sub.File, round: 1, worker: worker, claim: c.claim,
		}, nil
	}
	if sub.IfKnown != nil {
		if err := sub.IfKnown(); err != nil {
			return nil, err
		}
	}
	return s.claimKnown(ctx, c, &write{resubmit: c, bytes: size})
}

// Wake is Claim for a job that was shelved.
func (s *Store) Wake(ctx context.Context, worker WorkerID, batch BatchID, job int64) (*Job, error) {
	c := &claimWrite{Submission: Submission{Batch: batch}, worker: worker, claim: rand.Int64(), job: job}
	return s.claimKnown(ctx, c, &write{wake: c})
}

func (s *Store) claimKnown(ctx context.Context, c *claimWrite, w *write) (*Job, error) {
	if err := s.commit(ctx, w); err != nil {
		return nil, fmt.Errorf("claiming a job: %w", err)
	}
	switch c.verdict {
	case "ended":
		return nil, ErrEnded
	case "busy":
		return nil, ErrBusy
	}
	jobs, err := s.Jobs(ctx, []int64{c.job})
	if err != nil {
		return nil, err
	}
	job := jobs[0]
	job.worker, job.claim = c.worker, c.claim
	return job, nil
}

// A command that is run again sends every document again, so a plain repeat of one
// that has ended is handled here too, and not one at a time by resubmitAndClaim.
const insertNewJobs = `
	WITH given AS MATERIALIZED (
		SELECT nextval('winnow_private.job_id_seq') AS id, *
		FROM unnest($1::integer[], $2::text[], $3::bytea[], $4::timestamptz[], $5::bigint[], $6::text[], $7::boolean[],
		            $8::bigint[], $9::bigint[], $10::text[], $11::bytea[], $12::text[], $13::text[], $14::text[])
		     AS u(batch, document_id, digest, submitted_at, sequence, version, pinned, worker, claim, text, raw, meta, images, media_type)
	), added AS (
		INSERT INTO winnow_private.job (id, batch, document_id, digest, submitted_at, sequence, version, worker, claim)
		OVERRIDING SYSTEM VALUE
		SELECT id, batch, document_id, digest, submitted_at, sequence,
		       coalesce((SELECT b.version FROM winnow_private.batch b WHERE pinned AND b.id = batch), version),
		       worker, claim
		FROM given
		ON CONFLICT (batch, document_id) WHERE latest DO NOTHING
		RETURNING claim, id, version
	), documents AS (
		INSERT INTO winnow_private.document (job, text, raw, meta, images, media_type)
		SELECT id, text, raw, meta::json, images::json, media_type FROM given
		WHERE (id IN (SELECT id FROM added)) IS TRUE -- so written, it is a hash table, whatever number of rows was planned for
	), repeated AS (
		UPDATE winnow_private.job j SET submitted_at = g.submitted_at, sequence = g.sequence
		FROM given g
		WHERE (SELECT count(*) FROM added) < cardinality($1) AND g.media_type IS NULL
		  AND j.batch = g.batch AND j.document_id = g.document_id AND j.latest AND j.digest = g.digest AND j.status <> 'pending'
		  AND (g.submitted_at, g.sequence) > (j.submitted_at, j.sequence)
		  AND (SELECT octet_length(d.text) = octet_length(g.text) AND d.meta::text IS NOT DISTINCT FROM g.meta
		       FROM winnow_private.document d WHERE d.job = j.id)
		RETURNING g.claim, j.id, j.version
	)
	SELECT *, 'claimed' FROM added UNION ALL SELECT *, 'ended' FROM repeated`

func (s *Store) queueSubmits(b *pgx.Batch, submits []*claimWrite) {
	if len(submits) == 0 {
		return
	}
	// In key order, two workers with the same documents cannot deadlock.
	slices.SortFunc(submits, func(a, b *claimWrite) int {
		return cmp.Or(cmp.Compare(a.Batch, b.Batch), cmp.Compare(a.Document.ID, b.Document.ID), cmp.Compare(a.Sequence, b.Sequence))
	})
	byClaim := make(map[int64]*claimWrite, len(submits))
	args := columns(submits, func(c *claimWrite) []any {
		c.job, c.verdict = 0, "" // an earlier try may have been rolled back
		byClaim[c.claim] = c
		doc := c.Document
		return []any{
			int32(c.Batch), doc.ID, c.Digest[:], c.SubmittedAt, int64(c.Sequence), c.Version, c.Pinned,
			int64(c.worker), c.claim, db.Text(doc.Text), rawIfAltered(doc.Text), jsonOrNull(doc.Meta), jsonOrNull(c.images), c.mediaType(),
		}
	})
	b.Queue(s.sql(insertNewJobs), args...).Query(func(rows pgx.Rows) error {
		var (
			claim, job       int64
			version, verdict string
		)
		_, err := pgx.ForEachRow(rows, []any{&claim, &job, &version, &verdict}, func() error {
			c := byClaim[claim]
			c.job, c.version, c.verdict = job, version, verdict
			return nil
		})
		return err
	})
}

const resubmitAndClaim = `
	SELECT job, winnow_private.claim(job, $12, $13)
	FROM winnow_private.resubmit($1, $2, $3, $4, $5, $6, $15, $17, $18,
		coalesce((SELECT v.reads_meta FROM winnow_private.batch b JOIN winnow_private.version v ON v.id = b.version WHERE $11 AND b.id = $1), $7),
		$16, $14, $8, $9,
		coalesce((SELECT version FROM winnow_private.batch WHERE $11 AND id = $1), $10)) AS job`

func (s *Store) queueResubmit(b *pgx.Batch, c *claimWrite) {
	doc := c.Document
	b.Queue(s.sql(resubmitAndClaim),
		c.Batch, doc.ID, c.Digest[:], db.Text(doc.Text), rawIfAltered(doc.Text), jsonOrNull(doc.Meta),
		c.MetaMatters, c.SubmittedAt, int64(c.Sequence), c.Version, c.Pinned, c.worker, c.claim, c.DigestOnly, jsonOrNull(c.images),
		textOrNull(c.ScopeField), c.mediaType(), c.FormerDigest,
	).QueryRow(func(row pgx.Row) error { return row.Scan(&c.job, &c.verdict) })
}

// The job must be of the batch that the message came to, since any client can send one.
const claimShelved = `
	SELECT winnow_private.claim((SELECT id FROM winnow_private.job WHERE id = $1 AND batch = $2), $3, $4)`

func (s *Store) queueWake(b *pgx.Batch, c *claimWrite) {
	b.Queue(s.sql(claimShelved), c.job, c.Batch, c.worker, c.claim).
		QueryRow(func(row pgx.Row) error { return row.Scan(&c.verdict) })
}
