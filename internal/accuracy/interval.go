package accuracy

import (
	"math"

	"winnow/internal/stats"
)

// z is the normal distribution's two-sided 95% point.
const z = 1.96

// Rate is a share of some documents, with its 95% interval.
type Rate struct {
	Count int `json:"count"`
	Of    int `json:"of"`
	stats.Range
}

func rate(hits, of int) Rate { return Rate{hits, of, stats.Share(hits, of)} }

// fraction is one document's part in a share that is pooled over many.
type fraction struct{ hits, of float64 }

func (f fraction) plus(other fraction) fraction {
	return fraction{f.hits + other.hits, f.of + other.of}
}

// pool is a share over documents, with two more that are made up: one all right and one all
// wrong. Without them, a few documents that happen to agree would claim certainty.
type pool struct {
	observed float64
	// centre and of count the made-up documents too, and size is how many values each of those has.
	centre, of, size float64
}

// newPool gives the made-up documents a weight. It reports false if there are no values.
func newPool(documents []fraction, weight float64) (pool, bool) {
	var (
		sum     fraction
		squares float64
	)
	for _, d := range documents {
		sum, squares = sum.plus(d), squares+d.of*d.of
	}
	if sum.of == 0 {
		return pool{}, false
	}
	size := squares / sum.of // that of the document in which a random value stands
	of := sum.of + 2*weight*size
	return pool{observed: sum.hits / sum.of, centre: (sum.hits + weight*size) / of, of: of, size: size}, true
}

// influence is how far one document moves the share.
func (p pool) influence(d fraction) float64 { return (d.hits - p.centre*d.of) / p.of }

func (p pool) madeUpInfluences() [2]float64 {
	return [2]float64{p.influence(fraction{p.size, p.size}), p.influence(fraction{0, p.size})}
}

// pooledShare has the cluster-robust interval of a ratio. With one value in each document, it is Agresti and Coull's.
func pooledShare(documents []fraction) *stats.Range {
	const weight = z * z / 2
	p, ok := newPool(documents, weight)
	if !ok {
		return nil
	}
	var variance float64
	for _, d := range documents {
		variance += square(p.influence(d))
	}
	for _, influence := range p.madeUpInfluences() {
		variance += weight * square(influence)
	}
	return around(p.observed, p.centre, variance, 0)
}

// pooledLead is the difference of two such shares over the same documents. With one
// value in each, its interval is Agresti and Min's.
func pooledLead(first, second []fraction) *stats.Range {
	a, hasFirst := newPool(first, 1)
	b, hasSecond := newPool(second, 1)
	if !hasFirst || !hasSecond {
		return nil
	}
	var variance float64
	for i := range first {
		variance += square(a.influence(first[i]) - b.influence(second[i]))
	}
	for _, influenceA := range a.madeUpInfluences() {
		for _, influenceB := range b.madeUpInfluences() {
			variance += square(influenceA-influenceB) / 2
		}
	}
	return around(a.observed-b.observed, a.centre-b.centre, variance, -1)
}

// around is the interval about a centre, kept from least to 1, and widened to hold what was observed.
func around(observed, centre, variance, least float64) *stats.Range {
	margin := z * math.Sqrt(variance)
	return &stats.Range{Low: max(least, min(observed, centre-margin)), Likely: observed, High: min(1, max(observed, centre+margin))}
}

func square(x float64) float64 { return x * x }

// ratioInterval is for the sum of some costs over the sum of some gains, which is
// above zero. It takes the delta method to the logarithm, so it stays positive.
func ratioInterval(costs, gains []float64) stats.Range {
	var cost, gain, squares float64
	for i := range costs {
		cost, gain = cost+costs[i], gain+gains[i]
	}
	if cost == 0 {
		return stats.Range{}
	}
	ratio, n := cost/gain, float64(len(costs))
	for i := range costs {
		residual := costs[i] - ratio*gains[i]
		squares += residual * residual
	}
	spread := math.Exp(z * math.Sqrt(squares*n/max(1, n-1)) / cost)
	return stats.Range{Low: ratio / spread, Likely: ratio, High: ratio * spread}
}

// Difference is how much higher a share is in the first of two batches, on the same documents.
type Difference struct {
	// OnlyFirst and OnlySecond count the documents that one batch alone got right.
	OnlyFirst  int `json:"only_first"`
	OnlySecond int `json:"only_second"`
	stats.Range
	// P is the chance of so uneven a split if neither batch were better.
	P float64 `json:"p"`
}

// difference has Agresti and Min's interval, and McNemar's exact test.
func difference(onlyFirst, onlySecond, documents int) Difference {
	b, c, n := float64(onlyFirst)+0.5, float64(onlySecond)+0.5, float64(documents+2)
	centre, margin := (b-c)/n, z*math.Sqrt(b+c-(b-c)*(b-c)/n)/n
	observed := float64(onlyFirst-onlySecond) / float64(max(1, documents))

	var tail float64
	split := onlyFirst + onlySecond
	for k := range min(onlyFirst, onlySecond) + 1 {
		tail += math.Exp(logFactorial(split) - logFactorial(k) - logFactorial(split-k) - float64(split)*math.Ln2)
	}
	interval := stats.Range{Low: max(-1, centre-margin), Likely: observed, High: min(1, centre+margin)}
	return Difference{onlyFirst, onlySecond, interval, min(1, 2*tail)}
}

func logFactorial(n int) float64 {
	log, _ := math.Lgamma(float64(n + 1))
	return log
}
