package store

import (
	"fmt"
	"testing"

	"winnow/internal/accuracy"
	"winnow/internal/extract"
	"winnow/internal/store/report"
)

func (r *rig) storyOf(id string) *report.Story {
	r.t.Helper()
	stories, err := r.Reports.Stories(r.t.Context(), "", "", id, 0)
	ok(r.t, err)
	return stories[0]
}

// withRecords ends some documents, each with a text and a record of its own.
func (r *rig) withRecords(first, last int) map[string]*Job {
	jobs := map[string]*Job{}
	for n := first; n <= last; n++ {
		id := fmt.Sprint(n)
		job, err := r.Claim(r.t.Context(), us, r.submission(id, "text "+id))
		ok(r.t, err)
		r.record(job, nil, success(`{"n":`+id+`}`))
		jobs[id] = job
	}
	return jobs
}

func (r *rig) audit(story *report.Story, isRight bool, by string) error {
	return r.SaveVerdict(r.t.Context(), Verdict{Job: story.Job, Right: isRight, By: by, Seen: story.Stamp})
}

func (r *rig) judgeNext(isRight bool) string {
	r.t.Helper()
	next, _, err := r.Reports.ToAudit(r.t.Context(), r.batch, 1)
	ok(r.t, err)
	id := next[0].ID
	ok(r.t, r.audit(r.storyOf(id), isRight, "auditor"))
	return id
}

func (r *rig) wantTally(want accuracy.Tally) {
	r.t.Helper()
	got, err := r.Reports.Audited(r.t.Context(), r.batch)
	ok(r.t, err)
	if got != want {
		r.t.Fatalf("got %+v, want %+v", got, want)
	}
}

func TestAudits(t *testing.T) {
	inOneDatabase(t, map[string]func(*testing.T, *rig){
		"a verdict belongs to a record, not to a round": func(t *testing.T, r *rig) {
			jobs := r.withRecords(1, 3)
			id := r.judgeNext(true)
			judged := r.storyOf(id)
			r.rows(`UPDATE winnow_private.job SET record = '{"n":0}' WHERE document_id = '` + id + `'`) // as a free recovery does
			equal(t, r.storyOf(id).Verdict, "")
			r.wantTally(accuracy.Tally{Judged: 1, Right: 1, Changed: 1})
			is(t, r.audit(judged, true, "late"), ErrChanged)

			equal(t, r.judgeNext(false), id)
			r.wantTally(accuracy.Tally{Judged: 1})
			r.want(`SELECT is_right, stands FROM winnow.audits ORDER BY audited_at`, "t|f; f|t")

			r.rows(fmt.Sprintf(`UPDATE winnow_private.job SET record = '{ "n": %s.0 }' WHERE id = %d`, id, jobs[id].Number))
			equal(t, r.storyOf(id).Verdict, report.Right)
		},
		"new content does not take a wrong document out of the sample": func(t *testing.T, r *rig) {
			r.withRecords(1, 3)
			id := r.judgeNext(false)
			job, err := r.Claim(t.Context(), us, r.submission(id, "an easier text"))
			ok(t, err)
			r.wantTally(accuracy.Tally{Judged: 1})
			r.record(job, nil, success(`{"n":0}`))
			equal(t, r.judgeNext(true), id)
			r.wantTally(accuracy.Tally{Judged: 1, RightSinceRedone: 1})
		},
		"records that come later must be drawn too": func(t *testing.T, r *rig) {
			r.withRecords(1, 4)
			for range 4 {
				r.judgeNext(true)
			}
			r.withRecords(5, 20)
			tally, err := r.Reports.Audited(t.Context(), r.batch)
			ok(t, err)
			equal(t, tally.Missed > 0, true)
			for range tally.Missed {
				r.judgeNext(true)
			}
			r.wantTally(accuracy.Tally{Judged: 4 + tally.Missed, Right: 4 + tally.Missed})
		},
		"a correction outside the sample is no verdict": func(t *testing.T, r *rig) {
			job := r.withRecords(1, 1)["1"]
			_, err := r.Correct(t.Context(), Correction{Job: job.Number, End: extract.End{Record: []byte(`{"n":2}`)}, Version: "v1", By: "editor", Seen: AnyStamp})
			ok(t, err)
			r.wantTally(accuracy.Tally{})
		},
	})
}
