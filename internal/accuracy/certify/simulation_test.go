package certify

import (
	"cmp"
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"
)

var trials = flag.Int("trials", 200, "the number of samples in each simulation")

// batch is values whose truth is known, from the highest rank down.
type batch struct {
	Population
	values []Draw
}

func newBatch(values []Draw, calibrated bool) batch {
	slices.SortStableFunc(values, func(a, b Draw) int { return cmp.Compare(b.Rank, a.Rank) })
	var levels []Level
	for i, v := range values {
		if i == 0 || v.Rank != values[i-1].Rank {
			levels = append(levels, Level{Rank: v.Rank})
		}
		levels[len(levels)-1].Values++
	}
	return batch{NewPopulation(levels, calibrated), values}
}

func (b batch) draw(random *rand.Rand, n int) []Draw {
	draws, taken := make([]Draw, 0, n), map[int]bool{}
	for len(draws) < n {
		if i := random.IntN(len(b.values)); !taken[i] {
			draws, taken[i] = append(draws, b.values[i]), true
		}
	}
	return draws
}

// isFalse takes no credit for the verdicts, which only improve what is accepted.
func (b batch) isFalse(r Result) bool {
	_, wrong := r.Set.tally(b.values)
	return r.State == Certified && int64(wrong) > r.MostWrong
}

const simulatedValues, valuesPerDocument = 20_000, 10

// clustered makes a batch in which the values of a document share a rank, and are right or wrong together. rank and wrong take
// a document's place from 0 to 1, and give its rank and the share of wrong values up to there, which is met or just exceeded.
func clustered(calibrated bool, rank, wrong func(place float64) float64) batch {
	var values []Draw
	for wrongSoFar := 0; len(values) < simulatedValues; {
		place := float64(len(values)+valuesPerDocument) / simulatedValues
		right := float64(wrongSoFar) > wrong(place)*place*simulatedValues
		if !right {
			wrongSoFar += valuesPerDocument
		}
		values = append(values, slices.Repeat([]Draw{{rank(place), right}}, valuesPerDocument)...)
	}
	return newBatch(values, calibrated)
}

func line(from, to float64) func(float64) float64 {
	return func(place float64) float64 { return from + (to-from)*place }
}

// hardBatches are those in which a false certificate for 90% is likeliest.
var hardBatches = map[string]batch{
	"one set, just under":       clustered(false, line(1, 1), line(0.1, 0.1)),
	"useless ranks, just under": clustered(true, line(0.999, 0.8), line(0.1, 0.1)),
	"ranks the wrong way round": clustered(true, line(0.999, 0.8), line(0.12, 0.1)),
	"ranks that are too kind":   clustered(true, line(0.999, 0.9), line(0.07, 0.13)),
	"calibrated ranks":          clustered(true, line(0.999, 0.6), line(0, 0.2)),
	"one set, well above":       clustered(false, line(1, 1), line(0.05, 0.05)),
}

const planned, furthest = 300, 1500

// users give the result that they settle for. Each can judge up to five times what was planned.
var users = map[string]func(b batch, draws []Draw) Result{
	"stops at the first certificate": func(b batch, draws []Draw) Result {
		plan := b.Plan(0.9, planned, 0)
		// A pass is never undone, so the first can be found by bisection.
		n := sort.Search(len(draws), func(n int) bool { return plan.Test(draws[:n], furthest).State == Certified })
		return plan.Test(draws[:n], furthest)
	},
	"goes on": func(b batch, draws []Draw) Result { return b.Plan(0.9, planned, 0).Test(draws, furthest) },
	"lowers the target until it passes": func(b batch, draws []Draw) (r Result) {
		for earlier, target := range []float64{0.902, 0.901, 0.9, 0.88, 0.85} {
			if r = b.Plan(target, planned, earlier).Test(draws, furthest); r.State == Certified {
				break
			}
		}
		return r
	},
}

// The set only grows with more verdicts, so a user who goes on meets every false certificate that any way of stopping could.
func TestFalseCertificatesAreRare(t *testing.T) {
	for name, b := range hardBatches {
		for behaviour, settle := range users {
			random, falseOnes := rand.New(rand.NewPCG(1, 2)), 0
			for range *trials {
				if b.isFalse(settle(b, b.draw(random, furthest))) {
					falseOnes++
				}
			}
			share := float64(falseOnes) / float64(*trials)
			if t.Logf("%s; the user %s: %.1f%% false", name, behaviour, 100*share); share > Risk {
				t.Fail()
			}
		}
	}
}

// Every order of a small set is tried, so this is the test's true risk and no estimate.
func TestTheRiskOfOneTestIsExact(t *testing.T) {
	const values, wrong, risk = 16, 5, 0.2
	set := Set{Values: values}
	var orders, passes float64
	for bits := range 1 << values {
		draws := make([]Draw, values)
		for i := range draws {
			draws[i].Right = bits>>i&1 == 0
		}
		if _, n := set.tally(draws); n == wrong {
			if orders++; set.shows(0.75, draws[:values-1], risk, 8) {
				passes++
			}
		} else if n < wrong && !set.shows(0.75, draws, 0, 8) {
			t.Fatalf("a full count of %d wrong did not pass", n)
		}
	}
	if got := passes / orders; got > risk || math.Abs(got-risk) > risk/4 {
		t.Errorf("the risk is %.3f, want a little under %v", got, risk)
	}
}
