// Package stats extends what a random sample of documents took to a whole
// input. Every range aims to hold the truth 95 times in 100. One from a few
// dozen documents falls short of that when rare documents carry much of the cost.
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
// size, and the population's size is known exactly while the sample's is luck.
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

	// Large documents stray furthest from the line, so each residual counts by its
	// own weight in the estimate, enlarged by how far it has pulled the line its way.
	var variance float64
	surprise := meanValue / n // one document that takes a second call
	for i := range values {
		offset := sizes[i] - meanSize
		weight := (1-n/all)/n + fit.pull(offset)*gap
		leverage := min(1/n+fit.pull(offset)*offset, mostLeverage)
		stray := weight * (values[i] - meanValue - fit.slope*offset) / (1 - leverage)
		variance += stray * stray
		surprise = max(surprise, stray)
	}
	variance /= 1 - n/all

	// Costs have a long upper tail, which a sample more often misses than overdraws.
	// So the upper end allows for one more of the dearest surprise, as in Fay and
	// Feuer's interval for rates.
	t := studentT(n - 2)
	below := t * math.Sqrt(variance)
	above := surprise + t*math.Sqrt(variance+surprise*surprise)
	return Range{max(seen, likely-all*below), likely, likely + all*above}
}

// mostLeverage keeps a lone document, through which the line must pass, from dividing by zero.
const mostLeverage = 0.9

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
		l.slope += l.pull(size-meanSize) * (values[i] - meanValue)
	}
	l.slope = max(0, l.slope)
	return l
}

// pull is how much the slope moves with the value of a document so far from the mean size.
func (l line) pull(offset float64) float64 {
	if l.spread == 0 {
		return 0
	}
	return offset / l.spread
}

// Share is Wilson's interval for a proportion, which stays honest at 0 of n.
func Share(hits, n int) Range {
	if n == 0 {
		return Range{0, 0, 1}
	}
	p, pull := float64(hits)/float64(n), z*z/float64(n)
	centre := (p + pull/2) / (1 + pull)
	margin := math.Sqrt(pull*p*(1-p)+pull*pull/4) / (1 + pull)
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
