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

// epoch counts this worker's calls from the end of one pause to the end of the next.
type epoch struct {
	number int
	// began is the first start, and refusedAt the first 429; each is zero until then.
	began, refusedAt time.Time
	accepted         int
	// recent holds the starts of accepted calls in the last second or, if those are
	// few, the epoch's last fewestSamples.
	recent []time.Time
}

// start counts a call as accepted, until it is withdrawn.
func (e *epoch) start(t *ticket) {
	if t.epoch, t.firstOfEpoch = e.number, e.began.IsZero(); t.firstOfEpoch {
		e.began = t.began
	}
	e.accepted++
	e.recent = append(e.recent, t.began)
	e.trim(t.began)
}

func (e *epoch) trim(now time.Time) {
	for len(e.recent) > 0 && now.Sub(e.recent[0]) > time.Second &&
		(len(e.recent) > fewestSamples || e.began.IsZero() || e.recent[0].Before(e.began)) {
		e.recent = e.recent[1:]
	}
}

// withdraw takes back a call that was refused or not sent.
func (e *epoch) withdraw(t ticket) {
	if t.epoch == e.number {
		e.accepted--
	}
	if i, found := slices.BinarySearchFunc(e.recent, t.began, time.Time.Compare); found {
		e.recent = slices.Delete(e.recent, i, i+1)
	}
}

// noteRefusal takes a 429, ours or a peer's. Only the epoch's first matters.
func (e *epoch) noteRefusal(now time.Time) {
	if !e.wasRefused() {
		e.refusedAt = now
		e.trim(now)
	}
}

func (e *epoch) wasRefused() bool { return !e.refusedAt.IsZero() }

// sample measures an epoch that has had a 429, and whose pause ends at the given time.
func (e *epoch) sample(end time.Time) Sample {
	if e.accepted == 0 || len(e.recent) == 0 {
		return Sample{}
	}
	rate := float64(len(e.recent)) / max(e.refusedAt.Sub(e.recent[0]), time.Second).Seconds()
	length := e.length(end)
	if length < time.Second { // too short to have a rate of its own
		return Sample{Overall: rate, Recent: rate}
	}
	return Sample{Overall: float64(e.accepted) / length.Seconds(), Recent: rate}
}

func (e *epoch) length(end time.Time) time.Duration {
	return end.Sub(cmp.Or(e.began, e.refusedAt))
}

func (e *epoch) next() { *e = epoch{number: e.number + 1, recent: e.recent} }
