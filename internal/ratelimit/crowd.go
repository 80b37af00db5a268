package ratelimit

import "time"

const (
	// crowdDoubling is how long a bound found from 429s takes to double.
	crowdDoubling = time.Minute
	// crowdMemory is the time without a 429 that ends a series of them.
	crowdMemory = 10 * time.Minute
)

// crowd finds a provider's limit on calls in flight. Its 429s look like those of
// a rate limit, but come at the same number in flight whatever the pace.
type crowd struct {
	// Since the last pause: the most calls in flight, how many were refused, and
	// the fewest that were in flight beside one of those.
	peak, refusals, fewest int
	// least and most are the numbers that were being served at the 429s of this series.
	least, most int
	// bound is the provider's limit, or 0 for none.
	bound    int
	judgedAt time.Time
}

func (c *crowd) saw(inFlight int) { c.peak = max(c.peak, inFlight) }

func (c *crowd) refused(beside int) {
	if c.refusals == 0 || beside < c.fewest {
		c.fewest = beside
	}
	c.refusals++
}

// full reports whether one more call would pass the bound, which is probed as it ages.
func (c *crowd) full(now time.Time, inFlight int) bool {
	return c.bound > 0 && float64(inFlight+1) > float64(c.bound)*cubicGrowth(now.Sub(c.judgedAt), crowdDoubling)
}

// judge ends a pause, setting the bound if the number in flight explains it. It
// reports whether the pause came of probing the bound, and so says nothing of the pace.
func (c *crowd) judge(now time.Time) (probed bool) {
	peak, refusals := c.peak, c.refusals
	c.peak, c.refusals = 0, 0
	if refusals == 0 { // the 429 was a peer's
		return false
	}
	// Calls that start together arrive in any order, so only their total tells.
	served := max(c.fewest, peak-refusals)

	switch {
	case c.bound > 0 && served >= c.bound:
		probed = peak > c.bound
	case now.Sub(c.judgedAt) > crowdMemory:
		c.least, c.most, c.bound = served, served, 0
	default:
		c.least, c.most, c.bound = min(c.least, served), max(c.most, served), 0
		if near(c.least, c.most) {
			c.bound = c.least
		}
	}
	c.judgedAt = now
	return probed
}

// near allows for the calls that we count as in flight and the provider does not.
func near(least, most int) bool { return 5*least >= 4*most }
