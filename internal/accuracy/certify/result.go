package certify

import "slices"

// State is where a certificate stands.
type State string

// The states that a sample's verdicts can lead to.
const (
	// Waiting says that no set has passed, and that planned verdicts are still to come.
	Waiting   State = "waiting"
	Certified State = "certified"
	// Failed says that no set has passed, and that the planned verdicts are given or could not change that.
	Failed State = "failed"
)

// Result is what a sample's verdicts show.
type Result struct {
	State          State
	Sampled, Wrong int
	// Set is the one that is accepted or, if none is, the one that was likeliest to pass.
	Set Set
	// SampledInSet and WrongInSet count the draws that fall in it.
	SampledInSet, WrongInSet int
	// Bound is the least share of an accepted set that is right, and MostWrong the same as a count of wrong values.
	Bound     float64
	MostWrong int64
}

// Test judges the unbroken run of judged draws, out of some that are planned.
func (p Plan) Test(draws []Draw, planned int) Result {
	r := Result{State: Waiting, Set: p.Sets[p.Chains[0].Start]}
	for _, chain := range p.chainsFor(draws) {
		set, bound := p.follow(chain, draws)
		if bound > 0 && (r.State != Certified || set.Values > r.Set.Values || set == r.Set && bound > r.Bound) {
			r = Result{State: Certified, Set: set, Bound: bound, MostWrong: set.mostWrong(bound)}
		}
	}
	if r.State == Waiting && (len(draws) >= planned || p.isHopeless(draws, planned)) {
		r.State = Failed
	}
	r.Sampled, r.Wrong = p.Sets[len(p.Sets)-1].tally(draws)
	r.SampledInSet, r.WrongInSet = r.Set.tally(draws)
	return r
}

// chainsFor adds, once every value is judged, a chain from each set. These count, and so run no risk.
func (p Plan) chainsFor(draws []Draw) []Chain {
	chains := slices.Clone(p.Chains)
	if int64(len(draws)) == p.Values() {
		for i := range p.Sets {
			chains = append(chains, Chain{Start: i})
		}
	}
	return chains
}

// higherBounds is the number of steps from the target to 100%.
const higherBounds = 50

// follow returns the last set of a chain that passes, with its bound, which is 0 if none does.
// A chain that passes every set goes on to higher bounds for the last.
func (p Plan) follow(chain Chain, draws []Draw) (accepted Set, bound float64) {
	for _, s := range p.Sets[chain.Start:] {
		if !s.shows(p.Target, draws, chain.Risk, p.Horizon) {
			return accepted, bound
		}
		accepted, bound = s, p.Target
	}
	for step := 1.0; step <= higherBounds; step++ {
		higher := Round(p.Target + (1-p.Target)*step/higherBounds)
		if !accepted.shows(higher, draws, chain.Risk, p.Horizon) {
			break
		}
		bound = higher
	}
	return accepted, bound
}

// isHopeless reports whether each chain's first set has more wrong draws already than the target allows in all the planned ones.
func (p Plan) isHopeless(draws []Draw, planned int) bool {
	return !slices.ContainsFunc(p.Chains, func(chain Chain) bool {
		s := p.Sets[chain.Start]
		_, wrong := s.tally(draws)
		return float64(wrong) <= Round((1-p.Target)*float64(planned)*p.shareOf(s))
	})
}
