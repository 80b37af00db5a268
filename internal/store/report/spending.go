package report

import (
	"context"

	"github.com/jackc/pgx/v5"

	"winnow/internal/cost"
	"winnow/internal/store/internal/db"
)

// unsureColumns adds up rows of the table of attempts, in the order of the fields of [cost.Unsure].
const unsureColumns = `
	count(*) FILTER (WHERE ceiling_usd > cost_usd AND outcome <> 'running' AND reply IS NULL) AS lost,
	count(*) FILTER (WHERE ceiling_usd > cost_usd AND reply IS NOT NULL) AS unmetered,
	count(*) FILTER (WHERE ceiling_usd > cost_usd AND outcome = 'running') AS in_flight,
	coalesce(sum(ceiling_usd - cost_usd), 0) AS excess`

const (
	// A list of numbers, unlike a join by name, tells the planner how large the batches are. NULL stands for all.
	selectChosen = `SELECT CASE WHEN $1 || $2 <> '' THEN ARRAY(
		SELECT id FROM winnow_private.batch WHERE $1 IN ('', task) AND $2 IN ('', name)) END`

	// The planner cannot tell that the groups are few, and would sort every call.
	preferHashing = `, set_config('enable_sort', 'off', true), set_config('enable_incremental_sort', 'off', true)`

	// isRetry holds for an attempt a that follows a bad reply. A fallback for a model that is down is not a retry.
	isRetry = `CASE a.purpose WHEN 'reask' THEN true WHEN 'fallback' THEN EXISTS (
		SELECT FROM winnow_private.attempt e
		WHERE e.job = a.job AND e.n < a.n AND (e.round, e.reading, e.part) = (a.round, a.reading, a.part)
		  AND e.reply IS NOT NULL AND e.outcome NOT IN ('tool_call', 'embedded')) ELSE false END`

	// firstCorrections has the status in which the models left each job that a person has corrected.
	firstCorrections = `(SELECT DISTINCT ON (job) job, previous_status FROM winnow_private.correction ORDER BY job, id)`

	selectSpending = `
		SELECT coalesce(b.task, ''), coalesce(b.name, ''), model, day, purpose, retry, on_reject, repaired, sum(calls), sum(unpriced),
		       sum(estimated), sum(input_tokens), sum(output_tokens), coalesce(sum(priced), 0),
		       coalesce(sum(output_tokens * (SELECT input_price FROM winnow_private.request_head WHERE id = head)), 0) * 0.000001,
		       sum(lost), sum(unmetered), sum(in_flight), sum(excess)
		FROM (
			SELECT a.batch, a.head, a.model, (a.started_at AT TIME ZONE 'UTC')::date AS day, a.purpose, ` + isRetry + ` AS retry,
			       r.job IS NOT NULL AS on_reject, a.outcome = 'accepted' AND a.repairs <> '{}' AS repaired,
			       count(*) AS calls, count(*) - count(a.cost_usd) AS unpriced, count(*) FILTER (WHERE a.estimated) AS estimated,
			       sum(a.input_tokens) AS input_tokens, sum(a.output_tokens) AS output_tokens, sum(a.cost_usd) AS priced,
			       ` + unsureColumns + `
			FROM winnow_private.attempt a
			LEFT JOIN (
				SELECT id AS job FROM winnow_private.job WHERE status = 'rejected'
				UNION SELECT job FROM ` + firstCorrections + ` c WHERE previous_status = 'rejected'
			) r USING (job)
			WHERE $1::integer[] IS NULL OR a.batch = ANY($1)
			GROUP BY 1, 2, 3, 4, 5, 6, 7, 8
		) calls
		LEFT JOIN winnow_private.batch b ON b.id = calls.batch
		GROUP BY 1, 2, 3, 4, 5, 6, 7, 8`

	selectYields = `
		WITH chosen AS NOT MATERIALIZED (
			SELECT j.id, j.batch, j.round, j.cached, CASE WHEN j.correction IS NULL THEN j.status ELSE 'corrected' END AS status
			FROM winnow_private.job j
			WHERE j.latest AND ($1::integer[] IS NULL OR j.batch = ANY($1))
		), ended AS (
			SELECT batch, count(*) FILTER (WHERE status = 'succeeded') AS accepted, count(*) FILTER (WHERE status = 'corrected') AS corrected,
			       count(*) FILTER (WHERE status = 'rejected') AS rejected
			FROM chosen GROUP BY batch
		), rescued AS (
			SELECT batch, count(*) FILTER (WHERE status = 'succeeded') AS jobs
			FROM chosen WHERE (id, round) IN (
				SELECT job, round FROM winnow_private.attempt a
				WHERE ($1::integer[] IS NULL OR batch = ANY($1)) AND purpose <> 'first' AND outcome = 'accepted' AND ` + isRetry + `)
			GROUP BY batch
		), saved AS (
			SELECT batch, sum(source_calls) AS calls, count(source_calls) - count(source_usd) AS unpriced, sum(source_usd) AS usd
			FROM chosen j, LATERAL (
				SELECT source_calls, source_usd FROM winnow_private.event WHERE job = j.id AND source IS NOT NULL ORDER BY n DESC LIMIT 1
			) hit
			WHERE j.cached GROUP BY batch
		)
		SELECT b.task || '/' || b.name, accepted, corrected, rejected, coalesce(rescued.jobs, 0), coalesce(saved.calls, 0),
		       CASE WHEN saved.unpriced > 0 THEN NULL ELSE coalesce(saved.usd, 0) END
		FROM ended LEFT JOIN rescued USING (batch) LEFT JOIN saved USING (batch)
		JOIN winnow_private.batch b ON b.id = batch`
)

// Spending returns the calls of a task and a batch, and the yield of each batch
// under TASK/BATCH, as of one moment. An empty name matches all.
func (r *Reader) Spending(ctx context.Context, task, batch string) (spending []cost.Spending, yields map[string]cost.Yield, err error) {
	yields = map[string]cost.Yield{}
	err = pgx.BeginTxFunc(ctx, r.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, db.PlanEachTime+preferHashing); err != nil {
			return err
		}
		var chosen []int32
		if err := tx.QueryRow(ctx, r.pool.SQL(selectChosen), task, batch).Scan(&chosen); err != nil {
			return err
		}
		rows, _ := tx.Query(ctx, r.pool.SQL(selectSpending), chosen)
		if spending, err = pgx.CollectRows(rows, pgx.RowToStructByPos[cost.Spending]); err != nil {
			return err
		}
		var (
			name string
			y    cost.Yield
		)
		rows, _ = tx.Query(ctx, r.pool.SQL(selectYields), chosen)
		_, err := pgx.ForEachRow(rows, []any{&name, &y.Accepted, &y.Corrected, &y.Rejected, &y.Rescued, &y.SavedCalls, &y.Saved}, func() error {
			yields[name] = y
			return nil
		})
		return err
	})
	return spending, yields, db.Wrap("adding up the calls", err)
}
