// Package certify finds, from a random sample of single values, the largest set of them that can be said
// to meet a target share of right values. It does no I/O.
//
// The candidates are nested sets, each of the values of some rank or above. A [Plan] fixes before any verdict
// the order in which they are tested, and how much risk each look at the verdicts may use. So the
// chance of a false certificate stays within [Risk] whenever the judging stops.
package certify

import "math"

// Level counts the values that have one rank.
type Level struct {
	Rank   float64
	Values int64
}

// Set is the values whose rank is at least a cut-off.
type Set struct {
	Cutoff float64 `json:"cutoff"`
	Values int64   `json:"values"`
	// MeanRank is, with a calibration, the share of the set that it predicts to be right.
	MeanRank float64 `json:"mean_rank"`
}

// Population is what a sample is drawn from.
type Population struct {
	// Sets go from the strictest to the one that has every value.
	Sets []Set `json:"sets"`
	// Calibrated says that the ranks are probabilities. Otherwise they only put the values in order.
	Calibrated bool `json:"calibrated"`
}

const (
	// smallestSet is a share of the population. A smaller set gets too few draws to pass.
	smallestSet = 0.1
	// setStep is the least share of the population by which one set exceeds the last.
	setStep = 0.025
)

// NewPopulation chooses the candidate sets. The levels go from the highest rank down, and there is at least one.
func NewPopulation(levels []Level, calibrated bool) Population {
	var total, values int64
	for _, l := range levels {
		total += l.Values
	}
	p := Population{Calibrated: calibrated}
	sumOfRanks, next := 0.0, smallestSet
	for _, l := range levels {
		values += l.Values
		sumOfRanks += l.Rank * float64(l.Values)
		if share := float64(values) / float64(total); share >= next || values == total {
			p.Sets, next = append(p.Sets, Set{l.Rank, values, sumOfRanks / float64(values)}), share+setStep
		}
	}
	return p
}

// Values counts the population.
func (p Population) Values() int64 { return p.Sets[len(p.Sets)-1].Values }

func (p Population) shareOf(s Set) float64 { return float64(s.Values) / float64(p.Values()) }

// million is the resolution of a share. Counting in whole millionths keeps 95% of 1,000 from being 949.99.
const million = 1_000_000

// Round gives a share the resolution that the tests have.
func Round(share float64) float64 { return math.Round(share*million) / million }

// mostWrong is how many of a set's values can be wrong while some share of them is right.
func (s Set) mostWrong(share float64) int64 {
	return s.Values * (million - int64(math.Round(share*million))) / million
}
