package report

import (
	"cmp"
	"context"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
)

// RejectFilter narrows a batch's rejects.
type RejectFilter struct {
	Cause
	// Search is text that the id, the error or the document must hold, in any case.
	Search string
}

func (f RejectFilter) args(batch db.BatchID, more ...any) []any {
	return append([]any{batch, db.Text(f.Reason), db.Text(f.Kind), db.Text(f.Field), db.Text(f.Search)}, more...)
}

// The cause is matched as in selectForReplay, so that a replay takes what is listed.
const fromFilteredRejects = `
	FROM winnow_private.job j
	WHERE batch = $1 AND latest AND status = 'rejected' AND $2 IN ('', reason)
	  AND ($3 = '' AND $4 = '' OR EXISTS (
		SELECT FROM winnow.problems p WHERE p.job = j.id AND $3 IN ('', p.kind) AND $4 IN ('', p.field, p.path)))
	  AND ($5 = '' OR strpos(lower(document_id COLLATE "default"), lower($5)) > 0 OR strpos(lower(error), lower($5)) > 0
	       OR (SELECT strpos(lower(text), lower($5)) > 0 FROM winnow_private.document WHERE job = j.id))`

// ListedReject is a reject with the start of its error and of its document.
type ListedReject struct{ ID, Error, Document string }

// ListRejects returns a page of the rejects that pass a filter, oldest first. The
// total counts them all, or is 0 if the page is past their end.
func (r *Reader) ListRejects(ctx context.Context, batch db.BatchID, f RejectFilter, offset, limit int) (page []ListedReject, total int64, err error) {
	page, err = db.Scan(ctx, r.pool, func(row pgx.CollectableRow) (l ListedReject, err error) {
		err = row.Scan(&l.ID, &l.Error, &l.Document, &total)
		return l, err
	}, `
		SELECT j.document_id, left(coalesce(j.error, ''), 300), left(d.text, 300), page.total
		FROM (SELECT id, count(*) OVER () AS total`+fromFilteredRejects+` ORDER BY id OFFSET $6 LIMIT $7) page
		JOIN winnow_private.job j ON j.id = page.id
		JOIN winnow_private.document d ON d.job = page.id
		ORDER BY page.id`, f.args(batch, offset, limit)...)
	return page, total, db.Wrap("listing the rejects", err)
}

// AdjacentReject returns the id of the nearest reject after a document, or before it, that
// passes a filter. The document itself need not be a reject any more. With none, the id is empty.
func (r *Reader) AdjacentReject(ctx context.Context, batch db.BatchID, f RejectFilter, id string, before bool) (string, error) {
	const here = `(SELECT id FROM winnow_private.job WHERE batch = $1 AND document_id = $6 AND latest)`
	side := ` AND id > ` + here + ` ORDER BY id LIMIT 1`
	if before {
		side = ` AND id < ` + here + ` ORDER BY id DESC LIMIT 1`
	}
	ids, err := db.Scan(ctx, r.pool, pgx.RowTo[string], `SELECT document_id`+fromFilteredRejects+side, f.args(batch, db.Text(id))...)
	return cmp.Or(ids...), db.Wrap("finding the next reject", err)
}
