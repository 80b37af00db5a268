package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
)

// Replacement is a job that a submission would replace in the results.
type Replacement struct {
	// Index is the submission's position in the list that was given.
	Index int
	Job   int64
	Key   Key
	// Earlier is the earlier revision that has the submission's content and would come back, or 0.
	Earlier int64
	// MayStand says that the job was last submitted under format version 1, and that its meta is no reason to replace it.
	MayStand bool
}

// A job that was cancelled, or rejected with no call, has nothing to lose.
const isWorthKeeping = `j.status <> 'cancelled' AND (j.status <> 'rejected' OR EXISTS (SELECT FROM winnow_private.attempt WHERE job = j.id))`

// The SQL function resubmit decides what makes a new revision, and this must agree with it.
const selectReplacements = `
	SELECT d.place - 1, j.id, j.document_id, j.digest,
	       (SELECT coalesce(max(e.id), 0) FROM winnow_private.job e
	        WHERE e.batch = $4 AND e.document_id = d.id AND NOT e.latest AND e.digest = d.digest AND (NOT $5 AND $6::text IS NULL OR (
	          SELECT (NOT $5 OR meta::text IS NOT DISTINCT FROM d.meta) AND meta ->> $6 IS NOT DISTINCT FROM d.meta::json ->> $6
	          FROM winnow_private.document WHERE job = e.id))),
	       j.submitted_at < (SELECT files_since FROM winnow_private.ledger) AND NOT ` + metaReplaces + `
	FROM unnest($1::text[], $2::bytea[], $3::text[]) WITH ORDINALITY AS d(id, digest, meta, place),
	LATERAL (SELECT * FROM winnow_private.job WHERE batch = $4 AND document_id = d.id AND latest LIMIT 1) j
	WHERE ` + isWorthKeeping + `
	  AND (j.digest <> d.digest OR ` + metaReplaces + `)`

const metaReplaces = `(($5 OR $6 IS NOT NULL) AND (
	SELECT $5 AND meta::text IS DISTINCT FROM d.meta OR meta ->> $6 IS DISTINCT FROM d.meta::json ->> $6
	FROM winnow_private.document WHERE job = j.id))`

// Replacements lists the jobs that some documents would replace, were they submitted.
func (s *Store) Replacements(ctx context.Context, batch BatchID, documents []Content, meta MetaUse) ([]Replacement, error) {
	if len(documents) == 0 {
		return nil, nil
	}
	args := columns(documents, func(d Content) []any { return []any{db.Text(d.ID), d.Digest[:], jsonOrNull(d.Meta)} })
	found, err := db.LookUp(ctx, s.pool, func(row pgx.CollectableRow) (r Replacement, err error) {
		var digest []byte
		err = row.Scan(&r.Index, &r.Job, &r.Key.ID, &digest, &r.Earlier, &r.MayStand)
		copy(r.Key.Digest[:], digest)
		return r, err
	}, selectReplacements, append(args, batch, meta.MetaMatters, textOrNull(meta.ScopeField))...)
	return found, db.Wrap("looking for documents that would be replaced", err)
}
