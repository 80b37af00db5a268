package store

import (
	"testing"
	"time"

	"winnow/internal/extract"
)

func TestApproveResendsAnswersNoOtherQuestion(t *testing.T) {
	inOneDatabase(t, map[string]func(*testing.T, *rig){"of two that wait": func(t *testing.T, r *rig) {
		var batch BatchID
		for _, kind := range []extract.EventKind{extract.ResendEvent, extract.ReviewEvent} {
			job := r.claim(string(kind))
			ok(t, r.AddEvent(t.Context(), job, &extract.Event{Kind: kind, Result: extract.Unanswered, Started: time.Now()}, Source{}))
			r.record(job, nil, &Release{End: &extract.End{Status: extract.Waiting}})
			batch = job.Batch
		}
		for _, want := range []int64{1, 0} {
			approved, err := r.ApproveResends(t.Context(), batch)
			ok(t, err)
			equal(t, approved, want)
		}
		r.want("SELECT string_agg(concat_ws(' ', id, status, outcome), ', ' ORDER BY id) FROM winnow.jobs JOIN winnow.events USING (id)",
			"resend pending approved, review waiting waiting")
	}})
}
