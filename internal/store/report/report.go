// Package report has the ledger's read-only queries: what a batch or a job looks like, what it
// has cost, and why documents were rejected. It does not import the write path, so it cannot use it.
package report

import (
	"context"

	"winnow/internal/store/internal/db"
	"winnow/internal/task"
)

// Reader reads one namespace's ledger. It is safe for concurrent use.
type Reader struct {
	pool    *db.Pool
	version func(ctx context.Context, id string) (*task.Version, error)
}

// NewReader returns a Reader that loads task versions with version.
func NewReader(pool *db.Pool, version func(ctx context.Context, id string) (*task.Version, error)) *Reader {
	return &Reader{pool, version}
}
