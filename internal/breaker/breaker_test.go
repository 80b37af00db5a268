package breaker

import (
	"testing"
	"time"
)

func TestOneProbeAtATimeAfterTheCooldown(t *testing.T) {
	var b Breaker
	start := time.Unix(100, 0)
	end := start.Add(time.Minute)
	want := func(when string, now time.Time, blocked bool, until time.Time) {
		t.Helper()
		if gotBlocked, gotUntil := b.Blocks(now); gotBlocked != blocked || !gotUntil.Equal(until) {
			t.Fatalf("%s: blocked %v until %v, want %v until %v", when, gotBlocked, gotUntil, blocked, until)
		}
	}

	early := b.Enter()
	want("closed", start, false, time.Time{})
	b.Open(end, "it fails")
	want("in the cooldown", start, true, end)
	want("after the cooldown", end, false, time.Time{})

	probe := b.Enter()
	b.Leave(early)
	want("during the probe", end, true, time.Time{})
	if b.IsCurrent(early) || !b.OpenedDuring(early) || !b.IsCurrent(probe) || b.OpenedDuring(probe) {
		t.Error("the early call and the probe are not told apart")
	}
	b.Leave(probe)
	want("after a probe that proved nothing", end, false, time.Time{})

	if b.Reason() != "it fails" || !b.Close() || b.IsOpen() || b.Reason() != "" || b.Close() {
		t.Errorf("it did not close once: %+v", b)
	}
}
