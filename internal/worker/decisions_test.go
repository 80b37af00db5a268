package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"winnow/internal/config"
	"winnow/internal/extract"
	"winnow/internal/jobs"
	"winnow/internal/store"
)

func TestRedeliveryDelay(t *testing.T) {
	other := errors.New("the object store is away")
	for _, c := range []struct {
		err      error
		stopping bool
		delay    time.Duration
		expected bool
	}{
		{store.ErrBusy, false, duplicateDelay, true},
		{store.ErrClaimLost, true, duplicateDelay, true},
		{errors.Join(errParked, store.ErrClaimLost), false, duplicateDelay, true},
		{errParked, false, 0, true},
		{errStopping, false, 0, true},
		{other, true, 0, true},
		{other, false, errorDelay, false},
	} {
		if delay, expected := redeliveryDelay(c.err, c.stopping); delay != c.delay || expected != c.expected {
			t.Errorf("%q while stopping is %t: got %v and %t, want %v and %t", c.err, c.stopping, delay, expected, c.delay, c.expected)
		}
	}
}

func TestShareOfWindow(t *testing.T) {
	for name, c := range map[string]struct {
		state                           extract.BatchState
		window, sharers, sleepers, want int
	}{
		"alone":                     {extract.BatchActive, 10, 0, 0, 10},
		"shared, rounded up":        {extract.BatchActive, 10, 3, 0, 4},
		"never nothing":             {extract.BatchActive, 1, 100, 0, 1},
		"sleepers lend their place": {extract.BatchActive, 10, 1, 5, 15},
		"but only so many":          {extract.BatchActive, 10, 1, 9 * maxSleepers, 10 + maxSleepers},
		"parked":                    {extract.BatchParked, 10, 1, 5, 0},
		"cancelled needs no model":  {extract.BatchCancelled, 1, 9, 0, cancelWindow},
	} {
		if got := shareOfWindow(c.state, c.window, c.sharers, c.sleepers); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestTheStateThatJobsSee(t *testing.T) {
	for _, c := range []struct {
		state    store.State
		yielding bool
		want     extract.BatchState
	}{
		{store.Active, false, extract.BatchActive},
		{store.Active, true, extract.BatchParked},
		{store.Paused, false, extract.BatchParked},
		{store.OutOfBudget, false, extract.BatchParked},
		{callRefused, false, extract.BatchParked},
		{store.Cancelled, true, extract.BatchCancelled},
	} {
		b := newActiveBatch(&trackedBatch{state: c.state}, nil, slog.Default())
		if b.yielding.Store(c.yielding); b.state() != c.want {
			t.Errorf("%s while yielding is %t: got %v, want %v", c.state, c.yielding, b.state(), c.want)
		}
	}
}

func TestMemoryLimitRoom(t *testing.T) {
	for _, c := range []struct{ held, size, want int64 }{{0, 10, 10}, {0, 1000, 1}, {95, 10, 1}, {100, 10, 0}, {105, 10, 0}} {
		m := newMemoryLimit(100)
		if m.messages.Store(c.held); m.roomFor(c.size) != c.want {
			t.Errorf("holding %d of 100 bytes leaves room for %d messages of %d, want %d", c.held, m.roomFor(c.size), c.size, c.want)
		}
	}
}

func TestObstacle(t *testing.T) {
	failTwice := func(r *repeatedError) {
		for range 2 {
			r.note(errors.New("no leader"))
		}
	}
	for name, c := range map[string]struct {
		given func(*dispatcher, *trackedBatch)
		want  string
		stuck bool
	}{
		"one failure":  {given: func(_ *dispatcher, b *trackedBatch) { b.pullFailure.note(errors.New("no leader")) }},
		"two failures": {given: func(_ *dispatcher, b *trackedBatch) { failTwice(&b.pullFailure) }, want: "no leader"},
		"a success after them": {given: func(d *dispatcher, _ *trackedBatch) {
			failTwice(&d.streamFailure)
			d.streamFailure.note(nil)
		}},
		"waking fails while there is other work": {given: func(d *dispatcher, _ *trackedBatch) { failTwice(d.wakeFailure) }},
		"waking fails with no other work": {want: "no leader", given: func(d *dispatcher, b *trackedBatch) {
			failTwice(d.wakeFailure)
			b.messages = 0
		}},
		"no consumer for a moment": {given: func(d *dispatcher, _ *trackedBatch) { d.scheduler.starvedSince = time.Now().Add(time.Hour) }},
		"no consumer for long": {
			given: func(d *dispatcher, _ *trackedBatch) { d.scheduler.starvedSince = time.Now().Add(-time.Hour) }, want: "max_consumers",
		},
		"some jobs lack their model": {given: func(_ *dispatcher, b *trackedBatch) { b.blockedReplay = store.BlockedReplay{Jobs: 2} }},
		"all do": {
			given: func(_ *dispatcher, b *trackedBatch) { b.blockedReplay = store.BlockedReplay{Jobs: 3, Model: "large"} },
			want:  "3 documents needs the model large", stuck: true,
		},
		"another worker has that model": {given: func(_ *dispatcher, b *trackedBatch) { b.blockedReplay = store.BlockedReplay{Jobs: 3, Claimed: true} }},
	} {
		d := &dispatcher{options: Options{Config: &config.Config{}}, scheduler: &scheduler{}, wakeFailure: &repeatedError{}}
		b := &trackedBatch{messages: 3}
		c.given(d, b)
		if got := d.obstacle(b); !strings.Contains(got.Reason, c.want) || c.want == "" && got.Reason != "" || got.Stuck != c.stuck {
			t.Errorf("%s: got %+v, want %q with Stuck %t", name, got, c.want, c.stuck)
		}
	}
}

func TestFleetServes(t *testing.T) {
	fleet := Fleet{{Tasks: []string{"products"}}, {Tasks: []string{"invoices"}, Batch: "may"}}
	for name, want := range map[string]bool{"products/any": true, "invoices/may": true, "invoices/june": false, "other/may": false} {
		taskName, batch, _ := strings.Cut(name, "/")
		if got := fleet.Serves(jobs.Address{Task: taskName, Batch: batch}); got != want {
			t.Errorf("%s: got %t, want %t", name, got, want)
		}
	}
}

func TestAHighFallbackRateIsReportedOnce(t *testing.T) {
	for every, want := range map[int]string{1: "[20]", 4: "[20]", 5: "[]"} {
		var rate fallbackRate
		var reportedAt []int
		for n := 1; n <= 100; n++ {
			if rate.add(n%every == 0) {
				reportedAt = append(reportedAt, n)
			}
		}
		if got := fmt.Sprint(reportedAt); got != want {
			t.Errorf("one fallback in %d: reported at %s, want %s", every, got, want)
		}
	}
}

func TestQuarantineLimitsTheCallsBesideASuspect(t *testing.T) {
	for _, c := range []struct {
		inside, next extract.Quarantine
		count        int
		admitted     bool
	}{
		{extract.NoQuarantine, extract.NoQuarantine, 10_000, true},
		{extract.NoQuarantine, extract.Alone, 1, false},
		{extract.Alone, extract.NoQuarantine, 1, false},
		{extract.WithFewOthers, extract.WithFewOthers, 7, true},
		{extract.WithFewOthers, extract.WithFewOthers, 8, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			q := newQuarantine()
			for range c.count {
				if _, err := q.enter(t.Context(), c.inside); err != nil {
					t.Fatal(err)
				}
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			if _, err := q.enter(ctx, c.next); (err == nil) != c.admitted {
				t.Errorf("%+v: got the error %v", c, err)
			}
		})
	}
}

func TestAnAbortEndsWritingLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		abort, abortNow := context.WithCancel(t.Context())
		stages, cancel := newShutdown(t.Context(), abort)
		defer cancel()
		aborted := time.Now()
		abortNow()
		<-stages.fetching.Done()
		if stages.writing.Err() != nil {
			t.Fatal("writing ended with fetching")
		}
		<-stages.writing.Done()
		if took := time.Since(aborted); took != finalWriteTimeout {
			t.Errorf("writing ended after %v, want %v", took, finalWriteTimeout)
		}
	})
}

func TestThePoolReturnsAPanicWithItsStackAndGoesOn(t *testing.T) {
	p := newPool()
	defer p.stop()
	got, _ := errors.AsType[panicError](p.do(func() { panic("out of range") }))
	if got.Error() != "out of range" || !strings.Contains(string(got.stack), t.Name()) {
		t.Errorf("got %v with the stack %s", got, got.stack)
	}
	if err := p.do(func() {}); err != nil {
		t.Error(err)
	}
}
