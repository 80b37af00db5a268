package certify

import "math"

// Risk is the most that the chance of a false certificate can be, over all the targets that one sample is tested for.
const Risk = 0.05

const (
	// firstRisk is the part of [Risk] for a sample's first target. Each later one gets half of what is left.
	firstRisk = 0.04
	// backupRisk is the part of a target's risk for the chain that starts at a stricter set.
	backupRisk = 0.1
)

// Plan is how a sample is tested for one target.
type Plan struct {
	Population
	Target float64 `json:"target"`
	// Horizon is the number of verdicts at which the tests are strongest.
	Horizon int     `json:"horizon"`
	Chains  []Chain `json:"chains"`
}

// Chain tests the sets from one of them on, and stops at the first that fails. It can only go wrong
// by passing the first set that misses the target, so each test may use the chain's whole risk.
type Chain struct {
	Start int     `json:"start"`
	Risk  float64 `json:"risk"`
}

// Plan fixes the tests for a target and a number of verdicts. earlier counts the targets that the sample has been tested for.
func (p Population) Plan(target float64, verdicts, earlier int) Plan {
	risk := firstRisk
	if earlier > 0 {
		risk = math.Ldexp(Risk-firstRisk, -earlier)
	}
	plan := Plan{Population: p, Target: target, Horizon: verdicts}
	start := p.likeliest(target)
	// The calibration may be too kind, so a set of half the size gets a chance of its own.
	backup := p.firstWith(p.shareOf(p.Sets[start]) / 2)
	if backup == start {
		plan.Chains = []Chain{{start, risk}}
	} else {
		plan.Chains = []Chain{{start, risk * (1 - backupRisk)}, {backup, risk * backupRisk}}
	}
	return plan
}

// uncalibratedStart is the least share of the population to start with when the ranks predict nothing.
const uncalibratedStart = 0.25

// likeliest is the set that is predicted to pass soonest.
func (p Population) likeliest(target float64) int {
	best, fewest := p.firstWith(uncalibratedStart), math.Inf(1)
	if p.Calibrated {
		for i, s := range p.Sets {
			if needed := p.needs(s, target, 1-s.MeanRank, firstRisk); needed < fewest && s.MeanRank > target {
				best, fewest = i, needed
			}
		}
	}
	return best
}

// firstWith is the strictest set that has some share of the population.
func (p Population) firstWith(share float64) (i int) {
	for p.shareOf(p.Sets[i]) < share {
		i++
	}
	return i
}
