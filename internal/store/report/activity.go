package report

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/cost"
	"winnow/internal/store/internal/db"
)

// Funnel divides a batch's ended documents by what it took to end them, as a run's statement does.
type Funnel struct{ Cached, FirstTry, Repaired, Reasked, Recovered, Fallbacks, Corrected, Rejected int64 }

// One statement, so that the totals and the rows are of the same moment.
const selectFunnel = `
	SELECT hits.cached, t.succeeded - hits.cached - mended.repaired - mended.reasked - mended.recovered - t.fallbacks - people.corrected,
	       mended.repaired, mended.reasked, mended.recovered, t.fallbacks, people.corrected, t.rejected
	FROM winnow_private.batch_total t, (
		SELECT count(*) FILTER (WHERE way = 'repaired') AS repaired, count(*) FILTER (WHERE way = 'reasked') AS reasked,
		       count(*) FILTER (WHERE way = 'recovered') AS recovered
		FROM (
			SELECT CASE WHEN turned_down AND ` + hasNoAcceptedReply + ` THEN 'recovered'
			            WHEN reasked THEN 'reasked' WHEN repaired THEN 'repaired' END AS way
			FROM (
				SELECT job, round, bool_or(reasked) AS reasked, bool_or(repaired) AS repaired, bool_or(turned_down) AS turned_down
				FROM (
					SELECT job, round, purpose = 'reask' AS reasked, outcome = 'accepted' AND cardinality(repairs) > 0 AS repaired,
					       ` + wasTurnedDown + ` AS turned_down
					FROM winnow_private.attempt WHERE batch = $1
					UNION ALL
					SELECT job, round, false, false, true FROM winnow_private.event WHERE kind = 'recovery'
				) steps WHERE reasked OR repaired OR turned_down
				GROUP BY job, round
			) a
			JOIN winnow_private.job j ON j.id = a.job AND j.round = a.round
			WHERE j.batch = $1 AND j.latest AND j.status = 'succeeded' AND NOT j.fallback AND NOT j.cached AND j.correction IS NULL
			OFFSET 0 -- so that the way is found once, and not for each count
		) ways
	) mended, (
		SELECT count(*) AS corrected FROM winnow_private.correction c
		WHERE (SELECT batch = $1 AND latest AND correction = c.id FROM winnow_private.job WHERE id = c.job)
	) people, (
		SELECT count(*) AS cached FROM winnow_private.job WHERE batch = $1 AND cached AND latest AND NOT fallback
	) hits
	WHERE t.batch = $1`

// Funnel is all zeros for a batch that the ledger does not have.
func (r *Reader) Funnel(ctx context.Context, batch db.BatchID) (Funnel, error) {
	funnels, err := db.Scan(ctx, r.pool, pgx.RowToStructByPos[Funnel], selectFunnel, batch)
	if err != nil {
		return Funnel{}, fmt.Errorf("reading the funnel: %w", err)
	}
	if len(funnels) == 0 {
		return Funnel{}, nil
	}
	return funnels[0], nil
}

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
	if err != nil {
		return nil, fmt.Errorf("reading the models' calls: %w", err)
	}
	return models, nil
}

// Slot adds up the calls that began in one stretch of time.
type Slot struct {
	// Index counts slots from 0.
	Index int
	// The Extra figures are the part of the others that went on re-asks and fallbacks.
	Calls, ExtraCalls int64
	Cost, ExtraCost   cost.Money
}

// Timeline adds up a batch's calls in slots of a length, from a time on. Empty slots are left out.
func (r *Reader) Timeline(ctx context.Context, batch db.BatchID, from time.Time, length time.Duration) ([]Slot, error) {
	slots, err := db.Scan(ctx, r.pool, pgx.RowToStructByPos[Slot], `
		SELECT floor(date_part('epoch', started_at - $2) / $3)::integer, count(*), count(*) FILTER (WHERE purpose IN ('reask', 'fallback')),
		       CASE WHEN count(*) = count(cost_usd) THEN sum(cost_usd) END,
		       CASE WHEN count(*) = count(cost_usd) THEN coalesce(sum(cost_usd) FILTER (WHERE purpose IN ('reask', 'fallback')), 0) END
		FROM winnow_private.attempt WHERE batch = $1
		GROUP BY 1`, batch, from, length.Seconds())
	if err != nil {
		return nil, fmt.Errorf("reading the spend over time: %w", err)
	}
	return slots, nil
}
