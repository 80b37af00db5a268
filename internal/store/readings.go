package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"winnow/internal/extract"
	"winnow/internal/jsonvalue"
	"winnow/internal/lists"
	"winnow/internal/store/internal/db"
)

// votingOrNull is the value for a json column that holds a record's readings.
func votingOrNull(v *extract.Voting) any {
	if v == nil {
		return nil
	}
	return jsonOrNull(jsonvalue.Encode(v))
}

const replaceReadings = `
	ON CONFLICT (job) DO UPDATE SET round = excluded.round, readings = excluded.readings, agreed = excluded.agreed`

// The statement follows the release, so a claim that was lost stores nothing.
const insertReadings = `
	INSERT INTO winnow_private.job_readings (job, round, readings, agreed)
	SELECT j.id, j.round, u.voting -> 'readings', (u.voting -> 'agreed')::jsonb
	FROM unnest($1::bigint[], $2::bigint[], $3::text[]::json[]) AS u(job, claim, voting)
	JOIN winnow_private.job j ON j.id = u.job AND j.claim = u.claim AND j.status = 'succeeded'` + replaceReadings

// queueReadings stores the readings behind the records that some releases have stored.
func (s *Store) queueReadings(b *pgx.Batch, releases []*releaseWrite) {
	voted := lists.Filter(releases, func(r *releaseWrite) bool { return r.End != nil && r.End.Voting != nil })
	if voted != nil {
		b.Queue(s.sql(insertReadings), columns(voted, func(r *releaseWrite) []any {
			return []any{r.job.Number, r.job.claim, votingOrNull(r.End.Voting)}
		})...)
	}
}

// ResumeRounds makes jobs that have a record due again in the same round, so that their stored replies still
// count, and only the readings that they lack are bought. What describes the present record is removed.
func (s *Store) ResumeRounds(ctx context.Context, jobs []int64, version string) error {
	err := s.exec(ctx, `
		WITH resumed AS (
			UPDATE winnow_private.job j SET version = $2, `+clearOutcome+`
			WHERE id = ANY($1) AND `+db.CanResume+`
			RETURNING id
		), scores AS (
			DELETE FROM winnow_private.score WHERE job = ANY(ARRAY(SELECT id FROM resumed))
		)
		DELETE FROM winnow_private.job_readings WHERE job = ANY(ARRAY(SELECT id FROM resumed))`, jobs, version)
	return db.Wrap("reopening jobs", err)
}
