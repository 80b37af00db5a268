package app

import (
	"testing"

	"winnow/internal/jobs"
	"winnow/internal/store"
)

func TestWhatAResumedRunLeavesOut(t *testing.T) {
	ours := jobs.Message{ID: "a.txt", Path: "/in/a.txt", Body: []byte("text")}
	at := func(sequence uint64, change func(*jobs.Queued)) jobs.Queued {
		q := jobs.Queued{Message: ours, IsWhole: true, Sequence: sequence}
		change(&q)
		return q
	}
	same, edited := func(*jobs.Queued) {}, func(q *jobs.Queued) { q.Body = []byte("other") }
	ended, pending := store.Latest{Job: 1, Same: true}, store.Latest{Job: 1, Same: true, Pending: true}
	type stream = []jobs.Queued

	for name, c := range map[string]struct {
		stream  stream
		latest  store.Latest
		leftOut bool
	}{
		"new":                                {},
		"queued":                             {stream{at(5, same)}, store.Latest{}, true},
		"queued after other text":            {stream{at(5, same), at(4, edited)}, store.Latest{Job: 1, Sequence: 4}, true},
		"queued before other text":           {stream{at(6, edited), at(5, same)}, ended, false},
		"queued before text that has ended":  {stream{at(5, same)}, store.Latest{Job: 1, Sequence: 6}, false},
		"queued with other meta":             {stream{at(5, func(q *jobs.Queued) { q.Meta = []byte("{}") })}, ended, false},
		"queued with an object that is gone": {stream{at(5, func(q *jobs.Queued) { q.IsWhole = false })}, ended, false},
		"its file is queued with another id": {stream{at(5, func(q *jobs.Queued) { q.ID = "in/a.txt" })}, ended, false},
		"ended":                              {nil, ended, true},
		"ended with other text":              {nil, store.Latest{Job: 1}, false},
		"pending, and its message lost":      {nil, pending, false},
		"pending, with a wake message":       {stream{{Sequence: 5, Wakes: 1}}, pending, true},
	} {
		q := newQueuedDocuments()
		for _, queued := range c.stream {
			q.add(queued)
		}
		if got, _ := q.has(ours, ours.Digest(), c.latest, false); got != c.leftOut {
			t.Errorf("%s: left out is %t", name, got)
		}
	}
}
