package store

import (
	"fmt"
	"testing"

	"winnow/internal/extract"
	"winnow/internal/store/report"
)

func (r *rig) goldIDs() (ids []string) {
	r.t.Helper()
	ok(r.t, r.Reports.Snapshot(r.t.Context(), report.Extent{Batch: r.batch}, report.Filter{Gold: true}, func(s report.Snapshot) error {
		return s.Outcomes(r.t.Context(), func(o report.Outcome) error {
			ids = append(ids, o.ID)
			return nil
		})
	}))
	return ids
}

// label judges a value of the record that a document has now.
func (r *rig) label(id, path string, isRight bool) {
	r.t.Helper()
	story := r.storyOf(id)
	stored, err := r.SaveLabels(r.t.Context(), []Label{{Job: story.Job, Record: story.Record, Path: path, Right: isRight, By: "judge"}})
	ok(r.t, err)
	equal(r.t, stored, 1)
}

func (r *rig) correct(job *Job, record string) {
	r.t.Helper()
	_, err := r.Correct(r.t.Context(), Correction{Job: job.Number, End: extract.End{Record: []byte(record)}, Version: "v1", By: "editor", Seen: AnyStamp})
	ok(r.t, err)
}

func TestGold(t *testing.T) {
	approve := func(r *rig, job *Job, record string) {
		r.rows(fmt.Sprintf(`INSERT INTO winnow_private.event (job, n, round, started_at, kind, result, approved_key)
			VALUES (%d, 1, 1, now(), 'review', 'approved', winnow_private.record_key('%s'))`, job.Number, record))
	}
	inOneDatabase(t, map[string]func(*testing.T, *rig){
		"is what people corrected, judged right or approved": func(t *testing.T, r *rig) {
			jobs := r.withRecords(1, 6)
			r.correct(jobs["1"], `{"n":0}`)
			ok(t, r.audit(r.storyOf("2"), true, "auditor"))
			approve(r, jobs["3"], `{"n":3}`)
			approve(r, jobs["4"], `{"n":"an earlier record"}`)
			r.label("5", "n", true)
			equal(t, r.goldIDs(), []string{"1", "2", "3"})
		},
		"is not what anyone has found fault with": func(t *testing.T, r *rig) {
			jobs := r.withRecords(1, 3)
			approve(r, jobs["1"], `{"n":1}`)
			approve(r, jobs["2"], `{"n":2}`)
			ok(t, r.audit(r.storyOf("3"), true, "auditor"))
			ok(t, r.audit(r.storyOf("1"), false, "auditor"))
			r.label("2", "n", false)
			ok(t, r.audit(r.storyOf("3"), false, "auditor"))
			equal(t, len(r.goldIDs()), 0)
		},
	})
}
