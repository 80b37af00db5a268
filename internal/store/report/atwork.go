package report

import (
	"context"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
)

// AtWork is a person who has one of a batch's documents open.
type AtWork struct {
	Name  string
	Queue db.Queue
	ID    string
}

// PeopleAtWork lists by name those who hold a lease in a batch, each with the one that she took or renewed last.
func (r *Reader) PeopleAtWork(ctx context.Context, batch db.BatchID) ([]AtWork, error) {
	people, err := db.LookUp(ctx, r.pool, pgx.RowToStructByPos[AtWork], `
		SELECT DISTINCT ON (person) person, queue, (SELECT document_id FROM winnow_private.job WHERE id = l.job)
		FROM winnow_private.review_lease l WHERE batch = $1 AND expires_at > now() AND EXISTS (SELECT FROM winnow_private.job WHERE id = l.job)
		ORDER BY person, expires_at DESC`, batch)
	return people, db.Wrap("reading who is at work", err)
}
