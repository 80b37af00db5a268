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
	images, err := db.LookUp(ctx, r.pool, func(row pgx.CollectableRow) (image llm.Image, err error) {
		err = row.Scan(&image.MediaType, &image.Data)
		return image, err
	}, `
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

// StoredFile names a file that the ledger has.
type StoredFile struct {
	// Job is a job that was converted from it.
	Job    int64
	Digest []byte
}

// FileOf finds the file of the revision of a document that has a digest or, with none, of the latest. It does not load the file.
func (r *Reader) FileOf(ctx context.Context, batch db.BatchID, id string, digest []byte) (StoredFile, error) {
	files, err := db.LookUp(ctx, r.pool, pgx.RowToStructByPos[StoredFile], `
		SELECT id, digest FROM (
			SELECT id, digest FROM winnow_private.job WHERE batch = $1 AND document_id = $2 AND latest AND $3::bytea IN ('', digest)
			UNION ALL
			SELECT id, digest FROM winnow_private.job WHERE batch = $1 AND document_id = $2 AND NOT latest AND digest = $3
		) j WHERE `+db.HasOriginal+` LIMIT 1`, batch, db.Text(id), append([]byte{}, digest...))
	if err != nil {
		return StoredFile{}, fmt.Errorf("looking for a file: %w", err)
	}
	if len(files) == 0 {
		return StoredFile{}, fmt.Errorf("the document's file is %w", db.ErrNotFound)
	}
	return files[0], nil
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
