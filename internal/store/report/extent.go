package report

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
)

// Withdrawn is the status, in an increment, of a document that has changed and does not pass the filter.
const Withdrawn extract.Status = "withdrawn"

// ErrUnknownPosition says that a position is not in this ledger's history, as after a restore from an older backup.
var ErrUnknownPosition = errors.New("the ledger has no such position")

// LogPosition is a point in the history of a ledger.
type LogPosition struct {
	// Epoch tells it from a point with the same number in a restored copy of the ledger.
	Epoch, Number int64
}

// Extent says which documents a snapshot chooses from.
type Extent struct {
	// Batch is 0 for all the batches of Task. Each outcome then names its batch.
	Batch db.BatchID
	Task  string
	// IsIncrement gives the snapshot a position, and each outcome the snapshot's time.
	IsIncrement bool
	// Since, if set for an increment, leaves out the documents that have not changed after it.
	Since *LogPosition
}

// SnapshotBatch is one of the batches of a [Snapshot].
type SnapshotBatch struct {
	ID   db.BatchID
	Name string
	Has  MarkKinds
	// IsEmpty says that it has no job.
	IsEmpty bool
}

const (
	// To learn that a batch has no confidence, all its jobs are read. An increment goes by the task, to be quick.
	selectSnapshotBatches = `
		SELECT id, name,
		       EXISTS (SELECT FROM winnow_private.calibration WHERE task = b.task) AND ($3 OR EXISTS (
		           SELECT FROM winnow_private.job j JOIN winnow_private.current_score s ON s.job = j.id WHERE j.batch = b.id AND j.latest)),
		       EXISTS (SELECT FROM winnow_private.certificate WHERE batch = b.id),
		       NOT EXISTS (SELECT FROM winnow_private.job WHERE batch = b.id AND latest OFFSET 0)
		FROM winnow_private.batch b WHERE id = $1 OR $1 = 0 AND task = $2 ORDER BY id`

	// Times of one length sort as text.
	selectPosition = `
		SELECT id, last_position, to_char(clock_timestamp() AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'),
		       EXISTS (SELECT FROM winnow_private.change_epoch WHERE id = $1 AND last_position >= $2)
		FROM winnow_private.change_epoch ORDER BY last_position DESC LIMIT 1`

	// The changes that have no position yet are taken too, since a read-only connection cannot give them one.
	changedAfter = `(
		SELECT batch, unnest(jobs) AS job FROM winnow_private.change WHERE batch = ANY($1) AND position > $4
		UNION ALL SELECT batch, job FROM winnow_private.newly_changed WHERE batch = ANY($1))`

	isChanged = `j.id = ANY(ARRAY(
		SELECT ` + latestRevision + ` FROM winnow_private.job c WHERE id = ANY(ARRAY(SELECT job FROM ` + changedAfter + ` changed))))`
)

// open finds the snapshot's batches and, for an increment, its position.
func (s *Snapshot) open(ctx context.Context) (err error) {
	if s.extent.IsIncrement {
		var (
			since   LogPosition
			isKnown bool
		)
		if s.extent.Since != nil {
			since = *s.extent.Since
		}
		err := s.tx.QueryRow(ctx, s.pool.SQL(selectPosition), since.Epoch, since.Number).Scan(&s.Position.Epoch, &s.Position.Number, &s.takenAt, &isKnown)
		if err != nil {
			return err
		} else if s.extent.Since != nil && !isKnown {
			return ErrUnknownPosition
		}
	}
	rows, _ := s.tx.Query(ctx, s.pool.SQL(selectSnapshotBatches), s.extent.Batch, s.extent.Task, s.extent.IsIncrement)
	s.Batches, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (b SnapshotBatch, err error) {
		err = row.Scan(&b.ID, &b.Name, &b.Has.Confidence, &b.Has.Held, &b.IsEmpty)
		s.Has = MarkKinds{s.Has.Confidence || b.Has.Confidence, s.Has.Held || b.Has.Held}
		return b, err
	})
	return err
}

func (s Snapshot) batchIDs() []db.BatchID {
	ids := make([]db.BatchID, len(s.Batches))
	for i, b := range s.Batches {
		ids[i] = b.ID
	}
	return ids
}

// batchName is what the outcomes of a batch say that their batch is.
func (s Snapshot) batchName(id db.BatchID) string {
	for _, b := range s.Batches {
		if b.ID == id && s.extent.Batch == 0 {
			return b.Name
		}
	}
	return ""
}

// Withdrawals calls use with each document that has changed and does not pass the filter. Its outcome says no more than that.
// The log does not tell whether it passed before.
func (s Snapshot) Withdrawals(ctx context.Context, use func(Outcome) error) error {
	if s.extent.Since == nil || s.filter.takesAll() {
		return nil
	}
	_, args := s.from()
	rows, _ := s.tx.Query(ctx, s.pool.SQL(`
		SELECT batch, document_id FROM `+s.filter.jobs()+` j
		WHERE `+isChanged+` AND (`+s.filter.condition()+`) IS NOT TRUE`+inOrder), args...)
	var (
		batch db.BatchID
		id    string
	)
	_, err := pgx.ForEachRow(rows, []any{&batch, &id}, func() error {
		return use(Outcome{Batch: s.batchName(batch), ID: id, Status: Withdrawn, ExportedAt: s.takenAt})
	})
	return err
}

// PrunedChanges names the batches that had outcomes at the position Since, and whose later changes have been pruned.
func (s Snapshot) PrunedChanges(ctx context.Context) ([]string, error) {
	if s.extent.Since == nil {
		return nil, nil
	}
	rows, _ := s.tx.Query(ctx, s.pool.SQL(`
		SELECT name FROM winnow_private.batch b
		WHERE id = ANY($1) AND (SELECT min(position) FROM winnow_private.change WHERE batch = b.id) <= $2 AND EXISTS (
			SELECT FROM winnow_private.change c
			WHERE batch = b.id AND position > $2 AND size > (SELECT count(*) FROM winnow_private.job WHERE id = ANY(c.jobs)) OFFSET 0)
		ORDER BY id`), s.batchIDs(), s.extent.Since.Number)
	names, err := pgx.CollectRows(rows, pgx.RowTo[string])
	return names, db.Wrap("looking for pruned changes", err)
}
