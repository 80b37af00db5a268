package report

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/cost"
	"winnow/internal/store/internal/db"
)

// ModelActivity adds up a batch's calls to one model.
type ModelActivity struct {
	Model                     string
	Calls, InFlight, Answered int64
	Cost                      cost.Money
	MeanAnswerMS              int64
	FirstCall, LastCall       time.Time
	// Failures counts the calls that have failed since the last answered one, and Failure is the latest's error.
	Failures int64
	Failure  string
}

const selectModelActivity = `
	SELECT model, calls, in_flight, answered, cost, mean_ms, first_call, last_call, failed.calls_since, coalesce(failed.error, '')
	FROM (
		SELECT model, count(*) AS calls, count(*) FILTER (WHERE outcome = 'running') AS in_flight, count(reply) AS answered,
		       CASE WHEN count(*) = count(cost_usd) THEN sum(cost_usd) END AS cost,
		       coalesce(avg(duration_ms) FILTER (WHERE reply IS NOT NULL), 0)::bigint AS mean_ms,
		       min(started_at) AS first_call, max(started_at) AS last_call,
		       coalesce(max(started_at) FILTER (WHERE reply IS NOT NULL), '-infinity') AS last_answer
		FROM winnow_private.attempt WHERE batch = $1 GROUP BY model
	) m, LATERAL (
		SELECT count(*) AS calls_since, (array_agg(error ORDER BY started_at DESC))[1] AS error
		FROM winnow_private.attempt
		WHERE batch = $1 AND model = m.model AND started_at > m.last_answer
		  AND reply IS NULL AND outcome NOT IN ('running', 'interrupted')
	) failed
	ORDER BY first_call`

// ModelActivity lists the models that a batch has called, in the order of their first calls.
func (r *Reader) ModelActivity(ctx context.Context, batch db.BatchID) ([]ModelActivity, error) {
	models, err := db.Scan(ctx, r.pool, pgx.RowToStructByPos[ModelActivity], selectModelActivity, batch)
	return models, db.Wrap("reading the models' calls", err)
}

// Slot adds up the calls that began in one stretch of time.
type Slot struct {
	// Index counts slots from 0.
	Index int
	// RetryCalls and RetryCost are the parts of Calls and Cost that followed a reply which was not accepted.
	Calls, RetryCalls int64
	Cost, RetryCost   cost.Money
}

// Timeline adds up a batch's calls in slots of a length, from a time on. Empty slots are left out.
func (r *Reader) Timeline(ctx context.Context, batch db.BatchID, from time.Time, length time.Duration) ([]Slot, error) {
	slots, err := db.Scan(ctx, r.pool, pgx.RowToStructByPos[Slot], `
		SELECT floor(date_part('epoch', started_at - $2) / $3)::integer, count(*), count(*) FILTER (WHERE retry),
		       CASE WHEN count(*) = count(cost_usd) THEN sum(cost_usd) END,
		       CASE WHEN count(*) = count(cost_usd) THEN coalesce(sum(cost_usd) FILTER (WHERE retry), 0) END
		FROM (SELECT started_at, cost_usd, `+isRetry+` AS retry FROM winnow_private.attempt a WHERE batch = $1) calls
		GROUP BY 1`, batch, from, length.Seconds())
	return slots, db.Wrap("reading the spend over time", err)
}
