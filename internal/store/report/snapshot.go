package report

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"winnow/internal/store/internal/db"
)

// JudgedWrong is the name by which a Filter takes the records whose current verdict is wrong.
const JudgedWrong = "judged_wrong"

// Filter narrows a batch's documents. Its zero value takes the latest revisions of all.
type Filter struct {
	// Statuses may hold JudgedWrong. The status succeeded leaves those records out.
	Statuses []string
	// Corrected takes only those whose record is a person's.
	Corrected bool
	// Gold takes only those whose whole record a person vouches for.
	Gold bool
	// Held takes only those that have a held value.
	Held bool
	// Replaced takes the earlier revisions, in place of the latest.
	Replaced bool
}

// Snapshot is some of a batch's documents as they stood at one moment, however long it is read.
type Snapshot struct {
	pool   *db.Pool
	tx     pgx.Tx
	batch  db.BatchID
	filter Filter
	// Has says which marks the batch's records can have.
	Has MarkKinds
	// DocumentChars is how much of each document's text [Snapshot.Outcomes] reads.
	DocumentChars int
}

// from is the end of a query for the snapshot's jobs j, with its arguments.
func (s Snapshot) from() (string, []any) {
	chosen := "j.latest"
	if s.filter.Replaced {
		chosen = "NOT j.latest"
	}
	if s.filter.Gold {
		chosen += " AND " + db.IsGold
	}
	if s.filter.Held {
		chosen += " AND " + hasCertificate + " AND winnow_private.held_paths(j.id) IS NOT NULL"
	}
	return `
		FROM winnow_private.job_detail j
		WHERE j.batch = $1 AND ` + chosen + ` AND (NOT $3 OR j.correction IS NOT NULL)
		  AND ($2::text[] IS NULL OR CASE WHEN j.audit_verdict = 'wrong' THEN '` + JudgedWrong + `' ELSE j.status END = ANY($2))`,
		[]any{s.batch, s.filter.Statuses, s.filter.Corrected}
}

// Snapshot calls read with a snapshot, which is valid until read returns.
func (r *Reader) Snapshot(ctx context.Context, batch db.BatchID, f Filter, read func(Snapshot) error) error {
	return r.atOneMoment(ctx, func(tx pgx.Tx) error {
		s := Snapshot{pool: r.pool, tx: tx, batch: batch, filter: f}
		if err := tx.QueryRow(ctx, r.pool.SQL(selectMarkKinds), batch).Scan(&s.Has.Confidence, &s.Has.Held); err != nil {
			return err
		}
		return read(s)
	})
}

// atOneMoment calls read with a transaction that sees no later commit, and finds its rows by key.
func (r *Reader) atOneMoment(ctx context.Context, read func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, r.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, db.PlanByKey); err != nil {
			return err
		}
		return read(tx)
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
		FROM (SELECT * `+from+`) j LEFT JOIN LATERAL (SELECT meta, unread FROM winnow_private.document WHERE job = j.id LIMIT 1) d ON true
		ORDER BY submitted_at, sequence`), args...)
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
	_, err := s.tx.Exec(ctx, s.pool.SQL(`DECLARE documents NO SCROLL CURSOR FOR SELECT id `+from+` ORDER BY submitted_at, sequence`), args...)
	if err != nil {
		return fmt.Errorf("reading outcomes: %w", err)
	}
	for {
		rows, _ := s.tx.Query(ctx, fmt.Sprintf(`FETCH %d FROM documents`, pageSize))
		jobs, err := pgx.CollectRows(rows, pgx.RowTo[int64])
		if err != nil || len(jobs) == 0 {
			return err
		}
		if err := s.page(ctx, jobs, use); err != nil {
			return err
		}
	}
}

const (
	outcomesOfJobs  = `j.document_id, int4send($1) || j.digest, ` + outcomeColumns
	fromJobsInOrder = `
		FROM unnest($3::bigint[]) WITH ORDINALITY AS k(job, place)
		JOIN (SELECT ` + jobColumns + `) j ON j.id = k.job
		` + outcomeDetails + `
		ORDER BY k.place`

	selectOutcomesOfJobs   = `SELECT ` + outcomesOfJobs + fromJobsInOrder
	selectOutcomesWithText = `SELECT ` + outcomesOfJobs + `,
		CASE WHEN $4 > 0 THEN (SELECT substr(text, 1, $4) FROM winnow_private.document WHERE job = j.id) END` + fromJobsInOrder
)

// withText reads a last column besides those that its user asks for.
type withText struct {
	pgx.CollectableRow
	text *pgtype.Text
}

func (w withText) Scan(targets ...any) error {
	return w.CollectableRow.Scan(append(targets, w.text)...)
}

func (s Snapshot) page(ctx context.Context, jobs []int64, use func(Outcome) error) error {
	marks, err := s.marks(ctx, jobs)
	if err != nil {
		return err
	}
	rows, _ := s.tx.Query(ctx, s.pool.SQL(selectOutcomesWithText), s.batch, time.Now(), jobs, s.DocumentChars)
	defer rows.Close()
	for rows.Next() {
		var text pgtype.Text
		outcome, err := scanOutcome(withText{rows, &text})
		if err == nil {
			outcome.Marks, outcome.Document = marks.of(outcome), text.String
			err = use(outcome)
		}
		if err != nil {
			return err
		}
	}
	return rows.Err()
}
