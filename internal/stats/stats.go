// Package stats estimates totals and shares for a whole input from a random sample of its
// documents. Every range is a 95% interval. One from a few dozen documents is too
// narrow when rare documents carry much of the cost.
package stats

import "math"

// z is the normal distribution's two-sided 95% point.
const z = 1.96

// Range is an estimate with its bounds.
type Range struct {
	Low    float64 `json:"low"`
	Likely float64 `json:"likely"`
	High   float64 `json:"high"`
}

// Max is the range of the greater of two quantities.
func (r Range) Max(other Range) Range {
	return Range{max(r.Low, other.Low), max(r.Likely, other.Likely), max(r.High, other.High)}
}

// Population is a whole input.
type Population struct {
	Count int
	// Size adds up its documents' sizes.
	Size float64
}

// Total estimates the population's sum of a quantity from a sample of it and the
// sampled documents' sizes. It fits a line through the two, because cost follows
// size, and the population's size is known exactly while the sample's is a matter of chance.
func (p Population) Total(sizes, values []float64) Range {
	n, all := float64(len(values)), float64(p.Count)
	meanSize, meanValue := mean(sizes), mean(values)
	seen := meanValue * n
	if n >= all {
		return Range{seen, seen, seen}
	}
	if n < 3 {
		return Range{seen, meanValue * all, math.Inf(1)}
	}

	fit := fitLine(sizes, values)
	gap := p.Size/all - meanSize
	likely := max(seen, all*(meanValue+fit.slope*gap))

	// Large documents lie furthest from the line, so each residual is weighted by its
	// part in the estimate and corrected for its leverage, as in the HC3 estimator.
	var variance float64
	largestResidual := meanValue / n // one document that takes a second call
	for i := range values {
		offset := sizes[i] - meanSize
		weight := (1-n/all)/n + fit.influence(offset)*gap
		leverage := min(1/n+fit.influence(offset)*offset, maxLeverage)
		residual := weight * (values[i] - meanValue - fit.slope*offset) / (1 - leverage)
		variance += residual * residual
		largestResidual = max(largestResidual, residual)
	}
	variance /= 1 - n/all

	// Costs have a long upper tail, which a sample more often misses than over-represents.
	// So the upper end allows for one more of the largest residual, as in Fay and
	// Feuer's interval for rates.
	t := studentT(n - 2)
	below := t * math.Sqrt(variance)
	above := largestResidual + t*math.Sqrt(variance+largestResidual*largestResidual)
	return Range{max(seen, likely-all*below), likely, likely + all*above}
}

// maxLeverage keeps a lone document, through which the line must pass, from dividing by zero.
const maxLeverage = 0.9

// line is a least-squares fit of values to sizes that never falls.
type line struct {
	slope float64
	// spread adds up the squares of the sizes' offsets from their mean.
	spread float64
}

func fitLine(sizes, values []float64) line {
	meanSize, meanValue := mean(sizes), mean(values)
	var l line
	for _, size := range sizes {
		l.spread += (size - meanSize) * (size - meanSize)
	}
	for i, size := range sizes {
		l.slope += l.influence(size-meanSize) * (values[i] - meanValue)
	}
	l.slope = max(0, l.slope)
	return l
}

// influence is how much the slope changes with the value of a document whose size is offset from the mean.
func (l line) influence(offset float64) float64 {
	if l.spread == 0 {
		return 0
	}
	return offset / l.spread
}

// Share is Wilson's interval for a proportion, which is still valid at 0 of n.
func Share(hits, n int) Range {
	if n == 0 {
		return Range{0, 0, 1}
	}
	p, k := float64(hits)/float64(n), z*z/float64(n)
	centre := (p + k/2) / (1 + k)
	margin := math.Sqrt(k*p*(1-p)+k*k/4) / (1 + k)
	r := Range{centre - margin, p, centre + margin}
	switch hits { // exactly, whatever the rounding
	case 0:
		r.Low = 0
	case n:
		r.High = 1
	}
	return r
}

// studentT approximates the 95% point of Student's t, to about 1% from three degrees of freedom on.
func studentT(freedom float64) float64 {
	return z + (2.37+(2.82+(2.56+3/freedom)/freedom)/freedom)/freedom
}

func mean(values []float64) float64 {
	var sum float64
	for _, v := range values {
		sum += v
	}
	return sum / max(1, float64(len(values)))
}
