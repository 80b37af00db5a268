package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"winnow/internal/extract"
	"winnow/internal/jsonvalue"
	"winnow/internal/store/internal/db"
	"winnow/internal/task"
)

// Growth is the plan for one job's record.
type Growth struct {
	Job   int64
	Round int
	Plan  *task.Growth
	// End is nil unless the growth needs no worker.
	End *extract.End
}

// A growth that was cancelled goes on in its round, so that its replies are not bought again.
const beginGrowths = `
	WITH chosen AS MATERIALIZED (
		SELECT j AS job, u.plan, u.asked, u.restores, last.first_round, cert.sample, cert.cutoff,
		       j.round + CASE WHEN last.outcome = 'cancelled' AND last.version = $7 AND last.plan::text = u.plan THEN 0 ELSE 1 END AS round,
		       ` + db.IsGold + ` AS is_gold, ` + db.GoldByGrowth + ` AS gold_by_growth, ` + db.IsApproved + ` AS is_approved
		FROM unnest($1::bigint[], $2::integer[], $3::text[], $4::text[], $5::text[], $6::boolean[]) AS u(job, round, record, plan, asked, restores)
		JOIN winnow_private.job j ON j.id = u.job AND j.round = u.round AND j.record::text = u.record
		LEFT JOIN LATERAL (SELECT * FROM winnow_private.growth WHERE job = j.id AND round = j.round OFFSET 0) last ON true
		LEFT JOIN winnow_private.certificate cert ON cert.batch = j.batch AND cert.in_force
	), begun AS (
		INSERT INTO winnow_private.growth (
			job, round, first_round, version, plan, asked, standing, is_gold, previous_verdict, previous_held, sample, cutoff,
			previous_version, previous_record, previous_models, previous_model, previous_replay_model, previous_evidence,
			previous_unchecked, previous_fallback, previous_cached, previous_finished_at)
		SELECT (job).id, round, coalesce(first_round, (job).round), $7, plan::json, asked, winnow_private.standing_before(job, is_approved),
		       CASE WHEN asked IS NOT NULL OR NOT gold_by_growth THEN false WHEN is_gold AND NOT restores THEN true END,
		       (SELECT audit_verdict FROM winnow_private.job_detail WHERE id = (job).id),
		       CASE WHEN sample IS NOT NULL THEN winnow_private.held_paths((job).id) END, sample, cutoff,
		       (job).version, (job).record, (job).models, (job).model, (job).replay_model, (job).evidence,
		       (job).unchecked, (job).fallback, (job).cached, (job).finished_at
		FROM chosen
		ON CONFLICT (job, round) DO UPDATE SET
			outcome = 'running', started_at = now(), error = NULL, ended_at = NULL, standing = excluded.standing, is_gold = excluded.is_gold,
			previous_verdict = excluded.previous_verdict, previous_held = excluded.previous_held, sample = excluded.sample,
			cutoff = excluded.cutoff, previous_finished_at = excluded.previous_finished_at
		RETURNING job, round
	), reopened AS (
		UPDATE winnow_private.job j SET round = begun.round, version = $7, replay_model = nullif($8, ''), ` + clearOutcome + `
		FROM begun WHERE j.id = begun.job
		RETURNING j.id
	)
	INSERT INTO winnow_private.job_start SELECT id, now() FROM reopened
	ON CONFLICT (job) DO UPDATE SET started_at = excluded.started_at`

const endFreeGrowths = `
	WITH ended AS (
		UPDATE winnow_private.job j SET
			status = 'succeeded', shelved = false, due_at = NULL, finished_at = now(),
			record = u.record::json, evidence = u.evidence::json, unchecked = u.unchecked::json, models = g.previous_models,
			model = g.previous_model, replay_model = g.previous_replay_model, fallback = g.previous_fallback, cached = g.previous_cached
		FROM unnest($1::bigint[], $2::text[], $3::text[], $4::text[], $5::text[]::json[]) AS u(job, record, evidence, unchecked, voting),
		     winnow_private.growth g
		WHERE j.id = u.job AND g.job = j.id AND g.round = j.round AND g.started_at = now()
		RETURNING j.id, j.round, u.voting
	)
	INSERT INTO winnow_private.job_readings (job, round, readings, agreed)
	SELECT id, round, voting -> 'readings', (voting -> 'agreed')::jsonb FROM ended WHERE voting IS NOT NULL` + replaceReadings

