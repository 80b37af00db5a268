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
// It is pending if the document is being read again whole, or has a new revision.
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

	// OFFSET keeps Postgres from caching the jobs, which seldom come twice.
	changedInSpan = `
		SELECT l.batch, ` + latestRevision + ` AS job, l.position, ` + latestSequence + ` AS sequence
		FROM winnow_private.change l, unnest(l.jobs) logged(id), LATERAL (SELECT * FROM winnow_private.job WHERE id = logged.id OFFSET 0) c
		WHERE l.position > $1 AND l.position <= $2`
	justEnded = ` AND c.finished_at > now() - interval '1 minute' ORDER BY c.finished_at DESC LIMIT 1000`

	// The three arrays have one order, whichever it is.
	byBatch = `
		SELECT b.id, b.task, b.name, jobs, positions, sequences FROM (
			SELECT batch, array_agg(job) AS jobs, array_agg(position) AS positions, array_agg(sequence) AS sequences, min(position) AS first
			FROM (SELECT batch, job, max(position) AS position, max(sequence) AS sequence FROM found GROUP BY batch, job) changed
			WHERE job IS NOT NULL GROUP BY batch
		) by_batch JOIN winnow_private.batch b ON b.id = by_batch.batch ORDER BY first`

	selectChangedJobs   = `WITH found AS (` + changedInSpan + `)` + byBatch
	selectJustEndedJobs = `WITH found AS (` + changedInSpan + justEnded + `)` + byBatch

	selectLinesOfJobs = `SELECT j.document_id, int4send($1) || j.digest, ` + lineColumns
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
	query := selectChangedJobs
	if span.JustEnded {
		query = selectJustEndedJobs
	}
	rows, _ := tx.Query(ctx, r.pool.SQL(query), span.After, span.Through)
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
		reads.Queue(r.pool.SQL(selectLinesOfJobs+fromJobsInOrder(deliveredJobs)), b.ID, time.Now(), b.Jobs).Query(func(rows pgx.Rows) error {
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
