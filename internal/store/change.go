package store

import (
	"context"

	"winnow/internal/store/internal/db"
)

// NumberChanges gives the changes that are committed their positions in the log, and returns the last position.
// It waits for no open transaction. With nothing new, or on a read-only connection, it writes nothing.
func (s *Store) NumberChanges(ctx context.Context) (last int64, err error) {
	err = s.pool.QueryRow(ctx, s.sql(`SELECT winnow_private.number_changes()`)).Scan(&last)
	return last, db.Wrap("numbering changes", err)
}

// compactChanges keeps only the last change of each of a batch's jobs, and one for all that are pruned.
func (s *Store) compactChanges(ctx context.Context, batch BatchID) error {
	return db.Wrap("compacting the log of changes", s.exec(ctx, `SELECT winnow_private.compact_changes($1)`, batch))
}
