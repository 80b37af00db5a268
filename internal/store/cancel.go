package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// CancelShelved ends the shelved jobs of a cancelled batch, and reports whether it is still cancelled.
// Those that were once shelved and have lost their worker are among them: they may have no message left.
func (s *Store) CancelShelved(ctx context.Context, batch BatchID) (isCancelled bool, err error) {
	b := &pgx.Batch{}
	b.Queue(s.sql(`SELECT state = 'cancelled' FROM winnow_private.batch WHERE id = $1 FOR NO KEY UPDATE`), batch).
		QueryRow(func(row pgx.Row) error { return row.Scan(&isCancelled) })
	b.Queue(s.sql(`
		UPDATE winnow_private.job j SET
			status = 'cancelled', finished_at = now(), shelved = false, due_at = NULL, waits_for = NULL, worker = NULL, claim = NULL
		WHERE batch = $1 AND due_at IS NOT NULL AND status = 'pending'
		  AND NOT EXISTS (SELECT FROM winnow_private.worker w WHERE w.id = j.worker)
		  AND (SELECT state = 'cancelled' FROM winnow_private.batch WHERE id = $1)`), batch)
	if err := s.pool.SendBatch(ctx, b).Close(); err != nil {
		return false, fmt.Errorf("cancelling the shelved jobs: %w", err)
	}
	return isCancelled, nil
}
