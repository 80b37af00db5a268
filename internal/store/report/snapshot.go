package report

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"winnow/internal/store/internal/db"
)

// Snapshot is some of a task's documents as they stood at one moment, however long it is read.
type Snapshot struct {
	pool    *db.Pool
	tx      pgx.Tx
	extent  Extent
	filter  Filter
	takenAt string

	// Batches are oldest first.
	Batches []SnapshotBatch
	// Position is set for an increment. The next one starts after it.
	Position LogPosition
	// Has says which marks the records can have.
	Has MarkKinds
	// DocumentChars is how much of each document's text [Snapshot.Outcomes] reads.
	DocumentChars int
}

// inOrder ends a query for jobs: batch by batch, in the order of submission.
const inOrder = ` ORDER BY batch, submitted_at, sequence`

// from is the end of a query for the snapshot's jobs j, with its arguments.
func (s Snapshot) from() (string, []any) {
	chosen, args := "j.batch = ANY($1) AND j.latest", []any{s.batchIDs(), s.filter.Statuses, s.filter.Corrected}
	if s.filter.Replaced {
		chosen = "j.batch = ANY($1) AND NOT j.latest"
	} else if s.extent.Since != nil {
		chosen, args = isChanged, append(args, s.extent.Since.Number)
	}
	return ` FROM ` + s.filter.jobs() + ` j WHERE ` + chosen + ` AND ` + s.filter.condition(), args
}

// Snapshot calls read with a snapshot, which is valid until read returns.
func (r *Reader) Snapshot(ctx context.Context, e Extent, f Filter, read func(Snapshot) error) error {
	return pgx.BeginTxFunc(ctx, r.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, db.PlanByKey); err != nil {
			return err
		}
		s := Snapshot{pool: r.pool, tx: tx, extent: e, filter: f}
		if err := s.open(ctx); err != nil {
			return err
		}
		return read(s)
	})
}

// CountJudgedWrong counts the records that the snapshot would hold if its only status were JudgedWrong.
func (s Snapshot) CountJudgedWrong(ctx context.Context) (n int64, err error) {
	s.filter.Statuses = []string{JudgedWrong}
	from, args := s.from()
	err = s.tx.QueryRow(ctx, s.pool.SQL(`SELECT count(*) `+from+` AND EXISTS (SELECT FROM winnow_private.audit WHERE NOT is_right)`), args...).Scan(&n)
	return n, err
}

// Contents calls use with each document's record, candidate and meta, which are valid until it returns.
// hasUnread says that some document has something that its model was not shown.
func (s Snapshot) Contents(ctx context.Context, use func(record, candidate, meta json.RawMessage) error) (hasUnread bool, err error) {
	from, args := s.from()
	rows, _ := s.tx.Query(ctx, s.pool.SQL(`
		SELECT record, candidate, d.meta, d.unread IS NOT NULL AND j.correction IS NULL
		FROM (SELECT * `+from+`) j LEFT JOIN LATERAL (SELECT meta, unread FROM winnow_private.document WHERE job = j.id LIMIT 1) d ON true`+inOrder), args...)
	var (
		record, candidate, meta []byte
		unread                  bool
	)
	_, err = pgx.ForEachRow(rows, []any{&record, &candidate, &meta, &unread}, func() error {
		hasUnread = hasUnread || unread
		return use(record, candidate, meta)
	})
	return hasUnread, err
}

// Outcomes calls use with each document's outcome, in the order of submission. It can be called once.
func (s Snapshot) Outcomes(ctx context.Context, use func(Outcome) error) error {
	from, args := s.from()
	_, err := s.tx.Exec(ctx, s.pool.SQL(`DECLARE documents NO SCROLL CURSOR FOR SELECT batch, id `+from+inOrder), args...)
	if err != nil {
		return fmt.Errorf("reading outcomes: %w", err)
	}
	for {
		rows, _ := s.tx.Query(ctx, fmt.Sprintf(`FETCH %d FROM documents`, pageSize))
		var (
			batch db.BatchID
			job   int64
			jobs  = map[db.BatchID][]int64{}
		)
		_, err := pgx.ForEachRow(rows, []any{&batch, &job}, func() error {
			jobs[batch] = append(jobs[batch], job)
			return nil
		})
		if err != nil || len(jobs) == 0 {
			return err
		}
		for _, batch := range slices.Sorted(maps.Keys(jobs)) {
			if err := s.page(ctx, batch, jobs[batch], use); err != nil {
				return err
			}
		}
	}
}

const (
	selectOutcomesOfJobs = `SELECT j.document_id, int4send($1) || j.digest, ` + outcomeColumns
	andText              = `, CASE WHEN $4 > 0 THEN (SELECT substr(text, 1, $4) FROM winnow_private.document WHERE job = j.id) END`
)

// fromJobsInOrder ends a query for the outcomes of the jobs $3, as a view of jobs has them.
func fromJobsInOrder(view string) string {
	return `
		FROM unnest($3::bigint[]) WITH ORDINALITY AS k(job, place)
		JOIN (SELECT ` + jobColumns + view + `) j ON j.id = k.job
		` + outcomeDetails + `
		ORDER BY k.place`
}

// withText reads a last column besides those that its user asks for.
type withText struct {
	pgx.CollectableRow
	text *pgtype.Text
}

func (w withText) Scan(targets ...any) error {
	return w.CollectableRow.Scan(append(targets, w.text)...)
}

func (s Snapshot) page(ctx context.Context, batch db.BatchID, jobs []int64, use func(Outcome) error) error {
	marks, err := s.marks(ctx, batch, jobs)
	if err != nil {
		return err
	}
	name := s.batchName(batch)
	rows, _ := s.tx.Query(ctx, s.pool.SQL(selectOutcomesOfJobs+andText+fromJobsInOrder(s.filter.jobs())), batch, time.Now(), jobs, s.DocumentChars)
	defer rows.Close()
	for rows.Next() {
		var text pgtype.Text
		outcome, err := scanOutcome(withText{rows, &text})
		if err == nil {
			outcome.Marks, outcome.Document = marks.of(outcome), text.String
			outcome.Batch, outcome.ExportedAt = name, s.takenAt
			err = use(outcome)
		}
		if err != nil {
			return err
		}
	}
	return rows.Err()
}
