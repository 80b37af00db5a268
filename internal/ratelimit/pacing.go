package ratelimit

import (
	"cmp"
	"math"
	"time"

	"winnow/internal/llm"
)

// headroom is the part of a stated limit that is used. The rest absorbs the
// jitter between our clock and the provider's.
const headroom = 0.98

// pacing spaces calls so that this worker keeps to its share of the requests and the tokens.
type pacing struct {
	requests, tokens limit
}

// limit is one of a model's two rate limits.
type limit struct {
	configured, reported int // per minute; 0 when not known
	// fleet is the rate in force for all workers together, per second.
	fleet  float64
	bucket bucket
	used   meter
}

func newPacing(rpm, tpm int) pacing {
	p := pacing{requests: limit{configured: rpm}, tokens: limit{configured: tpm}}
	p.setRates(time.Time{}, unlimited, 0)
	return p
}

// noteQuota takes the limits in a response's headers.
func (p *pacing) noteQuota(q llm.Quota) {
	p.requests.reported, p.tokens.reported = cmp.Or(q.RPM, p.requests.reported), cmp.Or(q.TPM, p.tokens.reported)
}

// setRates sets the buckets from the limits, the learned pace and our share of them.
func (p *pacing) setRates(now time.Time, learned, share float64) {
	p.requests.setRates(now, learned, share)
	p.tokens.setRates(now, unlimited, share)
}

func (l *limit) setRates(now time.Time, learned, share float64) {
	l.fleet = learned
	for _, perMinute := range [...]int{l.configured, l.reported} {
		if perMinute > 0 {
			l.fleet = min(l.fleet, headroom*float64(perMinute)/60)
		}
	}
	if l.fleet == unlimited {
		share = 1
	}
	l.bucket.setRate(now, l.fleet*share)
}

func (p *pacing) delay(now time.Time) time.Duration {
	return max(p.requests.bucket.delay(now), p.tokens.bucket.delay(now))
}

// charge pays for a call that starts.
func (p *pacing) charge(now time.Time, tokens float64) {
	p.requests.bucket.charge(now, 1)
	p.requests.used.add(now, 1)
	p.tokens.bucket.charge(now, tokens)
	p.tokens.used.add(now, tokens)
}

// refund undoes charge.
func (p *pacing) refund(now time.Time, tokens float64) {
	p.requests.bucket.charge(now, -1)
	p.tokens.bucket.charge(now, -tokens)
}

// recentStarts is about how many calls started in the last second.
func (p *pacing) recentStarts(now time.Time) float64 {
	return math.Round(p.requests.used.perSecond(now))
}

// callsPerSecond is how fast this worker may start calls of the given size.
func (p *pacing) callsPerSecond(tokens float64) float64 {
	return min(p.requests.bucket.perSecond, p.tokens.bucket.perSecond/max(tokens, 1))
}

// load is the part of the fleet's tighter limit that this worker has recently used.
// While no limit is known, any use counts as all of it.
func (p *pacing) load(now time.Time) float64 {
	if p.requests.fleet == unlimited && p.tokens.fleet == unlimited {
		return min(p.recentStarts(now), 1)
	}
	return max(p.requests.used.perSecond(now)/p.requests.fleet, p.tokens.used.perSecond(now)/p.tokens.fleet)
}

// meter measures a rate as a sum that fades with a time constant of one second.
type meter struct {
	sum float64
	at  time.Time
}

func (m *meter) add(now time.Time, amount float64) {
	m.sum, m.at = m.perSecond(now)+amount, now
}

func (m *meter) perSecond(now time.Time) float64 {
	return m.sum * math.Exp(-now.Sub(m.at).Seconds())
}
