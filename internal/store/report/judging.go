package report

import (
	"context"

	"github.com/jackc/pgx/v5"

	"winnow/internal/accuracy/certify"
	"winnow/internal/store/internal/db"
)

// CountHeld counts the held values of a job's record.
func (r *Reader) CountHeld(ctx context.Context, job int64) (n int, err error) {
	err = r.pool.QueryRow(ctx, r.pool.SQL(`SELECT count(*) FROM winnow_private.held_value WHERE job = $1`), job).Scan(&n)
	return n, db.Wrap("counting the held values", err)
}

// Standing is how the sample of a batch's certificate stood when its verdicts were last counted.
type Standing struct {
	Batch   db.BatchID    `json:"-"`
	State   certify.State `json:"sample"`
	Target  float64       `json:"target"`
	Sampled int           `json:"sampled"`
	Planned int           `json:"planned"`
	// Changed says that records have changed since the sample was drawn.
	Changed bool `json:"changed"`
}

// Only the records that have ended since the draw are compared.
const selectStandings = `
	SELECT c.batch, c.state, c.target, c.sampled, c.planned,
	       EXISTS (SELECT FROM winnow_private.changed_job WHERE batch = c.batch AND coalesce(finished_at, 'infinity') >
	                   (SELECT drawn_at FROM winnow_private.sample WHERE id = c.sample))
	FROM winnow_private.certificate c WHERE c.in_force AND c.batch = ANY($1)`

// AddStandings fills in the certificates of those batches that have one.
func (r *Reader) AddStandings(ctx context.Context, batches []BatchSummary) error {
	ids, byID := make([]db.BatchID, len(batches)), map[db.BatchID]*BatchSummary{}
	for i, b := range batches {
		ids[i], byID[b.ID] = b.ID, &batches[i]
	}
	standings, err := db.Scan(ctx, r.pool, pgx.RowToAddrOfStructByPos[Standing], selectStandings, ids)
	for _, s := range standings {
		byID[s.Batch].Certificate = s
	}
	return db.Wrap("reading the certificates", err)
}
