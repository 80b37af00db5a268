package certify

import "sort"

// Reached is the highest share, in thousandths, that the draws show to be right in the set that is likeliest to pass.
// It is the bound that the plan's own test gives so far, so it comes to the target just when that set passes.
func (p Plan) Reached(draws []Draw) float64 {
	const steps = 1000
	chain := p.Chains[0]
	return float64(sort.Search(steps, func(i int) bool {
		return !p.Sets[chain.Start].shows(float64(i+1)/steps, draws, chain.Risk, p.Horizon)
	})) / steps
}
