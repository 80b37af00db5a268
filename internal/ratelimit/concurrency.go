package ratelimit

import (
	"math"
	"time"
)

const (
	initialRamp = 8
	// rampDoubling is how fast the ramp opens. It opens with time, so that calls that never return
	// cannot hold it back, and smoothly, so that a 429 stops it before many more calls have left.
	rampDoubling = 100 * time.Millisecond
)

// concurrency bounds the calls in flight: by the setting, by a ramp that opens after
// the start and after each interruption, and by the limit that the provider is found to have.
type concurrency struct {
	most     int
	inFlight int

	ramp    int     // counts the ramps
	inRamp  int     // calls in flight that started on this ramp
	allowed float64 // the most of those that it allows
	// blockedAt is when the ramp was found to hold a call back; zero if it does not.
	blockedAt time.Time

	found inFlightLimit
}

// join keeps the first calls of workers that start together from adding up to a burst.
func (c *concurrency) join(peers int) { c.allowed = max(1, c.allowed/float64(1+peers)) }

// grow opens the ramp for the time that it has held a call back.
func (c *concurrency) grow(now time.Time) {
	if !c.blockedAt.IsZero() {
		c.allowed = min(c.allowed*math.Exp2(float64(now.Sub(c.blockedAt))/float64(rampDoubling)), float64(c.most))
		c.blockedAt = time.Time{}
	}
}

// delay is how long until a call may start, if no call ends first.
func (c *concurrency) delay(now time.Time) time.Duration {
	if c.inFlight >= c.most {
		return never
	}
	if c.found.full(now, c.inFlight) {
		return time.Second // the bound rises with time
	}
	needed := float64(c.inRamp + 1)
	if needed <= c.allowed {
		return 0
	}
	c.blockedAt = now
	return time.Duration(math.Log2(needed/c.allowed)*float64(rampDoubling)) + time.Microsecond
}

func (c *concurrency) take(t *ticket) {
	t.ramp, t.beside = c.ramp, c.inFlight
	c.inFlight++
	c.inRamp++
	c.found.peak = max(c.found.peak, c.inFlight)
}

func (c *concurrency) release(t ticket) {
	c.inFlight--
	if t.ramp == c.ramp {
		c.inRamp--
	}
}

// refused notes a 429.
func (c *concurrency) refused(t ticket) {
	if t.ramp == c.ramp {
		c.found.refused(t.beside)
	}
}

func (c *concurrency) restartRamp(allowed float64) {
	c.ramp++
	c.inRamp, c.allowed, c.blockedAt = 0, allowed, time.Time{}
}
