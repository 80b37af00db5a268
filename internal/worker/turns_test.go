package worker

import (
	"slices"
	"strings"
	"testing"
	"time"

	"winnow/internal/jobs"
	"winnow/internal/store"
)

// batchSince is a batch with messages, whose turn or wait began some seconds before the zero time.
func batchSince(name string, seconds int, state store.State) *trackedBatch {
	task, _, _ := strings.Cut(name, "/")
	return &trackedBatch{address: jobs.Address{Task: task, Batch: name}, state: state, messages: 9, since: time.Time{}.Add(-time.Duration(seconds) * time.Second)}
}

func TestTasksShareTheFeedsAndTheLongestWaitGoesFirst(t *testing.T) {
	l := findWaiting([]*trackedBatch{
		batchSince("a/second", 8, store.Active), batchSince("a/first", 9, store.Active), batchSince("a/third", 7, store.Cancelled),
		batchSince("a/paused", 99, store.Paused), batchSince("b/new", 1, store.Active),
	})
	if healthy, stalled := l.demand(nil), l.demand(map[string]string{"a": "down"}); healthy != 4 || stalled != 2 {
		t.Errorf("the demand is %d, and %d with a stalled task; want 4 and 2", healthy, stalled)
	}
	var got []string
	feeds := map[string]int{}
	for b := l.next(feeds); b != nil; b = l.next(feeds) {
		feeds[b.address.Task]++
		got = append(got, b.address.Batch)
	}
	if want := []string{"a/first", "b/new", "a/second", "a/third"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhichTurnsEnd(t *testing.T) {
	now := time.Time{}.Add(time.Millisecond)
	for short, want := range [][]string{{"paused"}, {"paused"}, {"paused", "oldest"}, {"paused", "oldest", "old"}, {"paused", "oldest", "old"}} {
		feeding := []*trackedBatch{
			batchSince("new", 1, store.Active), batchSince("old", 5, store.Active), batchSince("oldest", 6, store.Active), batchSince("paused", 7, store.Paused),
		}
		endTurns(feeding, short, now)
		var got []string
		for _, b := range feeding {
			if !b.endingSince.IsZero() {
				got = append(got, b.address.Batch)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%d feeds short: %q end, want %q", short, got, want)
		}
	}
}
