package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"winnow/internal/extract"
	"winnow/internal/jsonvalue"
)

// Release says how a worker gives up its claim on a job. With no field set, the job
// stays pending and its message must go back to the stream.
type Release struct {
	End *extract.End
	// Models are the identities of the task's models at the time of End. A job whose input is unreadable has none.
	Models []string
	Shelve *extract.Shelve
	// Awaited are the batched attempts that the worker takes to be running. If one has changed, a shelved job is due at once.
	Awaited []extract.Attempt
	// Wait may be set with Shelve.
	Wait *Wait
}

type releaseWrite struct {
	Release
	job      *Job
	released bool
}

// ReleaseJob ends a claim. If the claim was lost, it leaves the job as it is and returns ErrClaimLost.
//
// last may be nil. Otherwise it is completed in the same transaction, which saves most
// jobs a commit. It is stored even if the claim was lost or the release's data is refused.
func (s *Store) ReleaseJob(ctx context.Context, job *Job, release Release, last *Completion) error {
	w := &write{complete: last, release: &releaseWrite{Release: release, job: job}}
	if last != nil {
		w.bytes = 2 * len(last.Attempt.Reply) // once as the reply, once as the record
	}
	if err := s.commit(ctx, w); err != nil {
		if IsDataError(err) && last != nil {
			err = errors.Join(err, s.CompleteAttempt(ctx, last))
		}
		return fmt.Errorf("recording a job's progress: %w", err)
	}
	if !w.release.released {
		return ErrClaimLost
	}
	return nil
}

// The breaker on quality counts an empty record like a reject. It leaves out unreadable
// input, which costs nothing and says nothing of the prompt. A job that a worker cancels
// before it learns that the batch was resumed is shelved as due instead.
//
// Provider batches sort the outcomes: each re-ask takes another, so the rejects come last and together.
// Such a reject counts only while the share of rejects in the whole batch is too high as well.
const releaseJobs = `
	WITH given AS MATERIALIZED (
		SELECT *, status = 'cancelled' AND (SELECT state FROM winnow_private.batch WHERE id = batch) <> 'cancelled' AS resumed
		FROM unnest($1::bigint[], $2::bigint[], $3::text[], $4::timestamptz[], $5::text[], $6::text[], $7::text[],
		            $8::boolean[], $9::text[], $10::text[], $11::text[], $12::text[], $13::text[], $14::text[], $15::integer[], $16::text[],
		            $17::boolean[], $18::boolean[])
		     AS u(job, claim, status, due_at, waits_for, models, model,
		          fallback, record, evidence, reason, error, problems, candidate, batch, unchecked, cached, empty)
	), released AS (
		UPDATE winnow_private.job j SET
			worker = NULL, waits_for = u.waits_for, shelved = u.resumed OR u.due_at IS NOT NULL,
			status = CASE WHEN u.resumed THEN 'pending' ELSE u.status END,
			due_at = CASE WHEN u.resumed THEN now() WHEN u.status = 'pending' THEN coalesce(u.due_at, j.due_at) END,
			finished_at = CASE WHEN u.status <> 'pending' AND NOT u.resumed THEN now() END,
			models = u.models, model = u.model, fallback = u.fallback, record = u.record::json, evidence = u.evidence::json,
			reason = u.reason, error = u.error, problems = u.problems::json, candidate = u.candidate::json,
			unchecked = u.unchecked::json, cached = u.cached
		FROM given u
		WHERE j.id = u.job AND j.claim = u.claim AND j.worker IS NOT NULL
		RETURNING u.claim, j.id, j.round, j.batch, j.status, j.reason, u.empty
	), mostly_good AS MATERIALIZED (
		SELECT b.id FROM (SELECT batch, count(*) FILTER (WHERE status = 'rejected') AS bad, count(*) FILTER (WHERE status = 'succeeded') AS good
		                  FROM released GROUP BY batch) r
		JOIN winnow_private.batch b ON b.id = r.batch AND b.recent_window IS NOT NULL AND r.bad > 0
		WHERE (SELECT (r.bad + sum(rejected)) * b.recent_window <= (r.bad + r.good + sum(rejected + succeeded)) * b.recent_allowed
		       FROM winnow_private.job_tally WHERE batch = b.id)
	), outcomes AS (
		SELECT batch, string_agg(CASE WHEN status = 'rejected' OR empty THEN 'x' ELSE '.' END, '') AS marks
		FROM released r WHERE status = 'succeeded' OR reason <> 'unreadable' AND NOT (
			batch IN (SELECT id FROM mostly_good) AND EXISTS (SELECT FROM winnow_private.attempt WHERE job = r.id AND round = r.round AND batched OFFSET 0))
		GROUP BY batch
	), watched AS (
		UPDATE winnow_private.batch b SET
			recent = right(recent || marks, recent_window),
			state = CASE WHEN state = 'active' AND length(replace(right(recent || marks, recent_window), '.', '')) > recent_allowed
			             THEN 'too_many_rejects' ELSE state END
		FROM outcomes WHERE b.id = outcomes.batch AND recent_window IS NOT NULL
	)
	SELECT claim FROM given u
	WHERE claim IN (SELECT claim FROM released)
	   -- An earlier try was committed, but the client never heard so.
	   OR (SELECT j.claim = u.claim AND j.worker IS NULL AND j.status = u.status AND j.shelved = (u.due_at IS NOT NULL)
	       FROM winnow_private.job j WHERE j.id = u.job)`

func releaseRow(r *releaseWrite) []any {
	end := extract.End{Status: extract.Pending}
	if r.End != nil {
		end = *r.End
	}
	var dueAt, waitsFor any
	if shelve := r.Shelve; shelve != nil {
		dueAt, waitsFor = shelve.Until, textOrNull(shelve.Model)
	}
	return []any{
		r.job.Number, r.job.claim, string(end.Status), dueAt, waitsFor, textOrNull(strings.Join(r.Models, ", ")), textOrNull(end.Model),
		end.Fallback, jsonOrNull(end.Record), jsonOrNull(encodeList(end.Evidence)),
		textOrNull(string(end.Reason)), textOrNull(end.Error), jsonOrNull(encodeList(end.Problems)), jsonOrNull(end.Candidate),
		int32(r.job.Batch), jsonOrNull(encodeList(end.Unchecked)), end.Cached, jsonvalue.IsEmpty(end.Record),
	}
}

func (s *Store) queueReleases(b *pgx.Batch, releases []*releaseWrite) {
	if len(releases) == 0 {
		return
	}
	byClaim := make(map[int64]*releaseWrite, len(releases))
	for _, r := range releases {
		byClaim[r.job.claim], r.released = r, false // an earlier try may have been rolled back
	}
	b.Queue(s.sql(releaseJobs), columns(releases, releaseRow)...).Query(func(rows pgx.Rows) error {
		var claim int64
		_, err := pgx.ForEachRow(rows, []any{&claim}, func() error {
			byClaim[claim].released = true
			return nil
		})
		return err
	})
}
