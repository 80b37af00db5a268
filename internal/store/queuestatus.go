package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
)

// QueueStatus is what a worker sees of a batch outside the ledger.
type QueueStatus struct {
	Batch BatchID
	// Messages counts those in the stream, the ones being worked on included.
	Messages int64
	// Stalled says why the worker cannot go on with the batch, or is empty.
	Stalled string
	// Unchanged says that the ledger knows this already, and only the batch's state is wanted.
	Unchanged bool
}

// Batches are locked in the order of their ids, as in every commit.
const updateQueueStatus = `
	WITH changed AS MATERIALIZED (
		SELECT b.id, seen.*
		FROM unnest($1::integer[], $2::bigint[], $3::text[]) AS u(batch, messages, stalled)
		JOIN winnow_private.batch b ON b.id = u.batch,
		LATERAL (
			SELECT greatest(0, u.messages - coalesce(sum(open - shelved), 0))::bigint AS queued,
			       CASE WHEN u.messages + coalesce(sum(open), 0) > 0 THEN u.stalled END AS stalled
			FROM winnow_private.job_tally WHERE batch = b.id
		) seen
		WHERE (b.queued, b.stalled) IS DISTINCT FROM (seen.queued, seen.stalled)
		ORDER BY b.id FOR NO KEY UPDATE OF b
	)
	UPDATE winnow_private.batch b SET queued = c.queued, stalled = c.stalled FROM changed c WHERE b.id = c.id`

// ReportQueues notes what a worker sees of some batches, and returns the states of those that are not active.
func (s *Store) ReportQueues(ctx context.Context, seen ...QueueStatus) (map[BatchID]State, error) {
	var (
		all     = make([]int32, len(seen))
		changed []QueueStatus
	)
	for i, one := range seen {
		if all[i] = int32(one.Batch); !one.Unchanged {
			changed = append(changed, one)
		}
	}
	b := &pgx.Batch{}
	b.Queue(asyncCommit)
	b.Queue(db.PlanByKey)
	if len(changed) > 0 {
		b.Queue(s.sql(updateQueueStatus), columns(changed, func(one QueueStatus) []any {
			return []any{int32(one.Batch), one.Messages, textOrNull(one.Stalled)}
		})...)
	}
	states := map[BatchID]State{}
	b.Queue(s.sql(`SELECT id, state FROM winnow_private.batch WHERE id = ANY($1) AND state <> 'active'`), all).Query(func(rows pgx.Rows) error {
		var (
			id    BatchID
			state State
		)
		_, err := pgx.ForEachRow(rows, []any{&id, &state}, func() error {
			states[id] = state
			return nil
		})
		return err
	})
	err := s.pool.SendBatch(ctx, b).Close()
	return states, db.Wrap("reading the batches' states", err)
}

// BatchesWithQueues lists the names of a task's batches that a worker last saw with messages queued, or stalled.
func (s *Store) BatchesWithQueues(ctx context.Context, task string) ([]string, error) {
	rows, _ := s.pool.Query(ctx, s.sql(`SELECT name FROM winnow_private.batch WHERE task = $1 AND (queued > 0 OR stalled IS NOT NULL)`), task)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}

// BlockedReplay is a batch's jobs that have a message and are being replayed to a model that a worker cannot call.
type BlockedReplay struct {
	Batch BatchID
	// Model is one of those models.
	Model string
	Jobs  int64
	// Claimed says that another worker is at work on some.
	Claimed bool
}

// ReplaysToOtherModels finds the jobs of some batches that are being replayed to none of the given models.
func (s *Store) ReplaysToOtherModels(ctx context.Context, batches []BatchID, models []string) ([]BlockedReplay, error) {
	return db.LookUp(ctx, s.pool, pgx.RowToStructByPos[BlockedReplay], `
		SELECT batch, min(replay_model), count(*), bool_or(EXISTS (SELECT FROM winnow_private.worker w WHERE w.id = j.worker))
		FROM winnow_private.job j
		WHERE batch = ANY($1) AND due_at IS NOT NULL AND NOT shelved AND replay_model <> ALL($2)
		GROUP BY batch`, batches, models)
}
