package certify

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func verdicts(wrong, right int) []Draw {
	return slices.Concat(slices.Repeat([]Draw{{1, false}}, wrong), slices.Repeat([]Draw{{1, true}}, right))
}

func TestStates(t *testing.T) {
	for name, c := range map[string]struct {
		values  int64
		target  float64
		planned int
		draws   []Draw
		state   State
		bound   float64
	}{
		"no verdict":                   {1e6, 0.95, 300, nil, Waiting, 0},
		"too few, though all right":    {1e6, 0.95, 58, verdicts(0, 58), Failed, 0},
		"just enough":                  {1e6, 0.95, 66, verdicts(0, 66), Certified, 0.95},
		"before the plan is done":      {1e6, 0.95, 300, verdicts(0, 130), Certified, 0.955},
		"above the target, by too few": {1e6, 0.95, 300, verdicts(10, 290), Failed, 0},
		"still possible":               {1e6, 0.95, 300, verdicts(5, 50), Waiting, 0},
		"hopeless":                     {1e6, 0.95, 300, verdicts(16, 20), Failed, 0},
		"all judged, at the target":    {20, 0.95, 20, verdicts(1, 19), Certified, 0.95},
		"all judged, under the target": {19, 0.95, 19, verdicts(1, 18), Failed, 0},
		"100% of all":                  {10, 1, 10, verdicts(0, 10), Certified, 1},
		"100% after one wrong value":   {10, 1, 10, verdicts(1, 0), Failed, 0},
	} {
		r := NewPopulation([]Level{{1, c.values}}, false).Plan(c.target, c.planned, 0).Test(c.draws, c.planned)
		if r.State != c.state || r.Bound != c.bound {
			t.Errorf("%s: got %s with the bound %v, want %s with %v", name, r.State, r.Bound, c.state, c.bound)
		}
	}
}

func TestTheRisksOfAllTargetsAddUp(t *testing.T) {
	var total float64
	for earlier := range 30 {
		for _, chain := range hardBatches["calibrated ranks"].Plan(0.9, 300, earlier).Chains {
			total += chain.Risk
		}
	}
	if total > Risk || total < 0.99*Risk {
		t.Errorf("the risks add up to %v", total)
	}
}

func TestTheSuggestedSampleIsEnoughAndNotWasteful(t *testing.T) {
	for name, b := range map[string]batch{
		"calibrated":   clustered(true, line(1, 0.6), line(0, 0.2)),
		"uncalibrated": clustered(false, line(1, 1), line(0.04, 0.04)),
	} {
		random, suggested := rand.New(rand.NewPCG(5, 6)), b.Suggest(0.9, 0)
		passRate := func(size int) (rate float64) {
			for range *trials {
				if b.Plan(0.9, size, 0).Test(b.draw(random, size), size).State == Certified {
					rate += 1 / float64(*trials)
				}
			}
			return rate
		}
		if all, fifth := passRate(suggested), passRate(suggested/5); all < 0.75 || fifth > 0.5 {
			t.Errorf("%s: %d verdicts pass at a rate of %.2f, and a fifth of them at %.2f", name, suggested, all, fifth)
		}
	}
}
