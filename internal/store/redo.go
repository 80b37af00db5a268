package store

import (
	"context"

	"winnow/internal/extract"
	"winnow/internal/store/internal/db"
	"winnow/internal/store/report"
)

// PinVersion makes a version the one for a batch's pinned messages, old and new. A
// change of version also ends a pause for too many rejects, since that is how the user fixes them.
func (s *Store) PinVersion(ctx context.Context, batch BatchID, version string) error {
	return s.exec(ctx, `
		WITH pinned AS (
			UPDATE winnow_private.batch SET
				version = $2, recent = '', state = CASE WHEN state = 'too_many_rejects' AND version IS NOT NULL THEN 'active' ELSE state END
			WHERE id = $1 AND version IS DISTINCT FROM $2
			RETURNING id, state
		)
		DELETE FROM winnow_private.live_sample WHERE verdict = 'failed' AND batch IN (SELECT id FROM pinned WHERE state = 'active')`, batch, version)
}

// MovePending gives another version to a batch's pending jobs that no live worker
// has. With keepReplies, their stored replies are read again under it. Without,
// they no longer wait for their batched requests. Those that are not yet sent are withdrawn,
// and a provider batch that holds no others is cancelled. A job that is growing keeps its version.
func (s *Store) MovePending(ctx context.Context, batch BatchID, from, to string, keepReplies bool) error {
	return s.exec(ctx, `
		WITH moved AS (
			UPDATE winnow_private.job j SET
				version = $3, round = round + CASE WHEN $4 THEN 0 ELSE 1 END, worker = NULL, claim = NULL,
				due_at = CASE WHEN shelved AND waits_for IS NULL THEN now() ELSE due_at END
			WHERE batch = $1 AND status = 'pending' AND version = $2 AND NOT `+db.HasGrowth+`
			  AND NOT EXISTS (SELECT FROM winnow_private.worker w WHERE w.id = j.worker)
			RETURNING id
		), unwanted AS (
			UPDATE winnow_private.batched_request SET overdue = true WHERE NOT $4 AND job IN (SELECT id FROM moved)
			RETURNING job, provider_batch
		)
		UPDATE winnow_private.provider_batch SET overdue = true, cancel_at = now(), live_at = now()
		WHERE id IN (
			SELECT provider_batch FROM unwanted
			EXCEPT
			SELECT provider_batch FROM (
				SELECT job, provider_batch FROM winnow_private.batched_request WHERE batch = $1 AND NOT overdue
				EXCEPT
				SELECT job, provider_batch FROM unwanted
			) awaited)`, batch, from, to, keepReplies)
}

// clearOutcome sets the columns of an ended job that is to be due again.
const clearOutcome = `
	status = 'pending', shelved = true, due_at = now(), finished_at = NULL,
	models = NULL, model = NULL, fallback = false, cached = false, record = NULL, evidence = NULL, unchecked = NULL,
	reason = NULL, error = NULL, problems = NULL, candidate = NULL`

// Reopen starts a new round of ended jobs under a version. They keep their
// history, and are shelved as due, so they need no message. A model, if given,
// takes the place of the task's. A job that is corrected, or lacks its document, is never reopened. If a
// record came from the cache, its entry is deleted, or the job would get the same record again.
func (s *Store) Reopen(ctx context.Context, jobs []int64, version, model string) error {
	err := s.exec(ctx, `
		WITH uncached AS (
			DELETE FROM winnow_private.cache
			WHERE job = ANY(ARRAY(SELECT source FROM winnow_private.event WHERE job = ANY($1) AND kind = 'cache'))
		), reopened AS (
			UPDATE winnow_private.job j SET round = round + 1, version = $2, replay_model = nullif($3, ''), `+clearOutcome+`
			WHERE id = ANY($1) AND (`+db.CanBeRedone+` OR `+db.IsUnreadable+` AND `+db.HasOriginal+`)
			RETURNING id
		)
		INSERT INTO winnow_private.job_start SELECT id, now() FROM reopened
		ON CONFLICT (job) DO UPDATE SET started_at = excluded.started_at`, jobs, version, model)
	return db.Wrap("reopening jobs", err)
}

