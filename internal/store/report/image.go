package report

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"winnow/internal/llm"
	"winnow/internal/store/internal/db"
)

// Image loads one image of a document's latest revision. n counts from 1.
func (r *Reader) Image(ctx context.Context, batch db.BatchID, id string, n int) (llm.Image, error) {
	images, err := db.LookUp(ctx, r.pool, pgx.RowToStructByPos[llm.Image], `
		SELECT media_type, bytes FROM winnow.images
		WHERE job = (SELECT id FROM winnow_private.job WHERE batch = $1 AND document_id = $2 AND latest) AND n = $3`,
		batch, db.Text(id), n)
	if err != nil {
		return llm.Image{}, fmt.Errorf("loading an image: %w", err)
	}
	if len(images) == 0 {
		return llm.Image{}, fmt.Errorf("image %d of %q is %w", n, id, db.ErrNotFound)
	}
	return images[0], nil
}

// Original loads the file that a job was converted from.
func (r *Reader) Original(ctx context.Context, job int64) (data []byte, err error) {
	found, err := db.LookUp(ctx, r.pool, func(row pgx.CollectableRow) (struct{}, error) {
		return struct{}{}, row.Scan(nil, &data)
	}, db.SelectOriginal, job)
	if err == nil && len(found) == 0 {
		return nil, fmt.Errorf("the document's file is %w", db.ErrNotFound)
	}
	return data, db.Wrap("loading a file", err)
}
