package report

import (
	"cmp"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
)

// Position is where a job stands in a list. It stays valid after the job has left the list.
// Its zero value is the edge that a scan starts from.
type Position struct {
	// Rank is a reject's job number, a record's lowest confidence if the list is ranked, or else 0.
	Rank float64
	ID   string
}

// IsZero reports whether the position is that of no job.
func (p Position) IsZero() bool { return p == Position{} }

// Compare orders two positions as their list does.
func (p Position) Compare(other Position) int {
	return cmp.Or(cmp.Compare(p.Rank, other.Rank), cmp.Compare(p.ID, other.ID))
}

// unscoredRank puts a record with no confidence after all that have one.
const unscoredRank = 2

// Step is the next jobs of those that a list is drawn from.
type Step struct {
	Jobs []int64
	// Last is where the step after it starts.
	Last Position
}

// NextStep takes some jobs beyond a position, or fewer at the end: rejects by age, or else any by id. It follows an index
// that the workers keep up anyway, so it costs the same whatever the depth of the page and the size of the ledger.
func (r *Reader) NextStep(ctx context.Context, batch db.BatchID, records bool, from Position, backward bool, jobs int) (step Step, err error) {
	key, start, among := "id", any(int64(from.Rank)), "latest AND status = 'rejected'"
	if records {
		key, start, among = "document_id", db.Text(from.ID), "latest"
	}
	beyond, within, direction := ">", "<=", "ASC"
	if backward {
		beyond, within, direction = "<", ">=", "DESC"
	}
	// With batch = $1, the primary key would give the order too, and lead through the jobs of other batches.
	query := fmt.Sprintf(`
		SELECT id, document_id FROM winnow_private.job WHERE %[1]s AND (batch, %[2]s) %[3]s ($1, $2) AND batch %[4]s $1
		ORDER BY batch %[5]s, %[2]s %[5]s LIMIT $3`, among, key, beyond, within, direction)
	step.Jobs, err = db.InOrder(ctx, r.pool, func(row pgx.CollectableRow) (job int64, err error) {
		err = row.Scan(&job, &step.Last.ID)
		step.Last.Rank = float64(job)
		return job, err
	}, query, batch, start, jobs)
	return step, db.Wrap("reading on in the batch", err)
}

// Matches returns the positions of those of some jobs that a list has, in no order.
func (r *Reader) Matches(ctx context.Context, batch db.BatchID, f ListFilter, jobs []int64) ([]Position, error) {
	c := f.conditions(batch)
	// Inside coalesce, the conditions are tried in their order, and cannot become joins that read other jobs.
	query := `SELECT ` + f.rank(c) + `, j.document_id FROM winnow_private.job j
		WHERE j.id = ANY(` + c.arg(jobs) + `) AND coalesce(` + c.String() + `, false)`
	matches, err := db.LookUp(ctx, r.pool, pgx.RowToStructByPos[Position], query, c.args)
	return matches, db.Wrap("searching the batch", err)
}

func (f ListFilter) rank(c *conditions) string {
	switch {
	case f.IsRanked():
		return fmt.Sprintf(`coalesce(%s, %d)`, f.leastConfidence(c), unscoredRank)
	case f.Records:
		return `0::double precision`
	default:
		return `j.id::double precision`
	}
}

// Located is a document's job, with the position that it has in a list, or would have.
type Located struct {
	Position
	Status extract.Status
}

// Locate finds a document by its id.
func (r *Reader) Locate(ctx context.Context, batch db.BatchID, f ListFilter, id string) (job Located, found bool, err error) {
	c := newConditions(batch)
	query := `SELECT ` + f.rank(c) + `, j.document_id, j.status FROM winnow_private.job j
		WHERE batch = @batch AND latest AND document_id = ` + c.arg(db.Text(id))
	jobs, err := db.LookUp(ctx, r.pool, func(row pgx.CollectableRow) (job Located, err error) {
		err = row.Scan(&job.Rank, &job.ID, &job.Status)
		return job, err
	}, query, c.args)
	return cmp.Or(jobs...), len(jobs) > 0, db.Wrap("looking up a document", err)
}

// CausesOf returns, for each of some jobs that is a reject, each of its causes once.
func (r *Reader) CausesOf(ctx context.Context, jobs []int64) (map[int64][]Cause, error) {
	causes := make(map[int64][]Cause, len(jobs))
	_, err := db.LookUp(ctx, r.pool, func(row pgx.CollectableRow) (job int64, err error) {
		var c Cause
		err = row.Scan(&job, &c.Reason, &c.Kind, &c.Field)
		causes[job] = append(causes[job], c)
		return job, err
	}, `SELECT p.* FROM unnest($1::bigint[]) AS wanted(job),
		LATERAL (SELECT DISTINCT job, reason, kind, coalesce(field, '.') FROM winnow.problems WHERE job = wanted.job) p`, jobs)
	return causes, db.Wrap("counting the causes", err)
}
