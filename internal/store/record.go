package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"winnow/internal/cost"
	"winnow/internal/extract"
	"winnow/internal/jsonvalue"
)

// Answer is how the job's latest call ended.
type Answer struct {
	Attempt extract.Attempt
	Bill    cost.Bill
}

// Release lets go of a job. With no field set, the job stays pending and its
// message must go back to the stream.
type Release struct {
	End *extract.End
	// Models are the task's models at the time of End. An outcome with none is
	// one that no change to the task could alter.
	Models []string
	Shelve *extract.Shelve
}

type recordWrite struct {
	job      *Job
	n        int
	answer   *Answer
	release  *Release
	released bool
}

// Record writes an answer, a release or both, in one transaction. A late answer
// still completes its own attempt, but a late release returns ErrClaimLost and
// changes nothing. An answer is kept even if the release's data is refused.
func (s *Store) Record(ctx context.Context, job *Job, answer *Answer, release *Release) error {
	r := &recordWrite{job: job, n: job.calls, answer: answer, release: release}
	w := &write{record: r}
	if answer != nil {
		w.bytes = 2 * len(answer.Attempt.Reply) // once as the reply, once as the record
	}
	if err := s.commit(ctx, w); err != nil {
		if IsDataError(err) && answer != nil && release != nil {
			err = errors.Join(err, s.Record(ctx, job, answer, nil))
		}
		return fmt.Errorf("recording a job's progress: %w", err)
	}
	if release != nil && !r.released {
		return ErrClaimLost
	}
	return nil
}

const completeAttempts = `
	UPDATE winnow_private.attempt a SET
		outcome = u.outcome, started_at = u.started_at, duration_ms = u.duration_ms,
		reply = u.reply, reply_raw = u.reply_raw, error = u.error, repairs = string_to_array(u.repairs, ','),
		cut_off = u.cut_off, retry_after_ms = u.retry_after_ms, isolated = u.isolated, cap_too_large = u.cap_too_large,
		input_tokens = u.input_tokens, cached_tokens = u.cached_tokens,
		output_tokens = u.output_tokens, reasoning_tokens = u.reasoning_tokens,
		cost_usd = u.cost_usd::numeric, estimated = u.estimated, ceiling_usd = CASE WHEN u.unsure THEN a.ceiling_usd END
	FROM unnest($1::bigint[], $2::integer[], $3::bigint[], $4::text[], $5::timestamptz[], $6::integer[],
	            $7::text[], $8::bytea[], $9::text[], $10::text[], $11::boolean[], $12::integer[], $13::boolean[], $14::boolean[],
	            $15::integer[], $16::integer[], $17::integer[], $18::integer[], $19::text[], $20::boolean[], $21::boolean[])
	     AS u(job, n, claim, outcome, started_at, duration_ms,
	          reply, reply_raw, error, repairs, cut_off, retry_after_ms, isolated, cap_too_large,
	          input_tokens, cached_tokens, output_tokens, reasoning_tokens, cost_usd, estimated, unsure)
	WHERE a.job = u.job AND a.n = u.n AND a.claim = u.claim`

func answerRow(r *recordWrite) []any {
	a, bill := r.answer.Attempt, r.answer.Bill
	reply := textOrNull(a.Reply)
	if reply == nil && a.Outcome.Answered() {
		reply = "" // an empty reply is still a reply
	}
	return []any{
		r.job.Number, r.n, r.job.claim, string(a.Outcome), a.Started, integer(a.Duration.Milliseconds()),
		reply, rawIfAltered(a.Reply), textOrNull(a.Error), strings.Join(a.Repairs, ","),
		a.CutOff, integer(a.RetryAfter.Milliseconds()), a.Isolated, a.CapTooLarge,
		integer(bill.Usage.Input), integer(bill.Usage.Cached), integer(bill.Usage.Output), integer(bill.Usage.Reasoning),
		moneyOrNull(bill.Cost), bill.Estimated, bill.Unsure,
	}
}

// The breaker on quality counts an empty record like a reject. It leaves out unreadable
// input, which costs nothing and says nothing of the prompt. A job that a worker cancels
// before it has heard that the batch was resumed is shelved as due instead.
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
		RETURNING u.claim, j.batch, j.status, j.reason, u.empty
	), outcomes AS (
		SELECT batch, string_agg(CASE WHEN status = 'rejected' OR empty THEN 'x' ELSE '.' END, '') AS marks
		FROM released WHERE status = 'succeeded' OR reason <> 'unreadable'
		GROUP BY batch
	), watched AS (
		UPDATE winnow_private.batch b SET
			recent = right(recent || marks, recent_window),
			state = CASE WHEN state = 'active' AND length(replace(right(recent || marks, recent_window), '.', '')) > recent_allowed
			             THEN 'too_many_rejects' ELSE state END
		FROM outcomes WHERE b.id = outcomes.batch AND recent_window IS NOT NULL
	)
	SELECT claim FROM given u
	WHERE claim = ANY(ARRAY(SELECT claim FROM released))
	   -- An earlier try was committed, and its answer lost.
	   OR (SELECT j.claim = u.claim AND j.worker IS NULL AND j.status = u.status AND j.shelved = (u.due_at IS NOT NULL)
	       FROM winnow_private.job j WHERE j.id = u.job)`

func releaseRow(r *recordWrite) []any {
	end := extract.End{Status: extract.Pending}
	if r.release.End != nil {
		end = *r.release.End
	}
	var dueAt, waitsFor any
	if shelve := r.release.Shelve; shelve != nil {
		dueAt, waitsFor = shelve.Until, textOrNull(shelve.Model)
	}
	return []any{
		r.job.Number, r.job.claim, string(end.Status), dueAt, waitsFor, modelList(r.release.Models), textOrNull(end.Model),
		end.Fallback, jsonOrNull(end.Record), jsonOrNull(encodeList(end.Evidence)),
		textOrNull(string(end.Reason)), textOrNull(end.Error), jsonOrNull(encodeList(end.Problems)), jsonOrNull(end.Candidate),
		int32(r.job.Batch), jsonOrNull(encodeList(end.Unchecked)), end.Cached, jsonvalue.IsEmpty(end.Record),
	}
}

func modelList(models []string) any { return textOrNull(strings.Join(models, ", ")) }

func (s *Store) queueRecords(b *pgx.Batch, records []*recordWrite) {
	var answers, releases []*recordWrite
	byClaim := map[int64]*recordWrite{}
	for _, r := range records {
		if r.answer != nil {
			answers = append(answers, r)
		}
		if r.release != nil {
			releases, byClaim[r.job.claim] = append(releases, r), r
			r.released = false // an earlier try may have been rolled back
		}
	}
	if len(answers) > 0 {
		b.Queue(s.sql(completeAttempts), columns(answers, answerRow)...)
	}
	if len(releases) > 0 {
		b.Queue(s.sql(releaseJobs), columns(releases, releaseRow)...).Query(func(rows pgx.Rows) error {
			var claim int64
			_, err := pgx.ForEachRow(rows, []any{&claim}, func() error {
				byClaim[claim].released = true
				return nil
			})
			return err
		})
	}
}
