package report

import (
	"context"
	"encoding/json"
	"math"
	"slices"

	"github.com/jackc/pgx/v5"

	"winnow/internal/jsonvalue"
	"winnow/internal/store/internal/db"
)

// Marks say how far the values of a record can be trusted.
type Marks struct {
	// Confidence is, by path, the probability that a value is right.
	Confidence map[string]float64 `json:"confidence,omitempty"`
	// Held lists the paths of the held values, in the record's order.
	Held []string `json:"held,omitempty"`
}

// MarkKinds says which of the [Marks] the records of a batch can have.
type MarkKinds struct{ Confidence, Held bool }

// roundConfidence keeps three decimals, and never rounds to certainty.
func roundConfidence(p float64) float64 {
	const steps = 1000
	return min(max(math.Round(p*steps), 1), steps-1) / steps
}

const (
	hasCertificate = `EXISTS (SELECT FROM winnow_private.certificate WHERE batch = $1)`
	isCalibrated   = `EXISTS (SELECT FROM winnow_private.calibration WHERE task = (SELECT task FROM winnow_private.batch WHERE id = $1))`

	// The conditions are evaluated once, so a batch with no marks has none of its jobs looked up.
	selectMarks = `
		SELECT id, confidence, CASE WHEN is_growing THEN ARRAY(SELECT jsonb_array_elements_text(held))
		                            ELSE ARRAY(SELECT path FROM winnow_private.held_value WHERE job = j.id) END
		FROM ` + deliveredJobs + ` j WHERE id = ANY($2) AND (` + isCalibrated + ` OR ` + hasCertificate + `)`
)

// marksByJob holds marks as the ledger has them: not rounded, and in no order.
type marksByJob map[int64]Marks

func (m marksByJob) scan(row pgx.CollectableRow) (job int64, err error) {
	var marks Marks
	err = row.Scan(&job, &marks.Confidence, &marks.Held)
	m[job] = marks
	return job, err
}

func (m marksByJob) of(o Outcome) Marks {
	if o.Record == nil { // a growing job's marks are those of its earlier record
		return Marks{}
	}
	stored := m[o.Job]
	marks := Marks{Confidence: stored.Confidence}
	for path, p := range marks.Confidence {
		marks.Confidence[path] = roundConfidence(p)
	}
	if len(stored.Held) == 0 {
		return marks
	}
	slices.Sort(stored.Held)
	for _, v := range jsonvalue.Values(o.Record) {
		if _, isHeld := slices.BinarySearch(stored.Held, v.Path); isHeld {
			marks.Held = append(marks.Held, v.Path)
		}
	}
	return marks
}

// AddMarks fills in the marks of some of a batch's outcomes.
func (r *Reader) AddMarks(ctx context.Context, batch db.BatchID, outcomes []Outcome) error {
	jobs, marks := make([]int64, len(outcomes)), marksByJob{}
	for i, o := range outcomes {
		jobs[i] = o.Job
	}
	_, err := db.LookUp(ctx, r.pool, marks.scan, selectMarks, batch, jobs)
	for i, o := range outcomes {
		outcomes[i].Marks = marks.of(o)
	}
	return db.Wrap("reading confidences and held values", err)
}

func (s Snapshot) marks(ctx context.Context, batch db.BatchID, jobs []int64) (marksByJob, error) {
	if s.Has == (MarkKinds{}) {
		return nil, nil
	}
	marks := marksByJob{}
	rows, _ := s.tx.Query(ctx, s.pool.SQL(selectMarks), batch, jobs)
	_, err := pgx.CollectRows(rows, marks.scan)
	return marks, err
}

// IsOutdated reports whether the certificate of one of the batches is outdated. It reads every record of those that have one.
func (s Snapshot) IsOutdated(ctx context.Context) (outdated bool, err error) {
	err = s.tx.QueryRow(ctx, s.pool.SQL(`
		SELECT EXISTS (SELECT FROM winnow_private.certificate c WHERE batch = ANY($1) AND in_force
		               AND (SELECT state = 'outdated' FROM winnow.certificates WHERE certificate = c.id))`), s.batchIDs()).Scan(&outdated)
	return outdated, db.Wrap("reading the certificate", err)
}

// FieldValue is a row of the view field_values.
type FieldValue struct {
	Path       string          `json:"path"`
	Value      json.RawMessage `json:"value" db:"-"`
	Confidence *float64        `json:"confidence"`
	Agreed     int             `json:"agreed"`
	Readings   int             `json:"readings"`
	Held       bool            `json:"held"`
	Verdict    Verdict         `json:"verdict,omitempty"`
	JudgedBy   string          `json:"judged_by,omitempty"`
}

func (r *Reader) addValues(ctx context.Context, story *Story) error {
	rows, err := db.LookUp(ctx, r.pool, pgx.RowToStructByPos[FieldValue], `
		SELECT path, confidence, agreed, readings, held, coalesce(verdict, ''), coalesce(judged_by, '')
		FROM winnow.field_values WHERE job = $1`, story.Job)
	// What an audit or a correction says of the whole record, the story says already.
	if err != nil || !slices.ContainsFunc(rows, func(v FieldValue) bool {
		return v.Confidence != nil || v.Held || v.Readings > 1 ||
			v.Verdict != "" && (story.CorrectedBy == "" && story.Verdict != Right || len(story.Growths) > 0)
	}) {
		return err
	}
	byPath := map[string]FieldValue{}
	for _, row := range rows {
		byPath[row.Path] = row
	}
	story.Confidence = map[string]float64{}
	for _, value := range jsonvalue.Values(story.Record) {
		v := byPath[value.Path]
		if v.Path, v.Value = value.Path, value.JSON; v.Held {
			story.Held = append(story.Held, v.Path)
		}
		if v.Confidence != nil {
			*v.Confidence = roundConfidence(*v.Confidence)
			story.Confidence[v.Path] = *v.Confidence
		}
		story.Values = append(story.Values, v)
	}
	return nil
}
