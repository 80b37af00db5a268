package task

import (
	"math"
	"testing"
	"time"
)

func TestBackoffDelay(t *testing.T) {
	const forever = time.Duration(math.MaxInt64)
	usual := Backoff{Initial: time.Second, Factor: 2, Max: time.Minute}
	jittered := Backoff{Initial: time.Second, Factor: 2, Max: time.Minute, Jitter: true}
	tests := []struct {
		name    string
		backoff Backoff
		n       int
		random  float64
		want    time.Duration
	}{
		{"first", usual, 1, 0.5, time.Second},
		{"last below the cap", usual, 6, 0, 32 * time.Second},
		{"capped", usual, 7, 0, time.Minute},
		{"past an int64", usual, 64, 0, time.Minute},
		{"past a float64", usual, 2000, 0, time.Minute},
		{"the largest count", usual, math.MaxInt, 0, time.Minute},
		{"the largest cap", Backoff{Initial: time.Second, Factor: 2, Max: forever}, 2000, 0, forever},
		{"fixed", Backoff{Initial: time.Second, Max: time.Minute}, 9, 0, time.Second},
		{"no delay stays none", Backoff{Factor: 2, Max: time.Minute}, math.MaxInt, 0, 0},
		{"jitter at its least", jittered, 3, 0, 4 * time.Second},
		{"jitter halfway", jittered, 3, 0.5, 3 * time.Second},
		{"jitter at the cap", jittered, math.MaxInt, 0.75, 37500 * time.Millisecond},
	}
	for _, tt := range tests {
		if got := tt.backoff.Delay(tt.n, tt.random); got != tt.want {
			t.Errorf("%s: got %v, want %v", tt.name, got, tt.want)
		}
	}
}
