package accuracy

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"winnow/internal/lists"
)

func TestMoreValuesInTheSameDocumentsNarrowNoInterval(t *testing.T) {
	of := func(size float64) []fraction {
		return slices.Concat(slices.Repeat([]fraction{{size, size}}, 15), slices.Repeat([]fraction{{0, size}}, 5))
	}
	for _, size := range []float64{1, 50} {
		// Agresti and Coull's interval for 15 of 20.
		if got := pooledShare(of(size)); math.Abs(got.Low-0.5275) > 0.001 || math.Abs(got.High-0.8919) > 0.001 {
			t.Errorf("%v values in each: got %+v", size, got)
		}
	}
}

func TestALeadInSingleValuesIsALeadInDocuments(t *testing.T) {
	hits := func(pattern string) []fraction {
		return lists.Map([]byte(pattern), func(c byte) fraction { return fraction{float64(c - '0'), 1} })
	}
	got, want := pooledLead(hits("1111110000"), hits("1100001000")), difference(4, 1, 10)
	if math.Abs(got.Low-want.Low)+math.Abs(got.Likely-want.Likely)+math.Abs(got.High-want.High) > 1e-9 {
		t.Errorf("got %+v, want %+v", got, want.Range)
	}
}

func TestIntervalsHoldTheTruthWhenErrorsClusterByDocument(t *testing.T) {
	const trials, documents = 1000, 40
	random := rand.New(rand.NewPCG(1, 2))
	// A share of the documents is spoilt whole, and the others lose one value in twenty.
	read := func(size int, spoilt bool) fraction {
		f := fraction{of: float64(size)}
		for range size {
			if !spoilt && random.Float64() < 0.95 {
				f.hits++
			}
		}
		return f
	}
	for _, spoilt := range []float64{0.02, 0.3} {
		var shares, leads int
		for range trials {
			var first, second []fraction
			for range documents {
				size, luck := 1+random.IntN(20), random.Float64()
				first, second = append(first, read(size, luck < spoilt)), append(second, read(size, luck < 2*spoilt))
			}
			if r, truth := pooledShare(first), 0.95*(1-spoilt); r.Low <= truth && truth <= r.High {
				shares++
			}
			if r, truth := pooledLead(first, second), 0.95*spoilt; r.Low <= truth && truth <= r.High {
				leads++
			}
		}
		if min(shares, leads) < trials*93/100 {
			t.Errorf("with %v spoilt, %d shares and %d leads of %d held the truth", spoilt, shares, leads, trials)
		}
	}
}
