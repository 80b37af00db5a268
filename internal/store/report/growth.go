package report

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
	"winnow/internal/task"
)

// Past is what a job's record has been through, as a growth is planned from it.
type Past struct {
	task.Past
	// FailedUnder is the version that its latest growth failed to reach, or empty.
	FailedUnder string
	// IsPruned says that its document has been removed.
	IsPruned bool
}

// A cached record was made by its source, so what that job's model was told counts too. A corrected record keeps
// the readings behind the model's, from which a calibration learns.
const selectPasts = `
	SELECT j.id, j.version, j.record, ` + db.IsCorrected + `, coalesce(j.model, ''), j.fallback, j.cached,
	       coalesce((SELECT readings FROM winnow_private.job_readings WHERE job = j.id AND round = j.round), (
	           SELECT voting -> 'readings' FROM winnow_private.event
	           WHERE job = j.id AND j.correction IS NOT NULL AND round >= whole.round AND kind = 'review' AND result = 'edited' ORDER BY n LIMIT 1)),
	       (SELECT json_agg(json_strip_nulls(json_build_object('Before', previous_record::text, 'After', record::text)))
	        FROM winnow_private.correction WHERE job = j.id),
	       (SELECT json_agg(json_build_object('Version', previous_version, 'Record', previous_record) ORDER BY round DESC)
	        FROM winnow_private.growth WHERE job = j.id AND round > whole.round AND outcome = 'grown'),
	       EXISTS (SELECT FROM winnow_private.attempt WHERE outcome IN ('rule', 'ungrounded') AND (job <> j.id OR round >= whole.round)
	               AND job = ANY(j.id || ARRAY(SELECT source FROM winnow_private.event WHERE j.cached AND job = j.id))),
	       coalesce((SELECT version FROM winnow_private.growth WHERE job = j.id AND round = j.round AND outcome = 'failed'), ''),
	       (SELECT text = ` + db.PrunedText + ` FROM winnow_private.document WHERE job = j.id)
	FROM winnow_private.job j, LATERAL (SELECT ` + db.WholeRound + ` AS round OFFSET 0) whole
	WHERE j.id = ANY($1) AND j.status = 'succeeded'`

// Pasts returns the past of each of some jobs that has a record.
func (r *Reader) Pasts(ctx context.Context, jobs []int64) (map[int64]Past, error) {
	type stored struct {
		Version string
		Record  json.RawMessage
	}
	pasts, records := map[int64]Past{}, map[int64][]stored{}
	_, err := db.LookUp(ctx, r.pool, func(row pgx.CollectableRow) (job int64, err error) {
		var (
			p       Past
			own     stored
			earlier []stored
			edits   []struct{ Before, After string }
		)
		err = row.Scan(&job, &own.Version, (*[]byte)(&own.Record), &p.Corrected, &p.Model, &p.Fallback, &p.Cached, &p.Readings,
			&edits, &earlier, &p.Complained, &p.FailedUnder, &p.IsPruned)
		for _, e := range edits {
			p.Edits = append(p.Edits, task.Edit{Before: json.RawMessage(e.Before), After: json.RawMessage(e.After)})
		}
		pasts[job], records[job] = p, slices.Insert(earlier, 0, own)
		return job, err
	}, selectPasts, jobs)
	if err != nil {
		return nil, db.Wrap("reading what records have been through", err)
	}
	for job, p := range pasts {
		var all []task.Past
		for _, s := range records[job] {
			version, err := r.version(ctx, s.Version)
			if err != nil {
				return nil, err
			}
			all = append(all, task.Past{Version: version, Record: s.Record})
		}
		p.Version, p.Record, p.Earlier = all[0].Version, all[0].Record, all[1:]
		pasts[job] = p
	}
	return pasts, nil
}

// ShownRecord returns only the Version and the Record of a job: its record, or else the one that waits for review, or else the one that is growing.
func (r *Reader) ShownRecord(ctx context.Context, job int64) (p task.Past, err error) {
	var version string
	err = r.pool.QueryRow(ctx, r.pool.SQL(`
		SELECT CASE WHEN j.status = 'waiting' AND j.candidate IS NOT NULL THEN j.version ELSE d.version END,
		       coalesce(CASE WHEN j.status = 'waiting' THEN j.candidate END, d.record)
		FROM winnow_private.job j JOIN `+deliveredJobs+` d USING (id) WHERE id = $1`), job).Scan(&version, (*[]byte)(&p.Record))
	if err == nil {
		p.Version, err = r.version(ctx, version)
	}
	return p, db.Wrap("reading a record's version", err)
}

// PastGrowth is a round in a Story in which the job kept its record under a new version of the task.
type PastGrowth struct {
	Round int       `json:"round"`
	At    time.Time `json:"started_at"`
	// Outcome is running, grown, failed, cancelled, rejected, or corrected if a person gave the record before it had ended.
	Outcome        string          `json:"outcome"`
	Error          string          `json:"error,omitempty"`
	PreviousRecord json.RawMessage `json:"previous_record"`
	Asked          string          `json:"asked,omitempty"`
	Removed        string          `json:"removed,omitempty"`
	Restored       string          `json:"restored,omitempty"`
}

// Summary says in a few sentences what the growth did.
func (g PastGrowth) Summary() string {
	text := "The task changed."
	for _, part := range [][2]string{{"Asked for alone", g.Asked}, {"Removed", g.Removed}, {"Restored as it was before", g.Restored}} {
		if part[1] != "" {
			text += " " + part[0] + ": " + part[1] + "."
		}
	}
	switch g.Outcome {
	case "grown":
		return text + " Every other value was kept."
	case "failed", "cancelled":
		return text + " The record stayed as it was: " + g.Error
	case "rejected":
		return text + " The record did not pass, and was rejected: " + g.Error
	default:
		return text
	}
}

func (r *Reader) addGrowths(ctx context.Context, story *Story) (err error) {
	story.Growths, err = db.LookUp(ctx, r.pool, func(row pgx.CollectableRow) (g PastGrowth, err error) {
		var plan task.Growth
		err = row.Scan(&g.Round, &g.At, &g.Outcome, &g.Error, (*[]byte)(&g.PreviousRecord), &plan)
		g.Asked, g.Removed, g.Restored = task.FieldNames(plan.Asked), task.FieldNames(plan.Removed), task.FieldNames(plan.Restored)
		return g, err
	}, `
		SELECT round, started_at, outcome, coalesce(error, ''), previous_record, plan FROM winnow_private.growth WHERE job = $1 ORDER BY round`, story.Job)
	return err
}
