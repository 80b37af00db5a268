package report

import (
	"context"

	"github.com/jackc/pgx/v5"

	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
)

// The examples of a symptom are its latest rejects, those with different messages first.
// Their texts keep one character more than is shown, so that the reader can tell that they were cut.
const selectSymptoms = `
	WITH latest AS MATERIALIZED (
		SELECT id, finished_at FROM winnow_private.job
		WHERE batch = $1 AND status = 'rejected' AND latest ORDER BY finished_at DESC, id DESC LIMIT $2
	), found AS (
		SELECT DISTINCT ON (p.reason, p.kind, p.field, p.job)
		       p.reason, p.kind, coalesce(p.field, '') AS field, p.job, p.id, coalesce(p.message, '') AS message, l.finished_at
		FROM latest l JOIN winnow.problems p ON p.job = l.id
	), varied AS (
		SELECT *, row_number() OVER (PARTITION BY reason, kind, field, message ORDER BY finished_at DESC, job) AS repeat FROM found
	), ranked AS (
		SELECT *, count(*) OVER (PARTITION BY reason, kind, field) AS rejects,
		       row_number() OVER (PARTITION BY reason, kind, field ORDER BY repeat, finished_at DESC, job) AS place
		FROM varied
	)
	SELECT reason, kind, field, rejects, json_agg(json_build_object('id', id, 'message', message,
		'document', (SELECT left(text, $4 + 1) FROM winnow_private.document d WHERE d.job = r.job),
		'reply', (SELECT left(reply, $4 + 1) FROM winnow_private.attempt a WHERE a.job = r.job AND reading = 0 AND reply IS NOT NULL ORDER BY n DESC LIMIT 1)
	) ORDER BY place)
	FROM ranked r WHERE place <= $3
	GROUP BY reason, kind, field, rejects
	ORDER BY rejects DESC, reason, kind, field
	LIMIT $5`

// Symptoms groups the problems of a batch's latest rejects, commonest first.
func (r *Reader) Symptoms(ctx context.Context, batch db.BatchID, latest int, detail extract.Detail) ([]extract.Symptom, error) {
	symptoms, err := db.LookUp(ctx, r.pool, pgx.RowToStructByPos[extract.Symptom], selectSymptoms,
		batch, latest, detail.Cases, detail.Characters, detail.Symptoms)
	return symptoms, db.Wrap("grouping the rejects", err)
}
