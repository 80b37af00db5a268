package task

import (
	"math"
	"time"
)

// Backoff spaces out the calls that follow a failed one.
type Backoff struct {
	// Tries is how many calls in a row may fail before the next model is preferred.
	Tries   int
	Initial time.Duration
	// Factor multiplies the delay after each failure. 0 keeps it fixed.
	Factor float64
	Max    time.Duration
	// Jitter draws each delay from its upper half.
	Jitter bool
}

// Delay is the wait after the nth failure in a row, for a random number in [0, 1).
func (b Backoff) Delay(n int, random float64) time.Duration {
	grown := float64(b.Initial)
	if b.Factor > 0 && b.Initial > 0 {
		grown *= math.Pow(b.Factor, float64(n-1))
	}
	// The float is compared before it is converted, since one that overflows a Duration converts to any value.
	delay := b.Max
	if grown < float64(b.Max) {
		delay = time.Duration(grown)
	}
	if b.Jitter {
		delay -= time.Duration(float64(delay) * random / 2)
	}
	return delay
}
