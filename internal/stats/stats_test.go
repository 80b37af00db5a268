package stats

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

// callCost is a fixed prompt and reply, plus the document.
func callCost(size float64) float64 { return 500 + size/4 }

func oneIn(r *rand.Rand, n int) float64 {
	if r.IntN(n) == 0 {
		return 1
	}
	return 0
}

func TestTotalCoversSkewedPopulations(t *testing.T) {
	const documents, trials = 5000, 1000
	// 93% is three standard errors below 95%, for so many trials. A small sample
	// may hold none of the most expensive documents, and nothing can then tell their cost.
	samples := []struct {
		size          int
		leastCoverage float64
	}{{30, 0.87}, {100, 0.93}, {400, 0.93}}
	tests := []struct {
		name string
		// skew is the deviation of the logarithm of the sizes.
		skew float64
		cost func(r *rand.Rand, size float64) float64
	}{
		{"replies of varied length", 1, func(r *rand.Rand, size float64) float64 { return callCost(size) + 300*r.ExpFloat64() }},
		{"a re-ask for one in ten", 1, func(r *rand.Rand, size float64) float64 { return callCost(size) * (1 + oneIn(r, 10)) }},
		{"a re-ask for one in fifty", 0.5, func(r *rand.Rand, size float64) float64 { return callCost(size) * (1 + oneIn(r, 50)) }},
		{"a dear fallback for one in eight", 1, func(r *rand.Rand, size float64) float64 { return callCost(size) * (1 + 15*oneIn(r, 8)) }},
		{"a few huge documents", 1.5, func(r *rand.Rand, size float64) float64 { return callCost(size) * (1 + r.ExpFloat64()/2) }},
		{"latency with a long tail", 1, func(r *rand.Rand, _ float64) float64 { return math.Exp(r.NormFloat64()) }},
	}
	for _, tt := range tests {
		r := rand.New(rand.NewPCG(1, 2))
		population, truth := Population{Count: documents}, 0.0
		sizes, costs := make([]float64, documents), make([]float64, documents)
		for i := range sizes {
			sizes[i] = math.Ceil(2000 * math.Exp(tt.skew*r.NormFloat64()))
			costs[i] = tt.cost(r, sizes[i])
			population.Size, truth = population.Size+sizes[i], truth+costs[i]
		}

		for _, sample := range samples {
			n := sample.size
			t.Run(fmt.Sprint(tt.name, "/", n), func(t *testing.T) {
				var coverage, width float64
				for range trials {
					for i := range n { // the first n become a sample without replacement
						k := i + r.IntN(documents-i)
						sizes[i], sizes[k], costs[i], costs[k] = sizes[k], sizes[i], costs[k], costs[i]
					}
					got := population.Total(sizes[:n], costs[:n])
					if got.Low <= truth && truth <= got.High {
						coverage += 1.0 / trials
					}
					width += (got.High - got.Low) / truth / trials
				}
				t.Logf("coverage %.3f, mean width %.2f of the total", coverage, width)
				if coverage < sample.leastCoverage {
					t.Errorf("the range held the total in %.1f%% of the samples", 100*coverage)
				}
				if most := 15 / math.Sqrt(float64(n)); width > most {
					t.Errorf("the range is %.2f times the total, want at most %.2f", width, most)
				}
			})
		}
	}
}

func TestTotalFollowsThePopulationsSize(t *testing.T) {
	// The sample drew small documents, and each costs twice its size plus 10.
	got := Population{Count: 100, Size: 1000}.Total([]float64{1, 2, 3, 4}, []float64{12, 14, 16, 18})
	if !near(got.Likely, 3000) || got.Low > got.Likely {
		t.Errorf("got %+v, want a likely 3000", got)
	}
}

func TestTotalAtTheEdges(t *testing.T) {
	tests := []struct {
		name          string
		count         int
		sizes, values []float64
		want          Range
	}{
		{"the sample is the whole input", 3, []float64{1, 2, 3}, []float64{1, 5, 9}, Range{15, 15, 15}},
		{"no input", 0, nil, nil, Range{}},
		{"too few for a range", 10, []float64{1, 2}, []float64{1, 3}, Range{4, 20, math.Inf(1)}},
		{"a model that was never used", 10, []float64{1, 2, 3}, []float64{0, 0, 0}, Range{}},
	}
	for _, tt := range tests {
		if got := (Population{tt.count, 2 * float64(tt.count)}).Total(tt.sizes, tt.values); got != tt.want {
			t.Errorf("%s: got %+v, want %+v", tt.name, got, tt.want)
		}
	}
}

func TestTotalIsOrderedAndNeverBelowWhatWasSpent(t *testing.T) {
	for _, sizes := range [][]float64{{5, 5, 5}, {1, 1, 900}, {900, 2, 1}, {0, 0, 0}} {
		for _, values := range [][]float64{{1, 1, 1}, {0, 0, 70}, {70, 3, 0}} {
			got := Population{Count: 50, Size: 1000}.Total(sizes, values)
			if ordered := 3*mean(values) <= got.Low && got.Low <= got.Likely && got.Likely < got.High; !ordered || math.IsInf(got.High, 0) {
				t.Errorf("sizes %v, values %v: got %+v", sizes, values, got)
			}
		}
	}
}

func TestShare(t *testing.T) {
	tests := []struct {
		hits, n int
		want    Range
	}{
		{0, 0, Range{0, 0, 1}},
		{0, 100, Range{0, 0, 0.0370}},
		{10, 100, Range{0.0552, 0.1, 0.1744}},
		{20, 20, Range{0.8389, 1, 1}},
	}
	for _, tt := range tests {
		if got := Share(tt.hits, tt.n); !near(got.Low, tt.want.Low) || got.Likely != tt.want.Likely || !near(got.High, tt.want.High) {
			t.Errorf("Share(%d, %d) = %+v, want %+v", tt.hits, tt.n, got, tt.want)
		}
	}
	for n := 1; n <= 300; n++ {
		if none, all := Share(0, n), Share(n, n); none.Low != 0 || all.High != 1 {
			t.Fatalf("of %d: none gives %+v and all gives %+v", n, none, all)
		}
	}
}

func TestShareCoversTheTrueRate(t *testing.T) {
	const n, trials = 100, 2000
	r := rand.New(rand.NewPCG(3, 4))
	for _, every := range []int{2, 10, 50, 1000} {
		var coverage float64
		for range trials {
			var hits float64
			for range n {
				hits += oneIn(r, every)
			}
			if got, rate := Share(int(hits), n), 1/float64(every); got.Low <= rate && rate <= got.High {
				coverage += 1.0 / trials
			}
		}
		t.Logf("one in %d: coverage %.3f", every, coverage)
		// Counts are whole, so Wilson's coverage swings about 95%, most at the rarest rates.
		if coverage < 0.89 {
			t.Errorf("one in %d: the range held the rate in %.1f%% of the samples", every, 100*coverage)
		}
	}
}

func TestStudentT(t *testing.T) {
	for freedom, want := range map[float64]float64{1: 12.706, 3: 3.182, 10: 2.228, 30: 2.042, 1000: 1.962} {
		if got := studentT(freedom); math.Abs(got/want-1) > 0.01 {
			t.Errorf("studentT(%v) = %v, want %v", freedom, got, want)
		}
	}
}

func TestRangeMax(t *testing.T) {
	if got, want := (Range{2, 4, 10}).Max(Range{3, 3, 3}), (Range{3, 4, 10}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-4 }
