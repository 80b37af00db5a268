package store

import (
	"context"

	"winnow/internal/store/internal/db"
)

// NoteAuditDraw puts a job in its batch's audit, from which only a verdict takes it.
func (s *Store) NoteAuditDraw(ctx context.Context, job int64) error {
	return db.Wrap("drawing a record", s.exec(ctx, `INSERT INTO winnow_private.audit_draw (job) VALUES ($1) ON CONFLICT DO NOTHING`, job))
}
