package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"

	"winnow/internal/store/internal/db"
)

// BatchLimits are the settings that bound a batch.
type BatchLimits struct {
	// Budget is null when there is none.
	Budget decimal.NullDecimal
	// The batch pauses when more than AllowedRejects of its latest Window
	// outcomes are rejects. A Window of 0 turns that off.
	Window, AllowedRejects int
	// FinishWithin is 0 for no deadline.
	FinishWithin time.Duration
}

// EnsureBatch returns a batch's id, adding the batch if it is new.
func (s *Store) EnsureBatch(ctx context.Context, task, name string) (BatchID, error) {
	var id BatchID
	err := s.withRetries(ctx, func(ctx context.Context) error {
		return s.pool.QueryRow(ctx, s.sql(`
			INSERT INTO winnow_private.batch (task, name) VALUES ($1, $2)
			ON CONFLICT (task, name) DO UPDATE SET pruned = false
			RETURNING id`), task, name).Scan(&id)
	})
	return id, db.Wrap("adding the batch", err)
}

// EnsureBatches is EnsureBatch for many batches of a task. The ids are in the order of the names.
func (s *Store) EnsureBatches(ctx context.Context, task string, names []string) (ids []BatchID, err error) {
	err = s.sendWithRetries(ctx, func(b *pgx.Batch) {
		b.Queue(db.PlanByKey)
		// In order, so that two workers cannot deadlock.
		b.Queue(s.sql(`
			INSERT INTO winnow_private.batch (task, name)
			SELECT $1, u.name FROM unnest($2::text[]) AS u(name)
			WHERE (SELECT id FROM winnow_private.batch WHERE task = $1 AND name = u.name) IS NULL
			ORDER BY u.name ON CONFLICT DO NOTHING`), task, names)
		b.Queue(s.sql(`
			SELECT (SELECT id FROM winnow_private.batch WHERE task = $1 AND name = u.name)
			FROM unnest($2::text[]) WITH ORDINALITY AS u(name, place) ORDER BY place`), task, names).
			Query(collectInto(&ids, pgx.RowTo[BatchID]))
	})
	return ids, db.Wrap("adding batches", err)
}

// SetLimits applies a config's limits to some batches. A batch that ran out of budget
// becomes active again, since the budget or the calls' worst case may have changed. If
// neither has, its next call parks it once more.
func (s *Store) SetLimits(ctx context.Context, limits BatchLimits, batches ...BatchID) error {
	if len(batches) == 0 {
		return nil
	}
	err := s.withRetries(ctx, func(ctx context.Context) error {
		_, err := s.pool.Exec(ctx, s.sql(`
			UPDATE winnow_private.batch SET
				budget_usd = CASE WHEN configured_budget_usd IS DISTINCT FROM $2::text::numeric
				                  THEN $2::text::numeric ELSE budget_usd END,
				configured_budget_usd = $2::text::numeric,
				finish_within = CASE WHEN configured_finish_within IS DISTINCT FROM nullif($5::interval, '0')
				                     THEN nullif($5::interval, '0') ELSE finish_within END,
				configured_finish_within = nullif($5::interval, '0'),
				recent_window = nullif($3, 0), recent_allowed = $4,
				state = CASE WHEN state = 'out_of_budget' THEN 'active' ELSE state END
			WHERE id = ANY(ARRAY(SELECT id FROM winnow_private.batch WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE))`),
			batches, moneyOrNull(limits.Budget), limits.Window, limits.AllowedRejects, limits.FinishWithin)
		return err
	})
	return db.Wrap("applying the batch's budget", err)
}

// Pause stops new calls for a batch, unless it is cancelled.
func (s *Store) Pause(ctx context.Context, batch BatchID) error {
	return s.exec(ctx, `UPDATE winnow_private.batch SET state = 'paused' WHERE id = $1 AND state <> 'cancelled'`, batch)
}

// Cancel has workers end every job of a batch that has not ended.
func (s *Store) Cancel(ctx context.Context, batch BatchID) error {
	b := &pgx.Batch{} // the batch is locked before its jobs, as in every commit
	b.Queue(s.sql(`UPDATE winnow_private.batch SET state = 'cancelled' WHERE id = $1`), batch)
	b.Queue(s.sql(`UPDATE winnow_private.job SET due_at = now() WHERE batch = $1 AND due_at IS NOT NULL AND shelved`), batch)
	b.Queue(s.sql(`
		UPDATE winnow_private.job SET status = 'cancelled', finished_at = now(), error = NULL, candidate = NULL
		WHERE batch = $1 AND status = 'waiting'`), batch)
	b.Queue(s.sql(endCancelledGrowths), batch)
	return s.pool.SendBatch(ctx, b).Close()
}

// Resume lets a batch go on, with a new budget if one is given. Its cancelled
// jobs become due again, and the count of recent rejects starts afresh. A live sample that has failed counts as passed.
func (s *Store) Resume(ctx context.Context, batch BatchID, budget decimal.NullDecimal) error {
	b := &pgx.Batch{} // the second statement sees the jobs cancelled while the first waited
	b.Queue(s.sql(`
		UPDATE winnow_private.batch SET state = 'active', recent = '', budget_usd = coalesce($2::text::numeric, budget_usd)
		WHERE id = $1`), batch, moneyOrNull(budget))
	b.Queue(s.sql(`UPDATE winnow_private.live_sample SET verdict = 'passed' WHERE batch = $1 AND verdict = 'failed'`), batch)
	b.Queue(s.sql(`
		UPDATE winnow_private.job SET status = 'pending', finished_at = NULL, shelved = true, due_at = now()
		WHERE batch = $1 AND status = 'cancelled'`), batch)
	return s.pool.SendBatch(ctx, b).Close()
}

// CancelShelved ends the shelved jobs of a cancelled batch, and reports whether it is still cancelled.
// Those that were once shelved and have lost their worker are among them: they may have no message left.
func (s *Store) CancelShelved(ctx context.Context, batch BatchID) (isCancelled bool, err error) {
	b := &pgx.Batch{}
	b.Queue(s.sql(`SELECT state = 'cancelled' FROM winnow_private.batch WHERE id = $1 FOR NO KEY UPDATE`), batch).
		QueryRow(func(row pgx.Row) error { return row.Scan(&isCancelled) })
	b.Queue(s.sql(`
		UPDATE winnow_private.job j SET
			status = 'cancelled', finished_at = now(), shelved = false, due_at = NULL, waits_for = NULL, worker = NULL, claim = NULL
		WHERE batch = $1 AND due_at IS NOT NULL AND status = 'pending'
		  AND NOT EXISTS (SELECT FROM winnow_private.worker w WHERE w.id = j.worker)
		  AND (SELECT state = 'cancelled' FROM winnow_private.batch WHERE id = $1)`), batch)
	b.Queue(s.sql(endCancelledGrowths), batch)
	err = s.pool.SendBatch(ctx, b).Close()
	return isCancelled, db.Wrap("cancelling the shelved jobs", err)
}
