package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// exec runs one statement, written for the default namespace, whose result is not wanted.
func (s *Store) exec(ctx context.Context, statement string, args ...any) error {
	_, err := s.pool.Exec(ctx, s.sql(statement), args...)
	return err
}

// sendWithRetries runs as one transaction what queue adds. It calls queue again for each try.
func (s *Store) sendWithRetries(ctx context.Context, queue func(*pgx.Batch)) error {
	return s.withRetries(ctx, func(ctx context.Context) error {
		b := &pgx.Batch{}
		queue(b)
		return s.pool.SendBatch(ctx, b).Close()
	})
}

// collectInto reads the rows of a queued statement into a list.
func collectInto[T any](list *[]T, scan pgx.RowToFunc[T]) func(pgx.Rows) error {
	return func(rows pgx.Rows) (err error) {
		*list, err = pgx.CollectRows(rows, scan)
		return err
	}
}
