package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
)

// Keys returns the key under which a batch has each document, or will have it. That is the
// document's own, except for a file that the batch has under another id.
func (s *Store) Keys(ctx context.Context, batch BatchID, documents []Content) ([]Key, error) {
	keys := make([]Key, len(documents))
	for i, d := range documents {
		keys[i] = d.Key
	}
	if !slices.ContainsFunc(documents, func(d Content) bool { return d.Path != "" }) {
		return keys, nil
	}
	args := columns(documents, func(d Content) []any { return []any{textOrNull(d.Path), db.Text(d.ID), d.Digest[:]} })
	ids, err := db.LookUp(ctx, s.pool, pgx.RowTo[string], `
		SELECT CASE WHEN path IS NULL THEN id ELSE winnow_private.file_id($4, path, id, digest) END
		FROM unnest($1::text[], $2::text[], $3::bytea[]) WITH ORDINALITY AS d(path, id, digest, place) ORDER BY place`,
		append(args, batch)...)
	if err != nil {
		return nil, fmt.Errorf("finding the files' ids: %w", err)
	}
	for i, id := range ids {
		keys[i].ID = id
	}
	return keys, nil
}

// registerFile returns the id under which the batch has a submitted file from now on.
func (s *Store) registerFile(ctx context.Context, sub Submission) (id string, err error) {
	err = s.commit(ctx, &write{other: func(b *pgx.Batch) {
		b.Queue(s.sql(`SELECT winnow_private.register_file($1, $2, $3, $4)`), sub.Batch, db.Text(sub.Path), sub.Document.ID, sub.Digest[:]).
			QueryRow(func(row pgx.Row) error { return row.Scan(&id) })
	}})
	return id, err
}
