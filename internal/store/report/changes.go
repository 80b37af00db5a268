package report

import (
	"context"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
)

// Changes is a page of the log of changes.
type Changes struct {
	Batches []ChangedBatch
	// Through is the position after which the next page begins. It is the one that was asked for if nothing has changed since.
	Through int64
}

// ChangedBatch is a batch's part of [Changes].
type ChangedBatch struct {
	ID         db.BatchID
	Task, Name string
	// Outcomes are those of the changed documents' latest revisions, as they are now, with their marks.
	// One is pending if it is being done again, or has a new revision. A pruned document has none.
	Outcomes []Outcome
}

const (
	// A row is taken whole, if those before it have left room.
	selectChangePage = `
		SELECT b.id, b.task, b.name, max(c.position), array_agg(c.position)
		FROM (SELECT position, batch, sum(size) OVER (ORDER BY position) - size AS before
		      FROM (SELECT position, batch, size FROM winnow_private.change WHERE position > $1 ORDER BY position LIMIT $2) next) c
		JOIN winnow_private.batch b ON b.id = c.batch
		WHERE c.before < $2 GROUP BY b.id ORDER BY 4`

	// latestRevision is the job that now stands for the document of a job c.
	latestRevision = `CASE WHEN c.latest THEN c.id ELSE (
		SELECT id FROM winnow_private.job WHERE batch = c.batch AND document_id = c.document_id AND latest) END`

	selectChangedJobs = `
		SELECT DISTINCT id FROM (
			SELECT ` + latestRevision + ` AS id FROM winnow_private.job c
			WHERE id = ANY(ARRAY(SELECT unnest(jobs) FROM winnow_private.change WHERE position = ANY($1)))
		) latest WHERE id IS NOT NULL ORDER BY id`
)

// Changes reads the documents of all batches that have changed after a position, which is 0 at first: about limit of them,
// and at most 1,000 more. It sees only the changes that the store's NumberChanges has given a position.
// Jobs that had ended before the ledger had the log are not in it until they change.
func (r *Reader) Changes(ctx context.Context, after int64, limit int) (Changes, error) {
	page := Changes{Through: after}
	err := r.atOneMoment(ctx, func(tx pgx.Tx) error {
		var positions [][]int64
		rows, _ := tx.Query(ctx, r.pool.SQL(selectChangePage), after, limit)
		batches, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (b ChangedBatch, err error) {
			positions = append(positions, nil)
			err = row.Scan(&b.ID, &b.Task, &b.Name, &page.Through, &positions[len(positions)-1])
			return b, err
		})
		for i := 0; i < len(batches) && err == nil; i++ {
			batches[i].Outcomes, err = r.changedOutcomes(ctx, tx, batches[i].ID, positions[i])
		}
		page.Batches = batches
		return err
	})
	if err != nil {
		return Changes{Through: after}, db.Wrap("reading changes", err)
	}
	return page, nil
}

func (r *Reader) changedOutcomes(ctx context.Context, tx pgx.Tx, batch db.BatchID, positions []int64) ([]Outcome, error) {
	rows, _ := tx.Query(ctx, r.pool.SQL(selectChangedJobs), positions)
	jobs, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil || len(jobs) == 0 {
		return nil, err
	}
	// To ask for the marks of a few jobs is quicker than to find out whether the batch has any.
	s := Snapshot{pool: r.pool, tx: tx, batch: batch, Has: MarkKinds{Confidence: true, Held: true}}
	outcomes := make([]Outcome, 0, len(jobs))
	err = s.page(ctx, jobs, func(o Outcome) error {
		outcomes = append(outcomes, o)
		return nil
	})
	return outcomes, err
}
