package report

import (
	"context"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
)

// Funnel counts the documents that have a record or a reject, by what it took to end them.
// Kept are those that were asked for new fields, and stay as they were.
type Funnel struct{ Cached, FirstTry, Repaired, Reasked, Recovered, Fallbacks, ByReader, Corrected, Kept, Rejected int64 }

// Stage names the count of a [Funnel] that a document belongs to. It is empty for one with no record and no reject.
type Stage string

// Add counts n documents of a stage.
func (f *Funnel) Add(stage Stage, n int64) {
	switch stage {
	case "cached":
		f.Cached += n
	case "first_try":
		f.FirstTry += n
	case "repaired":
		f.Repaired += n
	case "reasked":
		f.Reasked += n
	case "recovered":
		f.Recovered += n
	case "fallback":
		f.Fallbacks += n
	case "reader":
		f.ByReader += n
	case "corrected":
		f.Corrected += n
	case "kept":
		f.Kept += n
	case "rejected":
		f.Rejected += n
	}
}

const (
	// stageOfJob is the [Stage] of a job j.
	stageOfJob = `CASE j.status
		WHEN 'rejected' THEN 'rejected'
		WHEN 'succeeded' THEN coalesce((SELECT stage FROM winnow_private.job_stage WHERE batch = j.batch AND job = j.id), 'first_try')
		ELSE '' END`

	// A record that has no row in job_stage came from the first try.
	selectFunnel = `
		WITH noted AS (SELECT stage, count(*) AS jobs FROM winnow_private.job_stage WHERE batch = $1 AND latest GROUP BY stage)
		SELECT stage, jobs FROM noted
		UNION ALL
		SELECT rest.* FROM winnow_private.batch_total, LATERAL (
			VALUES ('first_try', (succeeded - (SELECT coalesce(sum(jobs), 0) FROM noted))::bigint), ('rejected', rejected)
		) rest WHERE batch = $1`
)

// Funnel is all zeros for a batch that the ledger does not have.
func (r *Reader) Funnel(ctx context.Context, batch db.BatchID) (funnel Funnel, err error) {
	type count struct {
		Stage     Stage
		Documents int64
	}
	counts, err := db.Scan(ctx, r.pool, pgx.RowToStructByPos[count], selectFunnel, batch)
	for _, c := range counts {
		funnel.Add(c.Stage, c.Documents)
	}
	return funnel, db.Wrap("reading the funnel", err)
}
