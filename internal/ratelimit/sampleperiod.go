package ratelimit

import (
	"cmp"
	"slices"
	"time"
)

// fewestSamples is how many calls it takes to measure a slow pace.
const fewestSamples = 10

// Sample is what the provider accepted from one worker before a 429, in requests a second.
type Sample struct {
	// Overall is since the pause before, up to the end of this one.
	Overall float64 `json:"overall"`
	// Recent is in the last second before the 429.
	Recent float64 `json:"lately"`
}

// samplePeriod is the time over which a Sample is measured, from the end of one pause to
// the end of the next. It counts this worker's calls in that time.
type samplePeriod struct {
	number int
	// began is the first start, and refusedAt the first 429; each is zero until then.
	began, refusedAt time.Time
	accepted         int
	// recent holds the starts of accepted calls in the last second or, if those are
	// few, the period's last fewestSamples.
	recent []time.Time
}

// start counts a call as accepted, until it is withdrawn.
func (p *samplePeriod) start(t *ticket) {
	if t.period, t.firstOfPeriod = p.number, p.began.IsZero(); t.firstOfPeriod {
		p.began = t.began
	}
	p.accepted++
	p.recent = append(p.recent, t.began)
	p.trim(t.began)
}

func (p *samplePeriod) trim(now time.Time) {
	for len(p.recent) > 0 && now.Sub(p.recent[0]) > time.Second &&
		(len(p.recent) > fewestSamples || p.began.IsZero() || p.recent[0].Before(p.began)) {
		p.recent = p.recent[1:]
	}
}

// withdraw takes back a call that was refused or not sent.
func (p *samplePeriod) withdraw(t ticket) {
	if t.period == p.number {
		p.accepted--
	}
	if i, found := slices.BinarySearchFunc(p.recent, t.began, time.Time.Compare); found {
		p.recent = slices.Delete(p.recent, i, i+1)
	}
}

// noteRefusal takes a 429, ours or a peer's. Only the period's first matters.
func (p *samplePeriod) noteRefusal(now time.Time) {
	if !p.wasRefused() {
		p.refusedAt = now
		p.trim(now)
	}
}

func (p *samplePeriod) wasRefused() bool { return !p.refusedAt.IsZero() }

// sample measures a period that has had a 429, and whose pause ends at the given time.
func (p *samplePeriod) sample(end time.Time) Sample {
	if p.accepted == 0 || len(p.recent) == 0 {
		return Sample{}
	}
	rate := float64(len(p.recent)) / max(p.refusedAt.Sub(p.recent[0]), time.Second).Seconds()
	length := p.length(end)
	if length < time.Second { // too short to have a rate of its own
		return Sample{Overall: rate, Recent: rate}
	}
	return Sample{Overall: float64(p.accepted) / length.Seconds(), Recent: rate}
}

func (p *samplePeriod) length(end time.Time) time.Duration {
	return end.Sub(cmp.Or(p.began, p.refusedAt))
}

func (p *samplePeriod) next() { *p = samplePeriod{number: p.number + 1, recent: p.recent} }
