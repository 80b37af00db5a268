package store

import (
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
)

// WorkerID names one run of one worker process.
type WorkerID int64

// Peer is another worker's latest heartbeat.
type Peer struct {
	ID WorkerID
	// Age is the time since that heartbeat, by the database's clock.
	Age time.Duration
	// Lapsed says that the worker has been silent for its whole lease, and that
	// the database was up for all that time.
	Lapsed bool
	Report json.RawMessage
}

// News is what a worker learns at a heartbeat.
type News struct {
	Peers []Peer
	// Calibrations changes when a calibration is added. It is 0 while there is none.
	Calibrations int64
}

// asyncCommit skips the wait for the disk, for a write that the next one replaces.
const asyncCommit = `SELECT set_config('synchronous_commit', 'off', true)`

// limitIdleTime keeps a worker that freezes inside a transaction from holding up the others.
const limitIdleTime = `SELECT set_config('idle_in_transaction_session_timeout', $1, true)`

// Heartbeat renews a worker's lease. It shows decide the other workers' reports and
// stores the one that it returns. Workers beat one at a time, so each decides
// on what the others really hold.
func (s *Store) Heartbeat(ctx context.Context, id WorkerID, lease time.Duration, decide func(News) any) error {
	err := pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		var news News
		b := &pgx.Batch{}
		b.Queue(asyncCommit)
		b.Queue(limitIdleTime, "1s")
		b.Queue(`SELECT pg_advisory_xact_lock(hashtext($1), 1)`, s.namespace)
		b.Queue(s.sql(selectPeers), id).Query(collectInto(&news.Peers, pgx.RowToStructByPos[Peer]))
		b.Queue(s.sql(`SELECT coalesce(sum(id), 0) FROM winnow_private.calibration`)).QueryRow(func(row pgx.Row) error { return row.Scan(&news.Calibrations) })
		if err := tx.SendBatch(ctx, b).Close(); err != nil {
			return err
		}
		report, err := json.Marshal(decide(news))
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, s.sql(`
			INSERT INTO winnow_private.worker VALUES ($1, clock_timestamp(), $2, $3::text::jsonb)
			ON CONFLICT (id) DO UPDATE SET beat_at = excluded.beat_at, report = excluded.report`), id, lease, string(report))
		return err
	})
	if err == nil && !s.hasWorker.Swap(true) {
		s.NoteChange() // so that the stream of results is made now
	}
	return s.withAdvice(err)
}

const selectPeers = `
	SELECT id, clock_timestamp() - beat_at,
	       greatest(beat_at, pg_postmaster_start_time()) + lease < clock_timestamp(), report
	FROM winnow_private.worker WHERE id <> $1`

// Workers lists the workers whose claims hold.
func (s *Store) Workers(ctx context.Context) ([]Peer, error) {
	rows, _ := s.pool.Query(ctx, s.sql(selectPeers), 0)
	peers, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Peer])
	return peers, db.Wrap("listing the workers", s.withAdvice(err))
}

// RemoveDeadWorker ends a dead worker's claims, and marks the calls that it left open as interrupted.
func (s *Store) RemoveDeadWorker(ctx context.Context, id WorkerID) error {
	return s.endClaims(ctx, id, true)
}

// RemoveWorker is RemoveDeadWorker for a worker that stops cleanly. Its documents are not suspected of crashing it.
func (s *Store) RemoveWorker(ctx context.Context, id WorkerID) error {
	return s.endClaims(ctx, id, false)
}

func (s *Store) endClaims(ctx context.Context, id WorkerID, died bool) error {
	err := s.exec(ctx, `
		WITH gone AS (DELETE FROM winnow_private.worker WHERE id = $1)
		UPDATE winnow_private.attempt SET outcome = 'interrupted', worker_died = $2
		WHERE worker = $1 AND outcome = 'running'`, id, died)
	return db.Wrap("ending a worker's claims", err)
}
