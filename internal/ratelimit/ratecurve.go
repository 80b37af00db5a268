package ratelimit

import (
	"math"
	"time"
)

const (
	// searchDoubling is how fast the pace rises while a 429 may have been random.
	searchDoubling = 300 * time.Millisecond
	// fastest is where a pace stops being a limit.
	fastest = 1e6
)

// rateCurve is the fleet's request rate as a function of the time since a pause. Once 429s
// have agreed on a limit it is shaped like TCP CUBIC's: it climbs from the floor, levels
// off at the ceiling, and probes beyond, slowly at first. Until then it just doubles.
type rateCurve struct {
	from           time.Time // zero while nothing has been learned
	floor, ceiling float64
	converged      bool
	// climb is the time from floor to ceiling, and doubling from there to twice the ceiling.
	climb, doubling time.Duration
}

func (c rateCurve) at(now time.Time) float64 {
	if c.from.IsZero() {
		return unlimited
	}
	var pace float64
	switch age := now.Sub(c.from); {
	case !c.converged:
		pace = c.floor * math.Exp2(float64(age)/float64(searchDoubling))
	case age < c.climb:
		left := 1 - float64(age)/float64(c.climb)
		pace = c.ceiling * math.Pow(c.floor/c.ceiling, left*left*left)
	default:
		pace = c.ceiling * cubicGrowth(age-c.climb, c.doubling)
	}
	if pace > fastest {
		return unlimited
	}
	return pace
}

// cubicGrowth is a factor that stays near 1 for a while, is 2 at the given age, and then grows fast.
func cubicGrowth(age, doubling time.Duration) float64 {
	x := float64(age) / float64(doubling)
	return math.Exp2(x * x * x)
}
