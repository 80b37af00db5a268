package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
)

type (
	// Queue is a kind of work that people are handed.
	Queue = db.Queue
	// Reviewer is a person at work on one of a batch's queues.
	Reviewer = db.Reviewer
	// Item is what a person is handed.
	Item = db.Item
)

// reviewLeaseLength is how long a record stays with a person after her last sign of activity.
const reviewLeaseLength = 5 * time.Minute

// These statements take [db.Reviewer.Args].
const (
	lockReviewLeases = `SELECT pg_advisory_xact_lock('winnow_private.review_lease'::regclass::oid::integer, $1)`
	withLiveLeases   = `WITH live AS (SELECT * FROM winnow_private.review_lease WHERE batch = $1 AND expires_at > clock_timestamp())`
	insertLease      = `INSERT INTO winnow_private.review_lease AS l (batch, queue, person, job, path, expires_at)`

	leaseFirst = withLiveLeases + `, offered AS (
			SELECT * FROM unnest($5::bigint[], $6::text[]) WITH ORDINALITY AS item(job, path, place)
		), chosen AS (
			SELECT * FROM offered WHERE job NOT IN (SELECT job FROM live WHERE person <> $3)
			ORDER BY (job, path) IN (SELECT job, path FROM live WHERE queue = $2 AND person = $3) DESC, place LIMIT 1
		), taken AS (
			` + insertLease + ` SELECT $1, $2, $3, job, path, clock_timestamp() + $4::interval FROM chosen
			ON CONFLICT (batch, queue, person) DO UPDATE SET job = excluded.job, path = excluded.path, expires_at = excluded.expires_at
		), ended AS (
			DELETE FROM winnow_private.review_lease WHERE batch = $1 AND queue = $2 AND person = $3 AND NOT EXISTS (SELECT FROM chosen)
		)
		SELECT coalesce((SELECT place FROM chosen), 0) - 1,
		       ARRAY(SELECT DISTINCT person FROM live WHERE person <> $3 AND job IN (SELECT job FROM offered) ORDER BY 1)`

	// A renewal that arrives after she has gone on to another record must not take that one from her.
	renewLease = withLiveLeases + `, others AS (
			SELECT DISTINCT person FROM live WHERE person <> $3 AND job = $5
		), taken AS (
			` + insertLease + ` SELECT $1, $2, $3, $5, $6, clock_timestamp() + $4::interval WHERE NOT EXISTS (SELECT FROM others)
			ON CONFLICT (batch, queue, person) DO UPDATE SET job = excluded.job, path = excluded.path, expires_at = excluded.expires_at
			WHERE (l.job, l.path) = (excluded.job, excluded.path) OR l.expires_at <= clock_timestamp()
		)
		SELECT ARRAY(SELECT person FROM others ORDER BY 1)`
)

// LeaseFirst leases to a reviewer the item that she has already or, failing that, the first whose job nobody else has.
// It replaces her lease in that queue. It returns the index of the item, or -1, and the other people who have some of them.
func (s *Store) LeaseFirst(ctx context.Context, r Reviewer, items []Item) (index int, others []string, err error) {
	jobs, paths := make([]int64, len(items)), make([]string, len(items))
	for i, item := range items {
		jobs[i], paths[i] = item.Job, db.Text(item.Path)
	}
	err = s.changeLeases(ctx, r.Batch, leaseFirst, r.Args(reviewLeaseLength, jobs, paths), &index, &others)
	return index, others, db.Wrap("taking a lease on a record", err)
}

// RenewLease extends a reviewer's lease on an item, or takes it again if it has expired. If others have the job, it names them.
func (s *Store) RenewLease(ctx context.Context, r Reviewer, item Item) (others []string, err error) {
	err = s.changeLeases(ctx, r.Batch, renewLease, r.Args(reviewLeaseLength, item.Job, db.Text(item.Path)), &others)
	return others, db.Wrap("renewing a lease on a record", err)
}

// changeLeases runs a statement of one row while no other hands out the batch's records.
func (s *Store) changeLeases(ctx context.Context, batch BatchID, statement string, args []any, into ...any) error {
	b := &pgx.Batch{}
	b.Queue(asyncCommit)
	b.Queue(s.sql(lockReviewLeases), batch)
	b.Queue(s.sql(statement), args...).QueryRow(func(row pgx.Row) error { return row.Scan(into...) })
	return s.pool.SendBatch(ctx, b).Close()
}

// EndLeasesOn ends a person's leases on a document.
func (s *Store) EndLeasesOn(ctx context.Context, batch BatchID, person, id string) error {
	return db.Wrap("ending a lease on a record", s.exec(ctx, `
		DELETE FROM winnow_private.review_lease l
		WHERE batch = $1 AND person = $2 AND (SELECT document_id FROM winnow_private.job WHERE id = l.job) = $3`,
		batch, db.Text(person), db.Text(id)))
}

// EndLeasesOf ends a person's leases on the records of every batch.
func (s *Store) EndLeasesOf(ctx context.Context, person string) error {
	return db.Wrap("ending a person's leases", s.exec(ctx, `DELETE FROM winnow_private.review_lease WHERE person = $1`, db.Text(person)))
}

// Skip keeps a document's question, or one of its values, out of a reviewer's queue.
func (s *Store) Skip(ctx context.Context, r Reviewer, id, path string) error {
	return db.Wrap("skipping an item", s.exec(ctx, `
		INSERT INTO winnow_private.skipped (batch, queue, person, job, path)
		SELECT $1, $2, $3, id, $5 FROM winnow_private.job WHERE batch = $1 AND document_id = $4 AND latest
		ON CONFLICT DO NOTHING`, r.Args(db.Text(id), db.Text(path))...))
}

// ForgetSkips puts all that a reviewer has skipped back in her queue.
func (s *Store) ForgetSkips(ctx context.Context, r Reviewer) error {
	return db.Wrap("bringing back what was skipped",
		s.exec(ctx, `DELETE FROM winnow_private.skipped WHERE batch = $1 AND queue = $2 AND person = $3`, r.Args()...))
}
