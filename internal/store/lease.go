package store

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
)

// Lease says that a command is at work on a batch.
type Lease struct {
	Holder WorkerID
	Batch  BatchID
	// Length is how long the lease holds after it was last renewed.
	Length  time.Duration
	Command string
	// Setup is all that decides how the command does a document. Only leases with the same one can share a batch.
	Setup string
}

const selectLeases = `
	SELECT holder, batch, length, command, setup FROM winnow_private.batch_lease
	WHERE greatest(renewed_at, pg_postmaster_start_time()) + length > clock_timestamp()`

// TakeLease takes or renews a lease. If the batch has leases with another setup, it returns those instead.
func (s *Store) TakeLease(ctx context.Context, l Lease) (conflicts []Lease, err error) {
	const conflicting = selectLeases + ` AND batch = $1 AND setup <> $2`
	b := &pgx.Batch{}
	b.Queue(asyncCommit)
	b.Queue(s.sql(`SELECT FROM winnow_private.batch WHERE id = $1 FOR NO KEY UPDATE`), l.Batch)
	b.Queue(s.sql(conflicting), l.Batch, l.Setup).Query(collectInto(&conflicts, pgx.RowToStructByPos[Lease]))
	b.Queue(s.sql(`
		INSERT INTO winnow_private.batch_lease (batch, setup, holder, length, command, renewed_at)
		SELECT $1::integer, $2::text, $3::bigint, $4::interval, $5::text, clock_timestamp() WHERE NOT EXISTS (`+conflicting+`)
		ON CONFLICT (holder) DO UPDATE SET renewed_at = excluded.renewed_at`), l.Batch, l.Setup, l.Holder, l.Length, l.Command)
	if err := s.pool.SendBatch(ctx, b).Close(); err != nil {
		return nil, fmt.Errorf("taking a lease on the batch: %w", err)
	}
	return conflicts, nil
}

// EndLease ends a holder's lease, and clears away those that lapsed long ago.
func (s *Store) EndLease(ctx context.Context, holder WorkerID) error {
	err := s.exec(ctx, `
		DELETE FROM winnow_private.batch_lease WHERE holder = $1 OR renewed_at + length < now() - interval '1 day'`, holder)
	return db.Wrap("ending a lease on the batch", err)
}

// Leases lists the leases that have not lapsed.
func (s *Store) Leases(ctx context.Context) ([]Lease, error) {
	rows, _ := s.pool.Query(ctx, s.sql(selectLeases))
	leases, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Lease])
	return leases, db.Wrap("listing the commands that are at work", err)
}
