package report

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/jackc/pgx/v5"

	"winnow/internal/accuracy"
	"winnow/internal/accuracy/confidence"
	"winnow/internal/jsonvalue"
	"winnow/internal/store/internal/db"
	"winnow/internal/task"
	"winnow/internal/task/schema"
)

// Scope is the records that one calibration holds for.
type Scope struct {
	Task string
	// Version is [task.Version.IDWithoutReview], so that a condition on confidence can be added to a calibrated task.
	Version string
	// Lineup is the identities of the first model and of the readers.
	Lineup string
}

// RecordGroup counts the models' records of one batch that are in one scope.
type RecordGroup struct {
	Scope
	Batch db.BatchID
	// JobVersion is the version that they were made under.
	JobVersion string
	// Records leaves out those that wait in review, so it may be 0.
	Records int64
	// Pruned says that their text is gone. Their Lineup is then not to be relied on.
	Pruned bool
	// FirstJob and LastJob are the lowest and the highest of their numbers.
	FirstJob, LastJob int64
}

// Jobs that list the same models have the same lineup, unless they were replayed to another, so one can stand for all.
const selectRecordGroups = `
	WITH alike AS (
		SELECT count(j.record) AS records, count(*) AS jobs, min(j.id) AS first, max(j.id) AS last
		FROM winnow_private.job j
		WHERE j.batch IN (SELECT id FROM winnow_private.batch WHERE task = $1)
		  AND (` + db.IsModelRecord + ` OR j.latest AND j.status = 'waiting' AND j.candidate IS NOT NULL)
		GROUP BY j.batch, j.version, j.models, CASE WHEN j.replay_model IS NOT NULL THEN j.id END
	)
	SELECT $1, '', winnow_private.lineup(j, j.models), j.batch, j.version, sum(records)::bigint, j.models IS NULL, min(first), max(last)
	FROM alike JOIN winnow_private.job j ON j.id = first
	GROUP BY 3, 4, 5, 7 ORDER BY sum(jobs) DESC, 3, 4, 5`

// RecordGroups divides a task's records by batch, scope and version, with the largest group first.
func (r *Reader) RecordGroups(ctx context.Context, task string) ([]RecordGroup, error) {
	groups, err := db.Scan(ctx, r.pool, pgx.RowToStructByPos[RecordGroup], selectRecordGroups, task)
	for i, g := range groups {
		version, err := r.version(ctx, g.JobVersion)
		if err != nil {
			return nil, err
		}
		groups[i].Version = version.IDWithoutReview
	}
	return groups, db.Wrap("counting the records", err)
}

// Labelled is a job whose document has labels.
type Labelled struct {
	// Answer is what the models gave, before any correction. Its Record is nil if they gave none.
	confidence.Answer
	JobDigest []byte
	// Correction and Gold are the right record, by a person and by a gold file, or nil.
	Correction, Gold json.RawMessage
	Matching         accuracy.Matching
	// Vouched says that an audit has judged the record right, or a reviewer has approved it. JudgedWrong is an audit's too.
	Vouched, JudgedWrong bool
	// Verdicts are people's on single values, and GoldVerdicts those of gold files, by path.
	Verdicts, GoldVerdicts map[string]bool
	// PartlyCorrected says that a correction vouches only for its changes. They are then among Verdicts, and Correction is nil.
	PartlyCorrected bool
	// PassedBefore says that a person passed the whole record before it grew. The values that it has kept are among Verdicts.
	PassedBefore bool
	// NewFields are those that the record has got since it was first read, or since its gold was given. Gold says nothing of AfterGold.
	NewFields, AfterGold []schema.FieldPath
}

// keepOnly turns a correction that has kept some of the model's values into verdicts on the model's record.
func (l *Labelled) keepOnly(kept map[string]string) {
	byPeople, byGold := map[string]bool{}, map[string]bool{}
	for _, v := range jsonvalue.Values(l.Record) {
		path, isKept := kept[v.Path]
		if right, ok := l.Verdicts[path]; ok || !isKept {
			byPeople[v.Path] = right
		} else if l.Vouched {
			byPeople[v.Path] = true
		} else if right, ok := l.GoldVerdicts[path]; ok {
			byGold[v.Path] = right
		}
	}
	l.Correction, l.PartlyCorrected, l.Verdicts, l.GoldVerdicts = nil, true, byPeople, byGold
	l.Vouched = false // an approval is then of the corrected record
}

