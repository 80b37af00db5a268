package store

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"

	"winnow/internal/lists"
	"winnow/internal/store/internal/db"
)

// Wait is what a shelved job waits for, when provider batches may keep that from it for hours. [Store.EndWaits] makes the job due.
type Wait struct {
	// Source is the job with an identical document, whose record is awaited. If it is 0, the job waits for the budget.
	Source int64
	// Ceiling is the room that its call needs. A call that is Live gets room before those for provider batches.
	Ceiling decimal.NullDecimal
	Live    bool
}

// It follows the releases of the jobs, and acts only for those that took effect.
const replaceWaits = `
	WITH released AS MATERIALIZED (
		SELECT u.*, j.batch
		FROM unnest($1::bigint[], $2::bigint[], $3::boolean[], $4::bigint[], $5::text[]::numeric[], $6::boolean[])
		     AS u(job, claim, waits, source, ceiling_usd, live)
		JOIN winnow_private.job j ON j.id = u.job AND j.claim = u.claim
	), over AS (
		DELETE FROM winnow_private.job_wait WHERE job = ANY(ARRAY(SELECT job FROM released WHERE NOT waits))
	)
	INSERT INTO winnow_private.job_wait (job, batch, source, ceiling_usd, live)
	SELECT job, batch, nullif(source, 0), ceiling_usd, live FROM released WHERE waits
	ON CONFLICT (job) DO UPDATE SET source = excluded.source, ceiling_usd = excluded.ceiling_usd, live = excluded.live, woken = false`

func (s *Store) queueWaits(b *pgx.Batch, releases []*releaseWrite) {
	changed := lists.Filter(releases, func(r *releaseWrite) bool { return r.Wait != nil || r.job.hasWaited })
	if changed == nil {
		return
	}
	b.Queue(s.sql(replaceWaits), columns(changed, func(r *releaseWrite) []any {
		var w Wait
		if r.Wait != nil {
			w = *r.Wait
		}
		return []any{r.job.Number, r.job.claim, r.Wait != nil, w.Source, moneyOrNull(w.Ceiling), w.Live}
	})...)
}

// Whatever can end a wait changes one of these totals.
const selectWaitMark = `
	SELECT CASE WHEN EXISTS (SELECT FROM winnow_private.job_wait) THEN concat_ws(' ',
		(SELECT ROW(sum(ended), sum(shelved)) FROM winnow_private.job_tally),
		(SELECT ROW(sum(calls), sum(reserved_usd)) FROM winnow_private.call_tally),
		(SELECT ROW(sum(budget_usd), sum(id) FILTER (WHERE state <> 'active')) FROM winnow_private.batch),
		(SELECT sum(id) FROM winnow_private.worker)) ELSE '' END`

const deleteWaitsOfEndedJobs = `
	DELETE FROM winnow_private.job_wait WHERE job = ANY(ARRAY(
		SELECT w.job FROM winnow_private.job_wait w JOIN winnow_private.job j ON j.id = w.job WHERE j.status <> 'pending'
		FOR UPDATE OF w SKIP LOCKED))`

// No more jobs are woken than the budget has room for, and those that are woken keep that room until they are released.
// If nothing is reserved, the first is woken even if it does not fit, so that it finds the batch out of budget.
const endWaits = `
	WITH queued AS (
		SELECT job, batch, woken, live, ceiling_usd,
		       sum(ceiling_usd) OVER (PARTITION BY batch ORDER BY live DESC, woken DESC, job) - ceiling_usd AS ahead
		FROM winnow_private.job_wait WHERE source IS NULL
	), budgets AS MATERIALIZED (
		SELECT b.id, b.budget_usd - t.charged_usd AS unspent, t.reserved_usd AS reserved, b.finish_within IS NOT NULL AS has_deadline
		FROM winnow_private.batch b JOIN winnow_private.batch_total t ON t.batch = b.id
		WHERE b.id IN (SELECT batch FROM queued)
	), moving AS MATERIALIZED (
		SELECT id FROM winnow_private.batch
		WHERE id IN (SELECT j.batch FROM winnow_private.job_wait w JOIN winnow_private.job j ON j.id = w.source WHERE j.batch <> w.batch)
		  AND state = 'active' AND winnow_private.is_served(id)
	), free AS (
		SELECT q.job FROM queued q JOIN budgets b ON b.id = q.batch
		WHERE NOT q.woken AND (b.unspent IS NULL OR b.reserved + q.ahead = 0
		                       OR winnow_private.has_room(q.ceiling_usd, b.unspent, b.reserved + q.ahead, b.has_deadline AND NOT q.live))
		UNION ALL
		SELECT w.job FROM winnow_private.job_wait w LEFT JOIN winnow_private.job source ON source.id = w.source
		WHERE w.source IS NOT NULL AND NOT w.woken
		  AND (source.status IS DISTINCT FROM 'pending' OR source.batch <> w.batch AND source.batch NOT IN (SELECT id FROM moving))
	), due AS (
		UPDATE winnow_private.job SET due_at = least(due_at, now())
		WHERE id = ANY(ARRAY(SELECT id FROM winnow_private.job WHERE id IN (SELECT job FROM free) AND shelved FOR NO KEY UPDATE SKIP LOCKED))
		RETURNING id
	)
	UPDATE winnow_private.job_wait SET woken = true WHERE job = ANY(ARRAY(SELECT id FROM due))`

// EndWaits makes due the jobs whose [Wait] is over. It returns a mark, with which the next call does little unless something has changed.
func (s *Store) EndWaits(ctx context.Context, lastMark string) (mark string, err error) {
	if err = s.pool.QueryRow(ctx, s.sql(selectWaitMark)).Scan(&mark); err == nil && mark != "" && mark != lastMark {
		b := &pgx.Batch{}
		b.Queue(db.PlanEachTime)
		b.Queue(s.sql(deleteWaitsOfEndedJobs))
		b.Queue(s.sql(endWaits))
		err = s.pool.SendBatch(ctx, b).Close()
	}
	if err != nil {
		return "", db.Wrap("looking for jobs whose wait is over", err)
	}
	return mark, nil
}
