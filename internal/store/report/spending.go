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
	count(*) FILTER (WHERE ceiling_usd > cost_usd AND outcome = 'running' AND batched) AS batched,
	coalesce(sum(ceiling_usd - cost_usd), 0) AS excess`

const (
	roomToGroup = `, set_config('work_mem', '64MB', true)`

	// selectChosen gives the numbers of the batches of a task and a name. 0 stands for the calls that serve no document.
	selectChosen = `
		SELECT ARRAY(SELECT id FROM winnow_private.batch WHERE $1 IN ('', task) AND $2 IN ('', name) UNION ALL SELECT 0 WHERE $1 || $2 = '')`

	// leftRejected lists the jobs of the batches $1 that the models left rejected, whether or not a person has corrected them since.
	leftRejected = `
		SELECT id FROM winnow_private.job WHERE status = 'rejected' AND batch = ANY($1)
		UNION SELECT job FROM (SELECT DISTINCT ON (job) job, previous_status FROM winnow_private.correction ORDER BY job, id) c
		WHERE previous_status = 'rejected'`

	callSums = `
		sum(calls) AS calls, sum(answered) AS answered, sum(unpriced) AS unpriced, sum(estimated) AS estimated, sum(input_tokens) AS input_tokens,
		sum(output_tokens) AS output_tokens, sum(priced_usd) AS priced_usd, sum(lost) AS lost, sum(unmetered) AS unmetered,
		sum(unsure_in_flight) AS unsure_in_flight, sum(excess_usd) AS excess_usd, sum(saved_usd) AS saved_usd`

	// The tally cannot know whether a call's document will end as a reject.
	// So the rejects' calls are read, and moved from the other calls' line to one of their own.
	selectSpending = `
		WITH every AS (
			SELECT batch, head, model, (minute AT TIME ZONE 'UTC')::date AS day, purpose, retry, repaired, batched, waiting, ` + callSums + `
			FROM winnow_private.minute_figures WHERE batch = ANY($1) GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9
		), on_rejects AS (
			SELECT batch, head, model, (started_at AT TIME ZONE 'UTC')::date AS day, purpose, retry, repaired, batched, waiting, ` + callSums + `
			FROM winnow_private.call_figures WHERE job = ANY(ARRAY(` + leftRejected + `)) GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9
		), parts AS (
			SELECT *, false AS on_reject, 1 AS sign FROM every
			UNION ALL SELECT * FROM on_rejects, (VALUES (false, -1), (true, 1)) moved WHERE batch = ANY($1)
		)
		SELECT coalesce(b.task, ''), coalesce(b.name, ''), model, day, purpose, retry, on_reject, repaired, batched, waiting,
		       sum(sign * calls), sum(sign * answered), sum(sign * unpriced), coalesce(sum(sign * estimated) FILTER (WHERE NOT waiting), 0),
		       coalesce(sum(sign * input_tokens) FILTER (WHERE NOT waiting), 0), sum(sign * output_tokens),
		       sum(sign * priced_usd), sum(sign * saved_usd),
		       coalesce(sum(sign * output_tokens * (SELECT input_price FROM winnow_private.request_head WHERE id = head)), 0) * 0.000001,
		       sum(sign * lost), sum(sign * unmetered), sum(sign * unsure_in_flight),
		       coalesce(sum(sign * unsure_in_flight) FILTER (WHERE waiting), 0), sum(sign * excess_usd)
		FROM parts LEFT JOIN winnow_private.batch b ON b.id = parts.batch
		GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10 HAVING sum(sign * calls) > 0`

	selectYields = `
		SELECT b.task || '/' || b.name, t.succeeded - staged.corrected, staged.corrected, t.rejected, staged.rescued,
		       coalesce(saved.calls, 0), CASE WHEN saved.unpriced > 0 THEN NULL ELSE coalesce(saved.usd, 0) END
		FROM winnow_private.batch b JOIN winnow_private.batch_total t ON t.batch = b.id,
		LATERAL (
			SELECT count(*) FILTER (WHERE CASE stage WHEN 'kept' THEN (SELECT correction IS NOT NULL FROM winnow_private.job WHERE id = s.job)
			                              ELSE stage = 'corrected' END) AS corrected, count(*) FILTER (WHERE rescued) AS rescued
			FROM winnow_private.job_stage s WHERE batch = b.id AND latest
		) staged,
		LATERAL (
			SELECT sum(source_calls) AS calls, count(source_calls) - count(source_usd) AS unpriced, sum(source_usd) AS usd
			FROM winnow_private.job j, LATERAL (
				SELECT source_calls, source_usd FROM winnow_private.event WHERE job = j.id AND source IS NOT NULL ORDER BY n DESC LIMIT 1
			) hit
			WHERE j.batch = b.id AND j.cached AND j.latest
		) saved
		WHERE b.id = ANY($1) AND t.pending + t.waiting + t.succeeded + t.rejected + t.cancelled > 0`
)

// Spending returns the calls of a task and a batch, and the yield of each batch
// under TASK/BATCH, as of one moment. An empty name matches all.
func (r *Reader) Spending(ctx context.Context, task, batch string) (spending []cost.Spending, yields map[string]cost.Yield, err error) {
	yields = map[string]cost.Yield{}
	err = pgx.BeginTxFunc(ctx, r.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, db.PlanByKey+roomToGroup); err != nil {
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
