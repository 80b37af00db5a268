package ratelimit

import "time"

const (
	// boundDoubling is how long a bound found from 429s takes to double.
	boundDoubling = time.Minute
	// boundMemory is the time without a 429 that ends a series of them.
	boundMemory = 10 * time.Minute
)

// inFlightLimit finds a provider's limit on calls in flight. Its 429s look like those of
// a rate limit, but come at the same number in flight whatever the pace.
type inFlightLimit struct {
	// Since the last pause: the most calls in flight, how many were refused, and
	// the fewest that were in flight beside one of those.
	peak, refusals, fewest int
	// least and most are the numbers that were being served at the 429s of this series.
	least, most int
	// bound is the provider's limit, or 0 for none.
	bound     int
	updatedAt time.Time
}

func (l *inFlightLimit) refused(beside int) {
	if l.refusals == 0 || beside < l.fewest {
		l.fewest = beside
	}
	l.refusals++
}

// full reports whether one more call would pass the bound, which rises with its age.
func (l *inFlightLimit) full(now time.Time, inFlight int) bool {
	return l.bound > 0 && float64(inFlight+1) > float64(l.bound)*cubicGrowth(now.Sub(l.updatedAt), boundDoubling)
}

// update ends a pause, setting the bound if the number in flight explains it. It
// reports whether the pause came from probing the bound, and so says nothing of the pace.
func (l *inFlightLimit) update(now time.Time) (probed bool) {
	peak, refusals := l.peak, l.refusals
	l.peak, l.refusals = 0, 0
	if refusals == 0 { // the 429 was a peer's
		return false
	}
	// Calls that start together arrive in any order, so only their total tells.
	served := max(l.fewest, peak-refusals)

	switch {
	case l.bound > 0 && served >= l.bound:
		probed = peak > l.bound
	case now.Sub(l.updatedAt) > boundMemory:
		l.least, l.most, l.bound = served, served, 0
	default:
		l.least, l.most, l.bound = min(l.least, served), max(l.most, served), 0
		if 5*l.least >= 4*l.most { // a margin, since we count calls as in flight that the provider does not
			l.bound = l.least
		}
	}
	l.updatedAt = now
	return probed
}