const (
	// firstCorrection adds to a job j its first correction c.
	firstCorrection = `
		LEFT JOIN LATERAL (SELECT * FROM winnow_private.correction WHERE job = j.id ORDER BY id LIMIT 1) c ON true`

	// modelsRecord adds the record that the models delivered or, if it never passed its review, the one that was
	// reviewed. Those are the doubtful ones, so without them every confidence would be too high.
	modelsRecord = firstCorrection + `
		CROSS JOIN LATERAL (SELECT CASE WHEN c.id IS NULL THEN j.record ELSE c.previous_record END AS record) delivered
		LEFT JOIN LATERAL (
			SELECT e.input, e.voting, (SELECT stage > 0 FROM winnow_private.attempt WHERE job = j.id AND n = e.attempt) AS fallback
			FROM winnow_private.event e
			WHERE delivered.record IS NULL AND e.job = j.id AND e.kind = 'review' AND e.result IN ('waiting', 'edited', 'refused')
			  AND e.round = coalesce((SELECT min(round) - 1 FROM winnow_private.growth WHERE job = j.id AND started_at > c.corrected_at), j.round)
			ORDER BY e.n DESC LIMIT 1
		) reviewed ON true`

	// A corrected record counts under the version that the models answered under until it grows, and under the one that it has now.
	// The order of digests is as good as random, and the same each time.
	selectLabelledJobs = `
		SELECT j.id FROM winnow_private.job j` + firstCorrection + `
		WHERE j.id IN (
				SELECT job FROM winnow_private.gold UNION SELECT job FROM winnow_private.correction
				UNION SELECT job FROM winnow_private.audit UNION SELECT job FROM winnow_private.value_verdict
				UNION SELECT job FROM winnow_private.event WHERE kind = 'review' AND result = 'approved' AND approved_key IS NOT NULL)
		  AND j.latest AND j.status IN ('succeeded', 'rejected', 'waiting') AND j.batch IN (SELECT id FROM winnow_private.batch WHERE task = $1)
		  AND (c.id IS NULL OR j.status = 'succeeded')
		  AND (j.version = ANY($2) OR c.previous_version = ANY($2) AND ` + grownSinceCorrection + ` IS NULL)
		  AND winnow_private.lineup(j, coalesce(j.models, c.previous_models)) = $3
		ORDER BY j.digest, j.id DESC LIMIT $4`

	selectLabelled = `
		SELECT coalesce(delivered.record, reviewed.input::json),
		       coalesce(reviewed.fallback, c.previous_fallback, j.fallback), coalesce(c.previous_unchecked, j.unchecked),
		       coalesce(r.readings, reviewed.voting -> 'readings'), ` + answerColumns + `,
		       j.digest, CASE WHEN c.id IS NOT NULL THEN j.record END, g.record, coalesce(g.loose, false), coalesce(g.ordered, false),
		       ` + db.IsVouchedFor + ` AND ` + db.GoldByGrowth + ` IS NOT FALSE,
		       coalesce(NOT ` + db.LastAudit + `, (SELECT previous_verdict = 'wrong' FROM winnow_private.current_growth WHERE job = j.id), false),
		       coalesce(v.by_people, '{}'), v.by_gold, ` + labelledPastOfJob + `
		FROM unnest($1::bigint[]) WITH ORDINALITY AS k(job, place)
		JOIN winnow_private.job j ON j.id = k.job` + modelsRecord + answerDetails + `
		LEFT JOIN winnow_private.gold g ON g.job = j.id
		CROSS JOIN LATERAL (
			SELECT json_object_agg(path, is_right) FILTER (WHERE NOT from_gold) AS by_people,
			       json_object_agg(path, is_right) FILTER (WHERE from_gold) AS by_gold
			FROM winnow_private.current_verdict WHERE job = j.id
		) v
		ORDER BY k.place`
)

// EachLabelled calls use for at most limit labelled jobs of a scope, which were made under one of some
// versions, or have grown to one, until it returns false. Jobs whose text is pruned are left out.
func (r *Reader) EachLabelled(ctx context.Context, scope Scope, versions []string, limit int, use func(*Labelled) (more bool)) error {
	version, err := r.version(ctx, versions[0]) // they differ only in their conditions for review
	if err != nil {
		return err
	}
	history := labelHistory{version: version, grower: task.NewGrower(version), versions: map[string]*task.Version{}}
	jobs, err := db.Scan(ctx, r.pool, pgx.RowTo[int64], selectLabelledJobs, scope.Task, versions, scope.Lineup, limit)
	more := true
	for some := range slices.Chunk(jobs, JobsAtOnce) {
		if err != nil || !more {
			break
		}
		if err = history.loadVersions(ctx, r, some); err != nil {
			break
		}
		_, err = db.LookUp(ctx, r.pool, func(row pgx.CollectableRow) (struct{}, error) {
			var (
				l    Labelled
				past labelledPast
			)
			err := scanAnswer(row, &l.Answer, &l.JobDigest, (*[]byte)(&l.Correction), (*[]byte)(&l.Gold), &l.Matching.Loose, &l.Matching.Ordered,
				&l.Vouched, &l.JudgedWrong, &l.Verdicts, &l.GoldVerdicts, &past)
			l.Shape = version.Schema().Shape()
			l.Matching.Shape = l.Shape
			more = more && err == nil && (!history.bringUpToDate(&l, past) || use(&l))
			return struct{}{}, err
		}, selectLabelled, some)
	}
	return db.Wrap("reading the labels", err)
}
