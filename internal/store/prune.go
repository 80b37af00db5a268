package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
)

// The statements take a batch's next jobs after a number, of those that had ended by some time, and return the last of them.
const (
	deleteJobs = `
		WITH chosen AS MATERIALIZED (
			SELECT id FROM winnow_private.job
			WHERE batch = $1 AND id > $2 AND finished_at <= $3 AND status IN ('succeeded', 'rejected', 'cancelled')
			ORDER BY id LIMIT 5000 FOR UPDATE
		), attempts AS (
			DELETE FROM winnow_private.attempt WHERE job = ANY(ARRAY(SELECT id FROM chosen))
		), documents AS (
			DELETE FROM winnow_private.document WHERE job = ANY(ARRAY(SELECT id FROM chosen))
		), jobs AS (
			DELETE FROM winnow_private.job WHERE id = ANY(ARRAY(SELECT id FROM chosen)) RETURNING document_id, latest
		), files AS (
			DELETE FROM winnow_private.file WHERE batch = $1 AND document_id = ANY(ARRAY(SELECT document_id FROM jobs WHERE latest))
		)
		SELECT coalesce(max(id), 0) FROM chosen`

	// A cancelled job keeps its text, since its batch can be resumed. The others
	// lose their models, which is what [db.IsPruned] goes by. The paths in logprobs may be a reply's words.
	deleteText = `
		WITH chosen AS MATERIALIZED (
			SELECT id FROM winnow_private.job
			WHERE batch = $1 AND id > $2 AND finished_at <= $3 AND status IN ('succeeded', 'rejected')
			ORDER BY id LIMIT 5000 FOR UPDATE
		), attempts AS (
			UPDATE winnow_private.attempt SET tail = NULL, reply_raw = NULL, logprobs = NULL,
				reply = CASE WHEN reply IS NOT NULL THEN ` + db.PrunedText + ` END
			WHERE job = ANY(ARRAY(SELECT id FROM chosen))
		), events AS (
			UPDATE winnow_private.event SET input = NULL, output = NULL, prompt = NULL, note = NULL, voting = NULL
			WHERE job = ANY(ARRAY(SELECT id FROM chosen))
		), documents AS (
			UPDATE winnow_private.document SET text = ` + db.PrunedText + `, raw = NULL, images = NULL, words = NULL
			WHERE job = ANY(ARRAY(SELECT id FROM chosen))
		), conversions AS (
			DELETE FROM winnow_private.earlier_conversion WHERE job = ANY(ARRAY(SELECT id FROM chosen))
		), jobs AS (
			UPDATE winnow_private.job SET models = NULL WHERE id = ANY(ARRAY(SELECT id FROM chosen))
		)
		SELECT coalesce(max(id), 0) FROM chosen`

	// A request that no worker has withdrawn yet holds the document too.
	dropUnsentRequests = `
		WITH dropped AS (
			DELETE FROM winnow_private.batched_request r
			WHERE batch = $1 AND coalesce(provider_batch, 0) = 0
			  AND (SELECT finished_at <= $2 AND status IN ('succeeded', 'rejected', 'cancelled') FROM winnow_private.job WHERE id = r.job)
			RETURNING job, n
		)
		UPDATE winnow_private.attempt a SET outcome = 'not_run', duration_ms = 0, input_tokens = 0, cost_usd = 0, ceiling_usd = NULL, estimated = false
		FROM dropped WHERE a.job = dropped.job AND a.n = dropped.n`

	// Rows that add up to nothing can go, whatever workers are adding to the others.
	deleteEmptyMinutes = `
		WITH locked AS MATERIALIZED (
			SELECT ctid AS place, * FROM winnow_private.minute_tally WHERE batch = $1 FOR UPDATE SKIP LOCKED
		)
		DELETE FROM winnow_private.minute_tally WHERE ctid = ANY(ARRAY(
			SELECT unnest(array_agg(place)) FROM locked GROUP BY minute, head, model, purpose, retry, repaired, batched, waiting
			HAVING 0 = ALL(ARRAY[sum(calls), sum(unpriced), sum(estimated), sum(answered), sum(answer_ms), sum(input_tokens),
			                     sum(output_tokens), sum(lost), sum(unmetered), sum(unsure_in_flight), sum(priced_usd), sum(excess_usd), sum(saved_usd)])))`
)

// PruneText removes the documents, requests and replies of the jobs of a batch that had ended by some time.
func (s *Store) PruneText(ctx context.Context, batch BatchID, endedBy time.Time) error {
	return s.pruneInSteps(ctx, batch, endedBy, deleteText)
}

// Prune removes the jobs of a batch that had ended by some time. The batch's own row stays,
// hidden and reset, because a worker may be about to add a job to it.
func (s *Store) Prune(ctx context.Context, batch BatchID, endedBy time.Time) error {
	// Once a job is gone, nothing tells which batch its change belongs to.
	if _, err := s.NumberChanges(ctx); err != nil {
		return err
	}
	if err := s.pruneInSteps(ctx, batch, endedBy, deleteJobs); err != nil {
		return err
	}
	if err := s.compactChanges(ctx, batch); err != nil {
		return err
	}
	if err := s.unannounce(ctx, batch); err != nil {
		return err
	}
	if err := s.exec(ctx, deleteEmptyMinutes, batch); err != nil {
		return fmt.Errorf("pruning the tally: %w", err)
	}
	return s.exec(ctx, `
		WITH samples AS (
			DELETE FROM winnow_private.sample WHERE batch = $1 RETURNING id
		), draws AS (
			DELETE FROM winnow_private.draw WHERE sample IN (SELECT id FROM samples)
		), provider_batches AS (
			DELETE FROM winnow_private.provider_batch WHERE batch = $1 AND cleaned
		), live_samples AS (
			DELETE FROM winnow_private.live_sample WHERE batch = $1
		), objects AS (
			DELETE FROM winnow_private.object_part WHERE batch = $1
		), records AS (
			DELETE FROM winnow_private.covered WHERE sample IN (SELECT id FROM samples)
		)
		UPDATE winnow_private.batch SET
			pruned = true, state = 'active', recent = '', queued = 0, stalled = NULL, budget_usd = configured_budget_usd,
			finish_within = configured_finish_within
		WHERE id = $1`, batch)
}

// pruneInSteps keeps each transaction short, so that workers are not held up.
func (s *Store) pruneInSteps(ctx context.Context, batch BatchID, endedBy time.Time, statement string) error {
	if err := s.exec(ctx, dropUnsentRequests, batch, endedBy); err != nil {
		return fmt.Errorf("pruning: %w", err)
	}
	for after := int64(0); ; {
		last, err := db.LookUp(ctx, s.pool, pgx.RowTo[int64], statement, batch, after, endedBy)
		if err != nil {
			return fmt.Errorf("pruning: %w", err)
		}
		if after = last[0]; after == 0 {
			return errors.Join(db.Wrap("pruning examples", s.exec(ctx, deletePrunedExamples)), db.Wrap("pruning files", s.exec(ctx, deleteUnusedOriginals)))
		}
	}
}
