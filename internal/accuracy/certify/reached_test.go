package certify

import "testing"

func TestTheBoundReachesTheTargetJustWhenTheSamplePasses(t *testing.T) {
	const planned, target = 200, 0.9
	plan := NewPopulation([]Level{{Rank: 1, Values: 50_000}}, false).Plan(target, planned, 0)
	var (
		draws []Draw
		last  float64
	)
	for i := range planned {
		draws = append(draws, Draw{Rank: 1, Right: i%40 != 5})
		reached, passes := plan.Reached(draws), plan.Test(draws, planned).State == Certified
		if reached < last || passes != (reached >= target) {
			t.Fatalf("after %d verdicts the bound goes from %v to %v, and passing is %v", len(draws), last, reached, passes)
		}
		last = reached
	}
	if first := plan.Reached(nil); first != 0 || last < target || last >= 0.975 {
		t.Errorf("the bound goes from %v to %v, in a sample that is 97.5%% right", first, last)
	}
}
