package store

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"winnow/internal/accuracy"
	"winnow/internal/accuracy/confidence"
	"winnow/internal/jsonvalue"
	"winnow/internal/lists"
	"winnow/internal/store/internal/db"
	"winnow/internal/store/report"
	"winnow/internal/task/rules"
)

// GoldJob is the job that a gold record was stored for.
type GoldJob struct {
	Job int64
	ID  string
	// Record is nil unless the job has one from a model.
	Record []byte
}

const insertGold = `
	WITH given AS (
		SELECT j.id, j.version, j.round, u.id AS document_id, u.record, CASE WHEN ` + db.IsModelRecord + ` THEN j.record END AS answer
		FROM unnest($2::text[], $3::text[]) AS u(id, record)
		JOIN winnow_private.job j ON j.batch = $1 AND j.document_id = u.id AND j.latest
	), added AS (
		INSERT INTO winnow_private.gold (job, loose, ordered, record, version, round) SELECT id, $4, $5, record::json, version, round FROM given
		ON CONFLICT (job) DO UPDATE SET
			loose = excluded.loose, ordered = excluded.ordered, record = excluded.record, version = excluded.version, round = excluded.round
	)
	SELECT id, document_id, answer FROM given`

// SaveGold stores the right records of a batch's documents, in place of any earlier ones. It leaves out the ids that the batch lacks.
func (s *Store) SaveGold(ctx context.Context, batch BatchID, gold []accuracy.Gold, m accuracy.Matching) ([]GoldJob, error) {
	ids, records := make([]string, len(gold)), make([]string, len(gold))
	for i, g := range gold {
		ids[i], records[i] = db.Text(g.ID), db.Text(string(g.Record))
	}
	jobs, err := db.LookUp(ctx, s.pool, pgx.RowToStructByPos[GoldJob], insertGold, batch, ids, records, m.Loose, m.Ordered)
	return jobs, db.Wrap("storing gold records", err)
}

// The same labels give the same model, which then keeps its number, and so its scores.
const insertCalibration = `
	WITH same AS (
		SELECT c.id FROM winnow_private.latest_calibration l JOIN winnow_private.calibration c USING (id)
		WHERE l.task = $1 AND l.version = $2 AND l.lineup = $3 AND c.model::text = $4
	), added AS (
		INSERT INTO winnow_private.calibration (task, version, lineup, model)
		SELECT $1, $2, $3, $4::json WHERE NOT EXISTS (SELECT FROM same) RETURNING id
	), chosen AS (
		SELECT id FROM same UNION ALL SELECT id FROM added
	), documents AS (
		INSERT INTO winnow_private.fitted SELECT id, unnest($5::bytea[]) FROM chosen ON CONFLICT DO NOTHING
	)
	SELECT id FROM chosen`

// SaveCalibration makes a model the latest of its scope, and notes the digests of the documents that it was fitted to.
func (s *Store) SaveCalibration(ctx context.Context, scope report.Scope, model *confidence.Model, fitted [][]byte) (report.Calibration, error) {
	c := report.Calibration{Scope: scope}
	text, err := json.Marshal(model)
	if err == nil {
		err = s.pool.QueryRow(ctx, s.sql(insertCalibration), scope.Task, scope.Version, scope.Lineup, string(text), fitted).Scan(&c.ID)
	}
	return c, db.Wrap("storing a calibration", err)
}

const replaceScore = `
	ON CONFLICT (job) DO UPDATE SET calibration = excluded.calibration, round = excluded.round, confidence = excluded.confidence`

// The lock keeps a job from being pruned, or done again and scored by a worker, before its score is in.
const insertScores = `
	INSERT INTO winnow_private.score (job, calibration, round, confidence)
	SELECT j.id, $4, j.round, u.confidence::jsonb
	FROM unnest($1::bigint[], $2::integer[], $3::text[]) AS u(job, round, confidence)
	JOIN winnow_private.job j ON j.id = u.job AND j.round = u.round
	FOR SHARE OF j SKIP LOCKED` + replaceScore

// SaveScores stores the scores that a calibration has given. It leaves out those of jobs that have been done again since.
func (s *Store) SaveScores(ctx context.Context, calibration int32, scores []report.Scored) error {
	args := columns(scores, func(s report.Scored) []any { return []any{s.Job, s.Round, jsonOrNull(jsonvalue.Encode(s.Confidence))} })
	_, err := db.LookUp(ctx, s.pool, pgx.RowTo[int64], insertScores, append(args, calibration)...)
	return db.Wrap("storing scores", err)
}

const withdrawReviews = `
	WITH locked AS MATERIALIZED (
		SELECT id FROM winnow_private.job j
		WHERE batch = $1 AND status = 'waiting' AND latest AND version = $2 AND winnow_private.lineup(j, j.models) = $3
		ORDER BY id FOR NO KEY UPDATE
	), withdrawn AS (
		DELETE FROM winnow_private.event
		WHERE job IN (SELECT id FROM locked) AND kind = 'review' AND result = 'waiting' AND strpos(prompt, $4) > 0
		RETURNING job
	)
	UPDATE winnow_private.job SET status = 'pending', shelved = true, due_at = now(), finished_at = NULL, error = NULL, candidate = NULL
	WHERE id IN (SELECT job FROM withdrawn)`

// WithdrawReviews makes due the jobs of a group that went to review for lack of a confidence, so
// that their conditions are evaluated again. They keep their replies. It returns how many there were.
func (s *Store) WithdrawReviews(ctx context.Context, g report.RecordGroup) (int64, error) {
	tag, err := s.pool.Exec(ctx, s.sql(withdrawReviews), g.Batch, g.JobVersion, g.Lineup, rules.NotCalibrated)
	return tag.RowsAffected(), db.Wrap("withdrawing reviews", err)
}

// Lineup is the part of a task's identities that a calibration holds for: the first model's, and the readers'.
// The SQL function lineup must agree.
func Lineup(first string, identities []string) string {
	readers := slices.DeleteFunc(slices.Clone(identities), func(id string) bool { return !strings.HasPrefix(id, "reader:") })
	slices.Sort(readers)
	return strings.Join(append([]string{first}, slices.Compact(readers)...), ", ")
}

// The statement follows the release, so a claim that was lost stores nothing.
const insertScoresOfReleases = `
	INSERT INTO winnow_private.score (job, calibration, round, confidence)
	SELECT j.id, u.calibration, j.round, u.confidence::jsonb
	FROM unnest($1::bigint[], $2::bigint[], $3::integer[], $4::text[]) AS u(job, claim, calibration, confidence)
	JOIN winnow_private.job j ON j.id = u.job AND j.claim = u.claim AND j.status = 'succeeded'` + replaceScore

// queueScores stores the scores of the records that some releases have stored.
func (s *Store) queueScores(b *pgx.Batch, releases []*releaseWrite) {
	scored := lists.Filter(releases, func(r *releaseWrite) bool { return r.End != nil && r.End.Score != nil })
	if scored != nil {
		b.Queue(s.sql(insertScoresOfReleases), columns(scored, func(r *releaseWrite) []any {
			return []any{r.job.Number, r.job.claim, r.End.Score.Calibration, jsonOrNull(jsonvalue.Encode(r.End.Score.Confidence))}
		})...)
	}
}