const endGrowths = `SELECT winnow_private.end_growths($1)`

// Grow starts a round under a version in which jobs keep their records, and ends those that need no worker. The others
// are shelved as due. A model, if given, takes the place of the task's. A job whose record has changed since it was loaded is left alone.
func (s *Store) Grow(ctx context.Context, growths []Growth, version, model string) error {
	if len(growths) == 0 {
		return nil
	}
	var (
		jobs []int64
		free []Growth
	)
	for _, g := range growths {
		if jobs = append(jobs, g.Job); g.End != nil {
			free = append(free, g)
		}
	}
	b := &pgx.Batch{}
	b.Queue(db.PlanByKey)
	// In a statement of its own, so that the next one sees what people have stored while it waited.
	b.Queue(s.sql(`SELECT FROM winnow_private.job WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE`), jobs)
	b.Queue(s.sql(beginGrowths), append(columns(growths, func(g Growth) []any {
		return []any{
			g.Job, g.Round, string(g.Plan.Before), jsonOrNull(jsonvalue.Encode(g.Plan)), textOrNull(task.FieldNames(g.Plan.Asked)), g.Plan.Restored != nil,
		}
	}), version, model)...)
	if free != nil {
		b.Queue(s.sql(endFreeGrowths), columns(free, func(g Growth) []any {
			return []any{
				g.Job, jsonOrNull(g.End.Record), jsonOrNull(encodeList(g.End.Evidence)), jsonOrNull(encodeList(g.End.Unchecked)), votingOrNull(g.End.Voting),
			}
		})...)
		b.Queue(s.sql(endGrowths), jobs)
	}
	return db.Wrap("giving records their new fields", s.pool.SendBatch(ctx, b).Close())
}

// queueGrowths follows the releases, and ends the growths among them.
func (s *Store) queueGrowths(b *pgx.Batch, releases []*releaseWrite) {
	var jobs []int64
	for _, r := range releases {
		if r.End != nil && r.job.Document.Growth != nil {
			jobs = append(jobs, r.job.Number)
		}
	}
	if jobs != nil {
		b.Queue(s.sql(endGrowths), jobs)
	}
}

// endCancelledGrowths gives the cancelled jobs of the batch $1 the records that they had, if they were growing.
const endCancelledGrowths = `
	SELECT winnow_private.end_growths(array_agg(g.job))
	FROM winnow_private.growth g JOIN winnow_private.job j ON j.id = g.job AND j.round = g.round
	WHERE g.outcome = 'running' AND j.batch = $1 AND j.status = 'cancelled'`

// What a person has answered, or a provider batch has bought, is worth finishing under its own version.
const cancelOtherGrowths = `
	UPDATE winnow_private.job j SET status = 'cancelled', finished_at = now(), shelved = false, due_at = NULL, waits_for = NULL, worker = NULL, claim = NULL
	WHERE batch = $1 AND status = 'pending' AND due_at IS NOT NULL AND version <> $2 AND ` + db.HasGrowth + `
	  AND NOT EXISTS (SELECT FROM winnow_private.worker w WHERE w.id = j.worker)
	  AND NOT EXISTS (SELECT FROM winnow_private.attempt WHERE job = j.id AND round = j.round AND batched)
	  AND NOT EXISTS (SELECT FROM winnow_private.event WHERE job = j.id AND round = j.round AND answered_by IS NOT NULL)`

// CancelOtherGrowths gives jobs their records back if they were left growing towards another version, for which their fields were chosen.
func (s *Store) CancelOtherGrowths(ctx context.Context, batch BatchID, version string) error {
	b := &pgx.Batch{}
	b.Queue(s.sql(cancelOtherGrowths), batch, version)
	b.Queue(s.sql(endCancelledGrowths), batch)
	return db.Wrap("giving up the growth towards another version", s.pool.SendBatch(ctx, b).Close())
}
