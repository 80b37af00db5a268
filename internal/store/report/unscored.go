package report

import (
	"context"

	"github.com/jackc/pgx/v5"

	"winnow/internal/accuracy/confidence"
	"winnow/internal/store/internal/db"
)

// JobsAtOnce is how many jobs one statement reads. Only one of their texts is in memory at a time.
const JobsAtOnce = 500

const (
	// answerColumns must say of a job j what a worker knows of it when it ends: see worker/score.go.
	answerColumns = `
		coalesce(d.raw, convert_to(d.text, 'UTF8')), CASE WHEN d.images IS NOT NULL THEN j.digest END, d.unread IS NOT NULL,
		coalesce(a.repaired, false), coalesce(a.reasked, false), a.logprobs`
	answerDetails = `
		JOIN winnow_private.document d ON d.job = j.id AND d.text <> ` + db.PrunedText + `
		LEFT JOIN winnow_private.job_readings r ON r.job = j.id AND r.round = j.round
		CROSS JOIN LATERAL (
			SELECT bool_or(outcome = 'accepted' AND repairs <> '{}') AS repaired, bool_or(purpose = 'reask') AS reasked,
			       (array_agg(logprobs ORDER BY n DESC) FILTER (WHERE outcome = 'accepted' AND part = 0))[1] AS logprobs
			FROM winnow_private.attempt WHERE job = j.id AND round = j.round AND reading = 0
		) a`

	// The + 0 leaves the planner only the range of numbers. By the batch, each statement would read all of its jobs.
	selectUnscored = `
		SELECT j.record, j.fallback, j.unchecked, r.readings, ` + answerColumns + `, j.id, j.round
		FROM winnow_private.job j` + answerDetails + `
		WHERE j.id >= $1 AND j.id < $2 AND j.batch + 0 = $3 AND ` + db.IsModelRecord + ` AND j.models IS NOT NULL AND j.version = $4
		  AND CASE WHEN NOT EXISTS (SELECT FROM winnow_private.score s WHERE s.job = j.id AND s.round = j.round AND s.calibration = $6)
		           THEN winnow_private.lineup(j, j.models) = $5 END`
)

// scanAnswer reads the record, fallback, unchecked and the readings, then answerColumns, and then any others.
func scanAnswer(row pgx.Row, a *confidence.Answer, others ...any) error {
	var text []byte
	err := row.Scan(append([]any{
		(*[]byte)(&a.Record), &a.Fallback, &a.Unchecked, &a.Readings, &text, &a.Digest, &a.Unread, &a.Repaired, &a.Reasked, &a.Logprobs,
	}, others...)...)
	a.Text = string(text)
	return err
}

// Calibration names a stored model, and what it holds for.
type Calibration struct {
	ID int32
	Scope
}

// Calibrations lists the latest calibration of each scope of some tasks.
func (r *Reader) Calibrations(ctx context.Context, tasks ...string) ([]Calibration, error) {
	found, err := db.Scan(ctx, r.pool, pgx.RowToStructByPos[Calibration],
		`SELECT id, task, version, lineup FROM winnow_private.latest_calibration WHERE task = ANY($1)`, tasks)
	return found, db.Wrap("listing the calibrations", err)
}

// ConfidenceModel loads the model of a calibration.
func (r *Reader) ConfidenceModel(ctx context.Context, calibration int32) (*confidence.Model, error) {
	model := new(confidence.Model)
	err := r.pool.QueryRow(ctx, r.pool.SQL(`SELECT model FROM winnow_private.calibration WHERE id = $1`), calibration).Scan(model)
	return model, db.Wrap("loading a calibration", err)
}

// Scored is the confidence in each value of a job's record, by path.
type Scored struct {
	Job        int64
	Round      int
	Confidence map[string]float64
}

// Score scores those records of a group that lack a score from a calibration, among [JobsAtOnce] job numbers from one.
func (r *Reader) Score(ctx context.Context, g RecordGroup, from int64, calibration int32, model *confidence.Model) ([]Scored, error) {
	version, err := r.version(ctx, g.JobVersion)
	if err != nil {
		return nil, err
	}
	scored, err := db.LookUp(ctx, r.pool, func(row pgx.CollectableRow) (s Scored, err error) {
		answer := confidence.Answer{Shape: version.Schema().Shape()}
		if err = scanAnswer(row, &answer, &s.Job, &s.Round); err == nil {
			s.Confidence = model.Score(&answer)
		}
		return s, err
	}, selectUnscored, from, from+JobsAtOnce, g.Batch, g.JobVersion, g.Lineup, calibration)
	return scored, db.Wrap("reading the records to score", err)
}
