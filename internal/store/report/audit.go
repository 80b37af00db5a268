package report

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"winnow/internal/accuracy"
	"winnow/internal/store/internal/db"
)

// Verdict is what an audit has found of a record. It is empty for one that nobody has judged.
type Verdict string

// The verdicts.
const (
	Right Verdict = "right"
	Wrong Verdict = "wrong"
)

const (
	canBeJudged = db.IsModelRecord + ` AND NOT ` + db.IsPruned
	// drawOrder is random but fixed, so that nobody biases the sample by passing over a hard case.
	drawOrder = `hashint8extended(j.id, j.batch)`
	// withDrawn lists the documents of the batch $1 that have been handed out or judged, with the number of the first draw of each.
	withDrawn = `
		WITH drawn AS MATERIALIZED (
			SELECT j.document_id, min(d.n) AS n, bool_or(d.n IS NULL) AS is_judged
			FROM (SELECT job, n FROM winnow_private.audit_draw UNION ALL SELECT job, NULL FROM winnow_private.audit) d,
			LATERAL (SELECT document_id FROM winnow_private.job WHERE id = d.job AND batch = $1 OFFSET 0) j
			GROUP BY j.document_id
		)`
	// latestOfDrawn is the job that a row s of drawn now has.
	latestOfDrawn = `LATERAL (SELECT * FROM winnow_private.job WHERE batch = $1 AND document_id = s.document_id AND latest OFFSET 0) j`

	selectToAudit = withDrawn + `
		SELECT id, document_id, '' FROM (
			SELECT j.id, j.document_id, false AS is_new, s.n, ` + drawOrder + ` AS place FROM drawn s, ` + latestOfDrawn + `
			WHERE ` + canBeJudged + ` AND NOT EXISTS (SELECT FROM winnow_private.verdict WHERE job = j.id AND stands OFFSET 0)
			UNION ALL
			SELECT j.id, j.document_id, true, NULL, first.place FROM (
				SELECT j.id, ` + drawOrder + ` AS place FROM winnow_private.job j WHERE j.batch = $1 AND ` + canBeJudged + `
				ORDER BY place LIMIT $2 + (SELECT count(*) FROM drawn)
			) first, LATERAL (SELECT id, document_id FROM winnow_private.job WHERE id = first.id OFFSET 0) j
			WHERE j.document_id NOT IN (SELECT document_id FROM drawn)
		) listed ORDER BY is_new, n, place LIMIT $2`
)

// ToAudit lists, in order, some number of the models' records that have no verdict. The documents that are in the sample
// already come first: those that were handed out and left, and those that have been given another record.
func (r *Reader) ToAudit(ctx context.Context, batch db.BatchID, limit int) (records []db.Item, more bool, err error) {
	records, err = db.Scan(ctx, r.pool, pgx.RowToStructByPos[db.Item], selectToAudit, batch, limit)
	return records, len(records) == limit, db.Wrap("drawing a record", err)
}

const (
	withEarlierRounds = withDrawn + `, earlier AS (
			SELECT document_id, sum(round) AS rounds FROM winnow_private.job WHERE batch = $1 AND NOT latest GROUP BY document_id
		)`
	treatmentColumns = `j.round + coalesce(earlier.rounds, 0), j.version, coalesce(j.replay_model, '')`

	selectSample = withEarlierRounds + `, sampled AS (
			SELECT v.document_id, bool_or(NOT v.is_right) AS ever_wrong, bool_or(v.stands) AS stands,
			       (array_agg(v.is_right ORDER BY v.stands DESC, v.audited_at DESC))[1] AS is_right,
			       (array_agg(` + drawOrder + ` ORDER BY v.audited_at))[1] AS place
			FROM winnow_private.verdict v JOIN winnow_private.job j ON j.id = v.job
			WHERE v.batch = $1 AND v.final GROUP BY v.document_id
		), first_open AS MATERIALIZED (
			SELECT min(s.n) AS n FROM drawn s, ` + latestOfDrawn + ` WHERE NOT s.is_judged AND ` + canBeJudged + `
		)
		SELECT ` + treatmentColumns + `, s.is_right, s.ever_wrong, NOT s.stands AND ` + canBeJudged + `,
		       NOT s.stands AND (j.status = 'rejected' OR j.correction IS NOT NULL), coalesce(drawn.n > (SELECT n FROM first_open), false), s.place
		FROM sampled s
		JOIN drawn USING (document_id)
		CROSS JOIN ` + latestOfDrawn + `
		LEFT JOIN earlier ON earlier.document_id = j.document_id`

	// $2 is the furthest place in drawOrder that was sampled. An unsampled record before it did not exist when the sample was drawn.
	// Only those are read, unless $3 asks for all.
	selectUnsampled = withEarlierRounds + `
		SELECT ` + treatmentColumns + `, count(*) FILTER (WHERE ` + drawOrder + ` < $2 AND earlier.rounds IS NULL AND ` + canBeJudged + `)
		FROM winnow_private.job j LEFT JOIN earlier USING (document_id)
		WHERE j.batch = $1 AND ($3 OR ` + drawOrder + ` < $2) AND ` + db.IsModelRecord + ` AND j.document_id NOT IN (SELECT document_id FROM drawn)
		GROUP BY 1, 2, 3`
)

// Audited tallies a batch's verdicts.
func (r *Reader) Audited(ctx context.Context, batch db.BatchID) (accuracy.Tally, error) {
	lastPlace := int64(math.MinInt64)
	sample, err := db.Scan(ctx, r.pool, func(row pgx.CollectableRow) (d accuracy.Sampled, err error) {
		var place int64
		err = row.Scan(&d.Times, &d.Version, &d.ReplayModel, &d.Right, &d.EverWrong, &d.Changed, &d.NoRecord, &d.IsAhead, &place)
		lastPlace = max(lastPlace, place)
		return d, err
	}, selectSample, batch)
	var rest []accuracy.Unsampled
	if err == nil && len(sample) > 0 {
		rest, err = db.Scan(ctx, r.pool, pgx.RowToStructByPos[accuracy.Unsampled], selectUnsampled, batch, lastPlace,
			slices.ContainsFunc(sample, accuracy.Sampled.DependsOnRest))
	}
	return accuracy.Count(sample, rest), db.Wrap("counting the verdicts", err)
}

// PastVerdict is a verdict in a Story.
type PastVerdict struct {
	Verdict Verdict   `json:"verdict"`
	By      string    `json:"audited_by"`
	At      time.Time `json:"audited_at"`
	// Record is the one that was judged.
	Record json.RawMessage `json:"record"`
	Stands bool            `json:"stands"`
}

func (r *Reader) addVerdicts(ctx context.Context, story *Story) (err error) {
	story.Verdicts, err = db.LookUp(ctx, r.pool, func(row pgx.CollectableRow) (v PastVerdict, err error) {
		err = row.Scan(&v.Verdict, &v.By, &v.At, (*[]byte)(&v.Record), &v.Stands)
		return v, err
	}, `
		SELECT CASE WHEN is_right THEN 'right' ELSE 'wrong' END, audited_by, audited_at, record, stands
		FROM winnow_private.verdict WHERE job = $1 ORDER BY audited_at, id`, story.Job)
	return err
}

// WasJudged reports whether an audit has judged the story's record, for this very document.
func (s *Story) WasJudged() bool {
	return s.CorrectedBy == "" && slices.ContainsFunc(s.Verdicts, func(v PastVerdict) bool { return v.Stands })
}