// Recovery is a record that was found in a job's stored replies.
type Recovery struct {
	Job *Job
	End extract.End
}

// Recover gives ended jobs the records that their replies hold under a setup's version. They keep
// their models, which gave those replies. A job that has been reopened or corrected since it was loaded is left alone.
func (s *Store) Recover(ctx context.Context, recoveries []Recovery, under report.Setup) error {
	if len(recoveries) == 0 {
		return nil
	}
	args := columns(recoveries, func(r Recovery) []any {
		return []any{
			r.Job.Number, r.Job.round, r.End.Model, r.End.Fallback,
			jsonOrNull(r.End.Record), jsonOrNull(encodeList(r.End.Evidence)), jsonOrNull(encodeList(r.End.Unchecked)), r.End.Cached,
			votingOrNull(r.End.Voting),
		}
	})
	_, err := s.pool.Exec(ctx, s.sql(`
		WITH recovered AS (
			UPDATE winnow_private.job j SET
				status = 'succeeded', version = $10, cached = u.cached, model = u.model, fallback = u.fallback, unchecked = u.unchecked::json,
				record = u.record::json, evidence = u.evidence::json, reason = NULL, error = NULL, problems = NULL, candidate = NULL
			FROM unnest($1::bigint[], $2::integer[], $3::text[], $4::boolean[], $5::text[], $6::text[], $7::text[], $8::boolean[], $9::text[]::json[])
			     AS u(job, round, model, fallback, record, evidence, unchecked, cached, voting)
			WHERE j.id = u.job AND j.round = u.round AND `+db.CanBeRedone+`
			RETURNING j.id, j.round, u.voting
		), scores AS (
			DELETE FROM winnow_private.score WHERE job = ANY(ARRAY(SELECT id FROM recovered))
		), read_once AS (
			DELETE FROM winnow_private.job_readings WHERE job = ANY(ARRAY(SELECT id FROM recovered WHERE voting IS NULL))
		)
		INSERT INTO winnow_private.job_readings (job, round, readings, agreed)
		SELECT id, round, voting -> 'readings', (voting -> 'agreed')::jsonb FROM recovered WHERE voting IS NOT NULL`+replaceReadings),
		append(args, under.Version)...)
	return db.Wrap("storing recovered records", err)
}

// RecoveredRecord is a recovered record that the checker or a person has yet to see.
type RecoveredRecord struct {
	Job      int64
	Record   []byte
	Model    string
	Fallback bool
	Voting   *extract.Voting
}

// AddRecoveredRecords gives ended jobs a record to begin their next round with.
func (s *Store) AddRecoveredRecords(ctx context.Context, records []RecoveredRecord) error {
	args := columns(records, func(s RecoveredRecord) []any {
		return []any{s.Job, jsonOrNull(s.Record), textOrNull(s.Model), s.Fallback, votingOrNull(s.Voting)}
	})
	err := s.exec(ctx, `
		INSERT INTO winnow_private.event (job, n, round, kind, result, output, name, fallback, voting, started_at, ended_at)
		SELECT j.id, (SELECT coalesce(max(n), 0) + 1 FROM winnow_private.event WHERE job = j.id), j.round + 1,
		       'recovery', 'hit', u.record, u.model, u.fallback, u.voting::json, now(), now()
		FROM unnest($1::bigint[], $2::text[], $3::text[], $4::boolean[], $5::text[]) AS u(job, record, model, fallback, voting)
		JOIN winnow_private.job j ON j.id = u.job AND `+db.CanBeRedone+`
		ON CONFLICT DO NOTHING`, args...)
	return db.Wrap("storing recovered records", err)
}
