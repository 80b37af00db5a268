package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"winnow/internal/accuracy/certify"
	"winnow/internal/store/internal/db"
)

// batchCalibration is the latest calibration that scores the records of the batch $1, or 0.
const batchCalibration = `
	SELECT coalesce(max(s.calibration), 0) FROM winnow_private.current_score s
	JOIN winnow_private.job j ON j.id = s.job WHERE j.batch = $1 AND j.latest`

// isRecalibrated holds if the batch $1 has been calibrated since its sample was drawn.
const isRecalibrated = `(
	SELECT calibration <> (` + batchCalibration + `) FROM winnow_private.sample WHERE batch = $1 ORDER BY id DESC LIMIT 1)`

const (
	retireSample = `
		WITH retired AS (
			UPDATE winnow_private.certificate SET in_force = false WHERE batch = $1 AND in_force RETURNING sample
		), draws AS (
			DELETE FROM winnow_private.draw WHERE sample = (SELECT sample FROM retired)
		)
		DELETE FROM winnow_private.covered WHERE sample = (SELECT sample FROM retired)`

	// Ranks are rounded down to four places, which bounds the number of levels. Where
	// some records have a confidence, one that has none gets the lowest rank.
	coverRecords = `
		WITH fitted AS (
			SELECT digest FROM winnow_private.fitted WHERE calibration IN (
				SELECT s.calibration FROM winnow_private.current_score s JOIN winnow_private.job j ON j.id = s.job WHERE j.batch = $1 AND j.latest)
		)
		INSERT INTO winnow_private.covered (sample, job, record_key, version, ranks)
		SELECT $2, j.id, winnow_private.record_key(j.record), j.version,
		       CASE WHEN j.audit_verdict IS DISTINCT FROM 'wrong' AND f.digest IS NULL THEN (
		           SELECT coalesce(jsonb_object_agg(path, trim_scale(trunc(CASE
		               WHEN $3 THEN coalesce((s.confidence -> path)::numeric, 0)
		               WHEN r.job IS NULL THEN 1
		               ELSE coalesce((r.agreed -> path)::numeric / r.count, 0) END, 4))), '{}')
		           FROM winnow_private.values_of(j.record::jsonb)) END
		FROM winnow_private.job_detail j
		LEFT JOIN (SELECT DISTINCT digest FROM fitted) f ON f.digest = j.digest
		LEFT JOIN winnow_private.current_score s ON s.job = j.id
		LEFT JOIN winnow_private.current_readings r ON r.job = j.id
		WHERE j.batch = $1 AND ` + db.IsModelRecord

	selectLevels = `
		SELECT v.value::double precision, count(*) FROM winnow_private.covered, jsonb_each(ranks) v
		WHERE sample = $1 GROUP BY 1 ORDER BY 1 DESC`

	// Each value that is not drawn yet has the same chance to come next. The sort keeps only the rows that it returns.
	extendDraws = `
		WITH drawn AS (SELECT count(*) AS count FROM winnow_private.draw WHERE sample = $1)
		INSERT INTO winnow_private.draw (sample, n, job, path)
		SELECT $1, (SELECT count FROM drawn) + row_number() OVER (ORDER BY lot), job, path FROM (
			SELECT k.job, v.path, random() AS lot FROM winnow_private.covered k, jsonb_object_keys(k.ranks) v(path)
			WHERE k.sample = $1 AND (k.job, v.path) NOT IN (SELECT job, path FROM winnow_private.draw WHERE sample = $1)
			ORDER BY lot LIMIT greatest(0, $2 - (SELECT count FROM drawn))
		) chosen`
)

// NewSample fixes the batch's values and their ranks as they are now, and ends the certificate
// in force. It draws nothing yet. It returns ErrNotFound if there is no value to draw.
func (c *Certifier) NewSample(ctx context.Context) (sample int, _ certify.Population, _ error) {
	var calibrated bool
	b := &pgx.Batch{}
	b.Queue(c.sql(retireSample), c.batch)
	b.Queue(c.sql(`INSERT INTO winnow_private.sample (batch, calibration) VALUES ($1, (`+batchCalibration+`)) RETURNING id, calibration > 0`),
		c.batch).QueryRow(func(row pgx.Row) error { return row.Scan(&sample, &calibrated) })
	if err := c.tx.SendBatch(ctx, b).Close(); err != nil {
		return 0, certify.Population{}, err
	}
	var levels []certify.Level
	b = &pgx.Batch{}
	b.Queue(c.sql(coverRecords), c.batch, sample, calibrated)
	b.Queue(c.sql(selectLevels), sample).Query(collectInto(&levels, pgx.RowToStructByPos[certify.Level]))
	if err := c.tx.SendBatch(ctx, b).Close(); err != nil {
		return 0, certify.Population{}, err
	} else if len(levels) == 0 {
		return 0, certify.Population{}, ErrNotFound
	}
	return sample, certify.NewPopulation(levels, calibrated), nil
}

// IsSampleStale reports whether records have changed, or the batch has been calibrated, since its sample was drawn.
func (c *Certifier) IsSampleStale(ctx context.Context) (stale bool, err error) {
	err = c.tx.QueryRow(ctx, c.sql(`SELECT `+isRecalibrated+` OR EXISTS (SELECT FROM winnow_private.changed_job WHERE batch = $1)`), c.batch).Scan(&stale)
	return stale, err
}

// DrawsOnlyFrom reports whether every document that a sample draws from has one of some ids.
func (c *Certifier) DrawsOnlyFrom(ctx context.Context, sample int, ids []string) (only bool, err error) {
	for i, id := range ids {
		ids[i] = db.Text(id)
	}
	err = c.tx.QueryRow(ctx, c.sql(`
		SELECT NOT EXISTS (
			SELECT FROM winnow_private.covered k JOIN winnow_private.job j ON j.id = k.job
			WHERE k.sample = $1 AND k.ranks <> '{}' AND j.document_id <> ALL($2))`), sample, ids).Scan(&only)
	return only, err
}
