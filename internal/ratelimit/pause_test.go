package ratelimit

import (
	"errors"
	"testing"
	"time"
)

func TestPauseLastsAsTold(t *testing.T) {
	withGate(t, Settings{}, func(t *testing.T, r *harness) {
		r.call(1, throttled(time.Minute))
		r.want(false, false, "rpm")
		if !signalled(r.SyncNeeded()) || r.Sync(nil).PausedFor != time.Minute {
			t.Error("the fleet was not told")
		}
		permit, wait := r.waitFor(Call{})
		r.wantAbout("the wait", wait, time.Minute)
		permit.Finish(answer())
		r.want(false, false, "")
	})
}

func TestPauseWithoutHintDoubles(t *testing.T) {
	withGate(t, Settings{}, func(t *testing.T, r *harness) {
		for _, permit := range r.acquireMany(8) { // calls in flight together count once
			permit.Finish(throttled(0))
		}
		for _, seconds := range []time.Duration{1, 2, 4, 8, 16, 32, 60, 60} {
			r.wantAbout("the pause", r.Sync(nil).PausedFor, seconds*time.Second)
			if down := r.Status().Down; down != (seconds == 60) {
				t.Errorf("Down is %v in a pause of %d s", down, seconds)
			}
			time.Sleep(seconds * time.Second)
			r.call(1, throttled(0))
		}
		time.Sleep(time.Minute)
		r.call(1, answer())
		r.call(1, throttled(0))
		r.wantAbout("the pause after an answer", r.Sync(nil).PausedFor, time.Second)
		r.want(false, false, "rate limited")
	})
}

func TestLongPausePutsModelDown(t *testing.T) {
	withGate(t, Settings{Concurrency: 1}, func(t *testing.T, r *harness) {
		permit := r.acquire(Call{})
		waiting := r.queue()
		permit.Finish(throttled(24 * time.Hour))
		r.want(true, false, "rate limited")
		if err := <-waiting; !errors.Is(err, ErrDown) {
			t.Errorf("the waiter got %v", err)
		}
		r.wantAbout("the time to the next try", time.Until(r.Status().Until), longestPause)
		time.Sleep(longestPause)
		r.call(1, answer())
		r.want(false, false, "")
	})
}

func Test429sLeaveTheBreakerClosed(t *testing.T) {
	withGate(t, Settings{}, func(_ *testing.T, r *harness) {
		r.call(20, throttled(time.Second))
		r.want(false, false, "rate limited")
	})
}

func TestReturnFromPauseIsGentle(t *testing.T) {
	withGate(t, Settings{}, func(t *testing.T, r *harness) {
		for _, permit := range r.acquireMany(64) {
			permit.Finish(throttled(time.Second))
		}
		r.acquire(Call{})
		if second := r.queue(); len(second) > 0 {
			t.Error("two calls left at once after a pause in which none got through")
		}
	})
}

func TestPeersPauseIsFollowedAndNotEchoed(t *testing.T) {
	withGate(t, Settings{}, func(t *testing.T, r *harness) {
		ours := r.Sync([]Peer{{Report: Report{PausedFor: 10 * time.Second}, Age: 4 * time.Second}})
		if ours.PausedFor != 0 {
			t.Errorf("echoed a pause of %v", ours.PausedFor)
		}
		r.want(false, false, "another worker")
		_, wait := r.waitFor(Call{})
		r.wantAbout("the wait", wait, 6*time.Second)
	})
}
