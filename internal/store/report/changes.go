package report

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
)

// Span is a part of the log of changes: the positions after one, through another.
// It has at most 1,000 more changes than positions, since a row of the log is taken whole.
type Span struct {
	After, Through int64
	// JustEnded takes only the jobs that have ended in the last minute, and only the latest 1,000 of them.
	JustEnded bool `json:"-"`
}

// Change is the outcome of a changed document's latest revision, as it is now, with its marks.
// It is pending if the document is being done again, or has a new revision.
type Change struct {
	Task, BatchName string
	// Position is that of the document's last change in the span.
	Position int64
	// Sequence is that of the message which last submitted the document.
	Sequence int64
	Outcome
}

const (
	// latestRevision is the job that now stands for the document of a job c.
	latestRevision = `CASE WHEN c.latest THEN c.id ELSE (
		SELECT id FROM winnow_private.job WHERE batch = c.batch AND document_id = c.document_id AND latest) END`
	latestSequence = `CASE WHEN c.latest THEN c.sequence ELSE (
		SELECT sequence FROM winnow_private.job WHERE batch = c.batch AND document_id = c.document_id AND latest) END`

	selectChangedJobs = `
		SELECT b.id, b.task, b.name, jobs, positions, sequences FROM (
			SELECT batch, array_agg(job ORDER BY position, job) AS jobs, array_agg(position ORDER BY position, job) AS positions,
			       array_agg(sequence ORDER BY position, job) AS sequences FROM (
				SELECT batch, job, max(position) AS position, max(sequence) AS sequence FROM (
					SELECT l.batch, ` + latestRevision + ` AS job, l.position, ` + latestSequence + ` AS sequence
					FROM winnow_private.change l, unnest(l.jobs) logged(id), winnow_private.job c
					WHERE l.position > $1 AND l.position <= $2 AND c.id = logged.id AND (NOT $3 OR c.finished_at > now() - interval '1 minute')
					ORDER BY CASE WHEN $3 THEN c.finished_at END DESC LIMIT CASE WHEN $3 THEN 1000 END
				) found WHERE job IS NOT NULL GROUP BY batch, job
			) changed GROUP BY batch
		) by_batch JOIN winnow_private.batch b ON b.id = by_batch.batch ORDER BY positions[1]`

	selectLinesOfJobs = `SELECT j.document_id, int4send($1) || j.digest, ` + lineColumns + fromJobsInOrder
)

// Changes calls use for each document that has changed in a span, in a transaction that sees one moment and plans by key.
// use may not keep its argument, whose Outcome has only Job and what its JSON shows.
// A pruned document is left out, and so is one that has not changed since the ledger got its log.
func (r *Reader) Changes(ctx context.Context, tx pgx.Tx, span Span, use func(*Change) error) error {
	type changedBatch struct {
		ID                         db.BatchID
		Task, Name                 string
		Jobs, Positions, Sequences []int64
	}
	rows, _ := tx.Query(ctx, r.pool.SQL(selectChangedJobs), span.After, span.Through, span.JustEnded)
	batches, err := pgx.CollectRows(rows, pgx.RowToStructByPos[changedBatch])
	if err != nil {
		return db.Wrap("reading changes", err)
	}
	// All batches are read in one round trip. To ask for the marks of a few jobs is quicker than to find out whether there are any.
	reads := &pgx.Batch{}
	for _, b := range batches {
		marks := marksByJob{}
		reads.Queue(r.pool.SQL(selectMarks), b.ID, b.Jobs).Query(func(rows pgx.Rows) error {
			_, err := pgx.CollectRows(rows, marks.scan)
			return err
		})
		reads.Queue(r.pool.SQL(selectLinesOfJobs), b.ID, time.Now(), b.Jobs).Query(func(rows pgx.Rows) error {
			c := &Change{Task: b.Task, BatchName: b.Name}
			for i := 0; rows.Next(); i++ {
				if err := scanLine(rows, &c.Outcome); err != nil {
					return err
				}
				c.Position, c.Sequence, c.Marks = b.Positions[i], b.Sequences[i], marks.of(c.Outcome)
				if err := use(c); err != nil {
					return err
				}
			}
			return rows.Err()
		})
	}
	return tx.SendBatch(ctx, reads).Close()
}
