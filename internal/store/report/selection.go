package report

import (
	"context"

	"github.com/jackc/pgx/v5"

	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
)

// Selection picks ended jobs of a batch. With no field set it picks the rejects,
// and each field that is set narrows it.
type Selection struct {
	// Reasons, and the Field and Kind of a row of the view problems, pick among rejects.
	Reasons     []string
	Field, Kind string
	// Fallbacks picks the records that fallback models gave, in place of the rejects.
	Fallbacks bool
	// IDs picks these documents, whether they were rejected or not.
	IDs []string
}

// Selected is a job that a Selection has picked.
type Selected struct {
	Job    int64
	ID     string
	Digest []byte
	Status extract.Status
	// Corrected says that its record is a person's.
	Corrected bool
	// HasDocument is false if the ledger has no readable document for it.
	HasDocument bool
}

// Key is the job's key in its batch.
func (s Selected) Key() db.Key { return db.Key{ID: s.ID, Digest: [16]byte(s.Digest)} }

const selectForReplay = `
	SELECT id, document_id, digest, status, ` + db.IsCorrected + `, NOT ` + db.LacksDocument + `
	FROM winnow_private.job j
	WHERE batch = $1 AND latest AND status IN ('succeeded', 'rejected')
	  AND CASE WHEN $2 THEN fallback WHEN $3::text[] IS NULL THEN status = 'rejected' ELSE true END
	  AND ($3 IS NULL OR document_id = ANY($3))
	  AND ($4::text[] IS NULL OR reason = ANY($4))
	  AND ($5 = '' AND $6 = '' OR EXISTS (
		SELECT FROM winnow.problems p WHERE p.job = j.id AND $5 IN ('', p.field, p.path) AND $6 IN ('', p.kind)))
	ORDER BY submitted_at, sequence`

// Select calls use for each job that a selection picks, in the order of submission.
func (r *Reader) Select(ctx context.Context, batch db.BatchID, choice Selection, use func(Selected) error) error {
	var ids []string
	for _, id := range choice.IDs {
		ids = append(ids, db.Text(id))
	}
	// It is planned for these particular arguments, since they decide which index serves.
	rows, _ := r.pool.Query(ctx, r.pool.SQL(selectForReplay), pgx.QueryExecModeDescribeExec,
		batch, choice.Fallbacks, ids, choice.Reasons, db.Text(choice.Field), db.Text(choice.Kind))
	var job Selected
	_, err := pgx.ForEachRow(rows, []any{&job.Job, &job.ID, &job.Digest, &job.Status, &job.Corrected, &job.HasDocument},
		func() error { return use(job) })
	return db.Wrap("selecting jobs", err)
}
