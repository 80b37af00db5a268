package report

import (
	"cmp"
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
	// sampledIDs are the documents of the batch $1 that have ever been judged.
	sampledIDs = `SELECT document_id FROM winnow_private.verdict WHERE batch = $1`
)

// NextToAudit returns the id of a model's record that has no verdict, or "" if there is none.
// A document of the sample that has been given another record comes before any new one.
func (r *Reader) NextToAudit(ctx context.Context, batch db.BatchID) (string, error) {
	ids, err := db.Scan(ctx, r.pool, pgx.RowTo[string], `
		SELECT document_id FROM winnow_private.job j
		WHERE batch = $1 AND `+canBeJudged+` AND id NOT IN (SELECT job FROM winnow_private.verdict WHERE batch = $1 AND stands)
		ORDER BY document_id IN (`+sampledIDs+`) DESC, `+drawOrder+` LIMIT 1`, batch)
	return cmp.Or(ids...), db.Wrap("drawing a record", err)
}

const (
	withEarlierRounds = `
		WITH earlier AS (
			SELECT document_id, sum(round) AS rounds FROM winnow_private.job WHERE batch = $1 AND NOT latest GROUP BY document_id
		)`
	treatmentColumns = `j.round + coalesce(earlier.rounds, 0), j.version, coalesce(j.replay_model, '')`

	selectSample = withEarlierRounds + `, sampled AS (
			SELECT v.document_id, bool_or(NOT v.is_right) AS ever_wrong, bool_or(v.stands) AS stands,
			       (array_agg(v.is_right ORDER BY v.stands DESC, v.audited_at DESC))[1] AS is_right,
			       (array_agg(` + drawOrder + ` ORDER BY v.audited_at))[1] AS place
			FROM winnow_private.verdict v JOIN winnow_private.job j ON j.id = v.job
			WHERE v.batch = $1 AND v.final GROUP BY v.document_id
		)
		SELECT ` + treatmentColumns + `, s.is_right, s.ever_wrong, NOT s.stands AND ` + canBeJudged + `,
		       NOT s.stands AND (j.status = 'rejected' OR j.correction IS NOT NULL), s.place
		FROM sampled s
		JOIN winnow_private.job j ON j.batch = $1 AND j.document_id = s.document_id AND j.latest
		LEFT JOIN earlier ON earlier.document_id = j.document_id`

	// $2 is the furthest place in drawOrder that was sampled. An unsampled record before it did not exist when the sample was drawn.
	selectUnsampled = withEarlierRounds + `
		SELECT ` + treatmentColumns + `, count(*) FILTER (WHERE ` + drawOrder + ` < $2 AND earlier.rounds IS NULL AND ` + canBeJudged + `)
		FROM winnow_private.job j LEFT JOIN earlier USING (document_id)
		WHERE j.batch = $1 AND ` + db.IsModelRecord + ` AND j.document_id NOT IN (` + sampledIDs + `)
		GROUP BY 1, 2, 3`
)

// Audited tallies a batch's verdicts.
func (r *Reader) Audited(ctx context.Context, batch db.BatchID) (accuracy.Tally, error) {
	lastPlace := int64(math.MinInt64)
	sample, err := db.Scan(ctx, r.pool, func(row pgx.CollectableRow) (d accuracy.Sampled, err error) {
		var place int64
		err = row.Scan(&d.Times, &d.Version, &d.ReplayModel, &d.Right, &d.EverWrong, &d.Changed, &d.NoRecord, &place)
		lastPlace = max(lastPlace, place)
		return d, err
	}, selectSample, batch)
	var rest []accuracy.Unsampled
	if err == nil && len(sample) > 0 {
		rest, err = db.Scan(ctx, r.pool, pgx.RowToStructByPos[accuracy.Unsampled], selectUnsampled, batch, lastPlace)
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
