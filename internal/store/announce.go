package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
	"winnow/internal/store/report"
)

const serializationFailure = "40001"

// ErrAnnouncing says that another process is announcing just now.
var ErrAnnouncing = errors.New("another process is announcing")

// Announcements is how the announcing of results is set, and how far it has come in the log of changes.
type Announcements struct {
	Off bool
	// MaxAge and MaxBytes are for a stream that has to be made. They are 0 for the default.
	MaxAge   time.Duration
	MaxBytes int64

	// Last is the log's last position. All up to Position is announced, except for Backlog, which is in order.
	Last, Position int64
	Backlog        []report.Span
	// Pruned lists the batches whose results are still to be removed from the stream.
	Pruned []PrunedBatch
	// Trouble says why the latest try failed, or is empty.
	Trouble string
}

// PrunedBatch names a batch that has been pruned.
type PrunedBatch struct{ Task, Batch string }

// Left counts the changes that are still to be announced.
func (a Announcements) Left() int64 {
	if a.Off {
		return 0
	}
	left := a.Last - a.Position
	for _, span := range a.Backlog {
		left += span.Through - span.After
	}
	return left
}

const announcementColumns = `position, backlog, pruned, trouble FROM winnow_private.announcer`

// Announcements numbers the new changes, and reads how announcing stands. With no new change it writes nothing.
func (s *Store) Announcements(ctx context.Context) (Announcements, error) {
	return s.announcements(ctx, true)
}

// AnnouncementsSoFar leaves out the changes that another process is numbering, which can take seconds.
func (s *Store) AnnouncementsSoFar(ctx context.Context) (Announcements, error) {
	return s.announcements(ctx, false)
}

func (s *Store) announcements(ctx context.Context, waits bool) (Announcements, error) {
	rows, _ := s.pool.Query(ctx, s.sql(`SELECT is_off, max_age, max_bytes, winnow_private.number_changes($1), `+announcementColumns), waits)
	a, err := pgx.CollectOneRow(rows, pgx.RowToStructByPos[Announcements])
	return a, db.Wrap("reading what is to be announced", s.withAdvice(err))
}

// ChangeReader is [report.Reader.Changes] within a turn at announcing.
type ChangeReader func(report.Span, func(*report.Change) error) error

// Announce gives one process at a time a turn, and stores how far it has come unless it fails. last is a position that
// the log has reached. The turn is a row's lock, so it ends with its process, and soon after one that freezes or is cut off.
func (s *Store) Announce(ctx context.Context, last int64, turn func(*Announcements, ChangeReader) error) (a Announcements, err error) {
	const patience = "15s"
	err = pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead}, func(tx pgx.Tx) error {
		var locked []Announcements
		b := &pgx.Batch{}
		b.Queue(asyncCommit) // to lose it only repeats some results
		b.Queue(limitIdleTime+`, set_config('tcp_user_timeout', $1, true)`, patience)
		b.Queue(db.PlanByKey)
		b.Queue(s.sql(`SELECT is_off, max_age, max_bytes, greatest($1, position), `+announcementColumns+` FOR UPDATE SKIP LOCKED`), last).
			Query(collectInto(&locked, pgx.RowToStructByPos[Announcements]))
		if err := tx.SendBatch(ctx, b).Close(); hasCode(err, serializationFailure) || err == nil && len(locked) == 0 {
			return ErrAnnouncing
		} else if err != nil {
			return err
		}
		a = locked[0]
		err := turn(&a, func(span report.Span, use func(*report.Change) error) error {
			return s.Reports.Changes(ctx, tx, span, use)
		})
		if err != nil {
			return err
		}
		a.Trouble = ""
		_, err = tx.Exec(ctx, s.sql(`UPDATE winnow_private.announcer SET position = $1, backlog = $2, pruned = $3, trouble = ''`),
			a.Position, a.Backlog, a.Pruned)
		return err
	})
	return a, s.withAdvice(err)
}

// NoteAnnouncingTrouble stores why announcing fails, unless another process has the turn.
func (s *Store) NoteAnnouncingTrouble(ctx context.Context, why string) error {
	return s.exec(ctx, `
		UPDATE winnow_private.announcer SET trouble = $1
		WHERE EXISTS (SELECT FROM winnow_private.announcer WHERE trouble <> $1 FOR UPDATE SKIP LOCKED)`, db.Text(why))
}

// SetAnnouncing changes those settings that are not nil or 0. What has changed while announcing was off is never announced.
func (s *Store) SetAnnouncing(ctx context.Context, off *bool, maxAge time.Duration, maxBytes int64) error {
	return db.Wrap("setting how results are announced", s.withAdvice(s.exec(ctx, `
		UPDATE winnow_private.announcer SET
			is_off = coalesce($1, is_off), max_age = coalesce(nullif($2, interval '0'), max_age), max_bytes = coalesce(nullif($3::bigint, 0), max_bytes),
			position = CASE WHEN is_off AND NOT $1 THEN winnow_private.number_changes() ELSE position END,
			backlog = CASE WHEN NOT is_off THEN backlog END, trouble = '',
			pruned = CASE WHEN position > 0 OR $1 IS NOT TRUE THEN pruned END`, off, maxAge, maxBytes)))
}

// unannounce has a pruned batch's results removed from the stream. It waits for the turn in progress, which may have read some.
func (s *Store) unannounce(ctx context.Context, batch BatchID) error {
	return db.Wrap("pruning announced results", s.exec(ctx, `
		UPDATE winnow_private.announcer
		SET pruned = coalesce(pruned, '[]') || (SELECT jsonb_build_object('Task', task, 'Batch', name) FROM winnow_private.batch WHERE id = $1)
		WHERE position > 0 OR NOT is_off`, batch))
}

// Changed receives when this process may have something new to announce.
func (s *Store) Changed() <-chan struct{} { return s.changed }

// NoteChange says that this process has just changed an outcome, or may have.
func (s *Store) NoteChange() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// HasWorker reports whether a worker has run in this process.
func (s *Store) HasWorker() bool { return s.hasWorker.Load() }
