package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
)

// LiveSample is how a batch's live sample stands, for one version of the task and one model.
type LiveSample struct {
	Verdict extract.SampleVerdict
	// Jobs are those that go live.
	Jobs []int64
}

// It returns no row if the sample is there already.
const insertLiveSample = `
	INSERT INTO winnow_private.live_sample (batch, version, model_identity) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING true`

const countEarlierOutcomes = `
	SELECT count(*) FILTER (WHERE status = 'succeeded'), count(*) FILTER (WHERE status = 'rejected')
	FROM (
		SELECT status FROM winnow_private.job j
		WHERE version = $1 AND starts_with(models, $2) AND status IN ('succeeded', 'rejected') AND NOT cached AND replay_model IS NULL
		  AND NOT EXISTS (SELECT FROM winnow_private.growth WHERE job = j.id AND round = j.round AND asked IS NULL OFFSET 0)
		ORDER BY id DESC LIMIT $3
	) latest`

// A job that is back in the stream counts as none of these: it may be behind those that wait for the sample.
const countSampled = `
	SELECT count(*) FILTER (WHERE status IN ('succeeded', 'waiting')),
	       count(*) FILTER (WHERE status = 'rejected')
	         + (SELECT count(DISTINCT job) FROM winnow_private.growth WHERE job = ANY($1) AND version = $2 AND outcome = 'failed'),
	       count(*) FILTER (WHERE status = 'pending' AND EXISTS (SELECT FROM winnow_private.worker w WHERE w.id = j.worker)),
	       count(*) FILTER (WHERE shelved AND due_at > now() AND NOT EXISTS (SELECT FROM winnow_private.job_wait WHERE job = j.id))
	FROM winnow_private.job j WHERE id = ANY($1) AND version = $2`

const saveLiveSample = `
	UPDATE winnow_private.live_sample
	SET jobs = coalesce($4::bigint[], '{}'), verdict = CASE WHEN $5::text IN ('passed', 'failed') THEN $5 END, good = $6, bad = $7
	WHERE batch = $1 AND version = $2 AND model_identity = $3`

// JoinSample judges the live sample of a job's batch, and adds the job to it if it has room. A sample that
// fails pauses the batch. One passes at once if the ledger shows that the version works with the model.
func (s *Store) JoinSample(ctx context.Context, job *Job, modelIdentity string, size int) (sample LiveSample, err error) {
	key := []any{job.Batch, job.Version, modelIdentity}
	err = s.withRetries(ctx, func(ctx context.Context) error {
		return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
			var (
				isNew   []bool
				earlier extract.Sample
			)
			b := &pgx.Batch{}
			b.Queue(limitIdleTime, "10s")
			b.Queue(s.sql(`SELECT FROM winnow_private.batch WHERE id = $1 FOR NO KEY UPDATE`), job.Batch)
			b.Queue(s.sql(insertLiveSample), key...).Query(collectInto(&isNew, pgx.RowTo[bool]))
			b.Queue(s.sql(`
				SELECT coalesce(verdict, ''), jobs FROM winnow_private.live_sample WHERE batch = $1 AND version = $2 AND model_identity = $3`), key...).
				QueryRow(func(row pgx.Row) error { return row.Scan(&sample.Verdict, &sample.Jobs) })
			err := tx.SendBatch(ctx, b).Close()
			if err == nil && len(isNew) > 0 {
				err = tx.QueryRow(ctx, s.sql(countEarlierOutcomes), job.Version, modelIdentity, size).Scan(&earlier.Good, &earlier.Rejected)
			}
			if err == nil && sample.Verdict == "" {
				err = s.judgeSample(ctx, tx, key, &sample, job, size, earlier)
			}
			if err == nil && sample.Verdict == extract.SampleFailed {
				_, err = tx.Exec(ctx, s.sql(`UPDATE winnow_private.batch SET state = 'too_many_rejects' WHERE id = $1 AND state = 'active'`), job.Batch)
			}
			return err
		})
	})
	return sample, db.Wrap("judging the live sample", err)
}

// judgeSample gives a verdict on a sample that has no final one, and stores how it stands.
func (s *Store) judgeSample(ctx context.Context, tx pgx.Tx, key []any, sample *LiveSample, job *Job, size int, earlier extract.Sample) error {
	var counts extract.Sample
	err := tx.QueryRow(ctx, s.sql(countSampled), sample.Jobs, job.Version).Scan(&counts.Good, &counts.Rejected, &counts.Running, &counts.Shelved)
	if err != nil {
		return err
	}
	if sample.Verdict = counts.Judge(size); earlier.ShowsTaskWorks(size) {
		sample.Verdict = extract.SamplePassed
	}
	if sample.Verdict == extract.SampleHasRoom && !slices.Contains(sample.Jobs, job.Number) {
		sample.Jobs = append(sample.Jobs, job.Number)
	}
	_, err = tx.Exec(ctx, s.sql(saveLiveSample), append(key, sample.Jobs, string(sample.Verdict), counts.Good, counts.Rejected+counts.Shelved)...)
	return err
}

// HasAnswered reports whether a model has ever answered a request that had one of these [Head.Settings], under a version.
func (s *Store) HasAnswered(ctx context.Context, version, modelIdentity string, settings ...[]byte) (answered bool, err error) {
	err = s.withRetries(ctx, func(ctx context.Context) error {
		return s.pool.QueryRow(ctx, s.sql(`
			SELECT EXISTS (
				SELECT FROM winnow_private.minute_tally t JOIN winnow_private.request_head h ON h.id = t.head
				WHERE t.answered > 0 AND h.version = $1 AND h.model_identity = $2 AND h.settings = ANY($3))`),
			version, modelIdentity, settings).Scan(&answered)
	})
	return answered, db.Wrap("looking for earlier replies", err)
}
