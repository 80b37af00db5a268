package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
)

// DueBatch is a batch that has shelved jobs which are due.
type DueBatch struct {
	Batch      BatchID
	Task, Name string
}

// DueBatches lists the batches whose shelved jobs can go on now.
func (s *Store) DueBatches(ctx context.Context) ([]DueBatch, error) {
	// It steps through the index from one batch's earliest job to the next's, so batches with none cost nothing.
	return db.LookUp(ctx, s.pool, pgx.RowToStructByPos[DueBatch], `
		WITH RECURSIVE earliest AS (
			(SELECT batch, due_at FROM winnow_private.job WHERE due_at IS NOT NULL ORDER BY batch, due_at LIMIT 1)
			UNION ALL
			SELECT following.* FROM earliest e, LATERAL (
				SELECT batch, due_at FROM winnow_private.job WHERE due_at IS NOT NULL AND batch > e.batch ORDER BY batch, due_at LIMIT 1
			) following
		)
		SELECT b.id, b.task, b.name FROM earliest e JOIN winnow_private.batch b ON b.id = e.batch
		WHERE e.due_at <= now() AND b.state IN ('active', 'cancelled')`)
}

// WakeDue passes some of a batch's due jobs to publish, and returns how many. If
// that succeeds they are not due again for a long while: their messages are
// durable, and may have a long queue ahead of them. Nor do they count as shelved,
// or each would be counted once as a job and once as a queued message.
func (s *Store) WakeDue(ctx context.Context, batch BatchID, publish func(jobs []int64) error) (int, error) {
	var jobs []int64
	err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) (err error) {
		if _, err := tx.Exec(ctx, limitIdleTime, "10s"); err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, s.sql(`
			UPDATE winnow_private.job SET due_at = now() + interval '15 minutes', waits_for = NULL, shelved = false
			WHERE id = ANY(ARRAY(
				SELECT id FROM winnow_private.job WHERE batch = $1 AND due_at <= now()
				ORDER BY due_at LIMIT 1000 FOR NO KEY UPDATE SKIP LOCKED))
			RETURNING id`), batch)
		if jobs, err = pgx.CollectRows(rows, pgx.RowTo[int64]); err != nil {
			return err
		}
		return publish(jobs)
	})
	if err != nil {
		return 0, fmt.Errorf("waking shelved jobs: %w", err)
	}
	return len(jobs), nil
}

// PostponeWoken keeps a batch's jobs that have been woken from being woken again for now.
func (s *Store) PostponeWoken(ctx context.Context, batch BatchID) error {
	err := s.exec(ctx, `
		UPDATE winnow_private.job SET due_at = now() + interval '15 minutes'
		WHERE id = ANY(ARRAY(
			SELECT id FROM winnow_private.job WHERE batch = $1 AND due_at <= now() + interval '1 minute' AND NOT shelved
			FOR NO KEY UPDATE SKIP LOCKED))`, batch)
	return db.Wrap("waking shelved jobs", err)
}
