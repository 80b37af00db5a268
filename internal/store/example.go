package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/content"
	"winnow/internal/extract"
	"winnow/internal/nearest"
	"winnow/internal/store/internal/db"
	"winnow/internal/store/report"
	"winnow/internal/task"
)

// maxPoolJobs bounds the examples that a pool takes from people, and the work of keeping it up to date.
const maxPoolJobs = 50_000

// PoolJob is a job whose record a person vouches for. Its record changes only with its FinishedAt.
type PoolJob struct {
	Job        int64
	FinishedAt int64 // in microseconds
}

// It starts from what people have done, which is little beside the jobs. A doubt is a fault found in a cached copy.
const selectPoolJobs = `
	SELECT id, (extract(epoch FROM finished_at) * 1e6)::bigint FROM (
		SELECT j.id, j.finished_at,
		       sum(octet_length(d.text) + octet_length(j.record::text) + coalesce(octet_length(d.meta::text), 0))
		           OVER (ORDER BY j.finished_at DESC, j.id DESC) AS bytes
		FROM (SELECT job FROM winnow_private.correction
		      UNION SELECT job FROM winnow_private.audit WHERE is_right
		      UNION SELECT job FROM winnow_private.event WHERE kind = 'review' AND result = 'approved' AND approved_key IS NOT NULL) seen,
		LATERAL (SELECT * FROM winnow_private.job WHERE id = seen.job OFFSET 0) j,
		LATERAL (SELECT * FROM winnow_private.document WHERE job = seen.job OFFSET 0) d
		WHERE j.latest AND j.batch = ANY(ARRAY(SELECT id FROM winnow_private.batch WHERE task = $1)) AND ` + db.IsGold + `
		  AND NOT EXISTS (SELECT FROM winnow_private.doubt WHERE job = j.id AND since >= j.finished_at)
		  AND CASE WHEN octet_length(d.text) <= $2 THEN d.text <> ` + db.PrunedText + ` END
	) latest_first
	WHERE bytes <= $3 ORDER BY bytes LIMIT $4`

// PoolJobs lists the jobs of a task that can be examples, or the latest of them if there are more than a pool takes.
func (s *Store) PoolJobs(ctx context.Context, taskName string) (jobs []PoolJob, err error) {
	err = s.withRetries(ctx, func(ctx context.Context) error {
		jobs, err = db.LookUp(ctx, s.pool, pgx.RowToStructByPos[PoolJob], selectPoolJobs,
			taskName, task.MaxSelectionBytes, nearest.MaxSourceBytes, maxPoolJobs)
		return err
	})
	return jobs, db.Wrap("listing the records that people vouch for", err)
}

const selectPoolExamples = `
	SELECT j.id, b.name, j.document_id, j.finished_at, coalesce(d.raw, convert_to(d.text, 'UTF8')), d.meta, j.record, d.images, j.version
	FROM winnow_private.job j
	JOIN winnow_private.document d ON d.job = j.id
	JOIN winnow_private.batch b ON b.id = j.batch
	WHERE j.id = ANY($1) AND d.text <> ` + db.PrunedText + ` AND ` + db.IsGold

// PoolExamples reads such jobs as examples.
func (s *Store) PoolExamples(ctx context.Context, jobs []int64) (examples []nearest.Example, err error) {
	err = s.withRetries(ctx, func(ctx context.Context) error {
		found, err := db.LookUp(ctx, s.pool, scanPoolExample, selectPoolExamples, jobs)
		examples = nil
		for _, e := range found {
			if e.Version, err = s.Version(ctx, e.versionID); err != nil {
				break
			}
			examples = append(examples, e.Example)
		}
		return err
	})
	return examples, db.Wrap("reading the records that people vouch for", err)
}

type poolExample struct {
	nearest.Example
	versionID string
}

// scanPoolExample gives no text, which keeps the example out of a pool, if the document has a picture that
// its text does not stand for. Shown without that, its record would teach a model to make values up.
func scanPoolExample(row pgx.CollectableRow) (e poolExample, err error) {
	var (
		batch      string
		finishedAt time.Time
		text       []byte
		pictures   []content.Picture
	)
	err = row.Scan(&e.Job, &batch, &e.ID, &finishedAt, &text, (*[]byte)(&e.Meta), (*[]byte)(&e.Record), &pictures, &e.versionID)
	if e.Origin, e.Recency = batch+"/"+e.ID, finishedAt.UnixMicro(); task.TextSuffices(pictures) {
		e.Text = string(text)
	}
	return e, err
}

// The lock makes a prune wait for the row, which it then deletes. After a prune, nothing is inserted.
// The order keeps two jobs that share examples from a deadlock.
const insertExamples = `
	INSERT INTO winnow_private.example (key, job, message, record)
	SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::bytea[], $4::bytea[]) AS u(key, job, message, record)
	WHERE CASE WHEN EXISTS (SELECT FROM winnow_private.example WHERE key = u.key OFFSET 0) THEN false
	      ELSE job = 0 OR EXISTS (SELECT FROM winnow_private.document WHERE job = u.job AND text <> ` + db.PrunedText + ` FOR SHARE) END
	ORDER BY key ON CONFLICT DO NOTHING`

// An example goes with its own document, or else with the last job that was shown it.
const deletePrunedExamples = `
	DELETE FROM winnow_private.example WHERE key IN (
		SELECT key FROM winnow_private.example
		EXCEPT
		SELECT unnest(string_to_array(input, ' '))::bigint FROM winnow_private.event
		WHERE kind = 'examples' AND EXISTS (SELECT FROM winnow_private.example)
		UNION
		SELECT key FROM winnow_private.example e
		WHERE job <> 0 AND NOT EXISTS (SELECT FROM winnow_private.document WHERE job = e.job AND text <> ` + db.PrunedText + `))`

// commitWithExamples commits a write, and with it the event that names any [Job.UnsavedExamples].
func (s *Store) commitWithExamples(ctx context.Context, w *write, job *Job) error {
	selection := job.UnsavedExamples
	if selection == nil {
		return s.commit(ctx, w)
	}
	if err := s.saveExamples(ctx, selection.Examples); err != nil {
		return err
	}
	event := extract.SelectionEvent(selection)
	event.Started = time.Now()
	if err := s.commitWithEvent(ctx, w, job, &event, Source{}); err != nil {
		return err
	}
	job.UnsavedExamples = nil
	return nil
}

// saveExamples stores those that the ledger lacks.
func (s *Store) saveExamples(ctx context.Context, examples []task.RenderedExample) error {
	if len(examples) == 0 {
		return nil
	}
	return db.Wrap("storing examples", s.outsideGroupCommit(ctx, func(b *pgx.Batch) {
		b.Queue(s.sql(insertExamples), columns(examples, func(e task.RenderedExample) []any {
			return []any{extract.ExampleKey(e), e.Job, []byte(e.Message), []byte(e.Record)}
		})...)
	}))
}

// Selection loads the examples with some keys, but for those that have been pruned.
func (s *Store) Selection(ctx context.Context, keys []int64) (*task.Selection, error) {
	var examples []task.RenderedExample
	err := s.withRetries(ctx, func(ctx context.Context) (err error) {
		examples, err = s.Reports.Examples(ctx, keys)
		return err
	})
	return &task.Selection{Examples: slices.DeleteFunc(examples, report.IsPruned)}, err
}
