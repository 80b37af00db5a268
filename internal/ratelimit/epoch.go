package ratelimit

import (
	"slices"
	"time"
)

// fewestSamples is how many calls it takes to measure a slow pace.
const fewestSamples = 10

// Sample is what the provider accepted from one worker before a 429, in requests a second.
type Sample struct {
	// Overall is since the pause before, up to the end of this one.
	Overall float64 `json:"overall"`
	// Lately is in the last second before the 429.
	Lately float64 `json:"lately"`
}

// epoch counts this worker's calls from the end of one pause to the end of the next.
type epoch struct {
	number int
	// began is the first start, and struckAt the first 429; each is zero until then.
	began, struckAt time.Time
	accepted        int
	// recent holds the starts of accepted calls in the last second or, if those are
	// few, the epoch's last fewestSamples.
	recent []time.Time
}

// turn is one call's place in an epoch.
type turn struct {
	epoch int
	at    time.Time
	first bool
}

// start counts a call as accepted, until it is withdrawn.
func (e *epoch) start(now time.Time) turn {
	t := turn{epoch: e.number, at: now, first: e.began.IsZero()}
	if t.first {
		e.began = now
	}
	e.accepted++
	e.recent = append(e.recent, now)
	e.trim(now)
	return t
}

func (e *epoch) trim(now time.Time) {
	for len(e.recent) > 0 && now.Sub(e.recent[0]) > time.Second &&
		(len(e.recent) > fewestSamples || e.began.IsZero() || e.recent[0].Before(e.began)) {
		e.recent = e.recent[1:]
	}
}

// withdraw takes back a call that was refused or not sent.
func (e *epoch) withdraw(t turn) {
	if e.holds(t) {
		e.accepted--
	}
	if i, found := slices.BinarySearchFunc(e.recent, t.at, time.Time.Compare); found {
		e.recent = slices.Delete(e.recent, i, i+1)
	}
}

func (e *epoch) holds(t turn) bool { return t.epoch == e.number }

// strike notes a 429, ours or a peer's. Only the epoch's first is news.
func (e *epoch) strike(now time.Time) {
	if !e.struck() {
		e.struckAt = now
		e.trim(now)
	}
}

func (e *epoch) struck() bool { return !e.struckAt.IsZero() }

// sample measures a struck epoch whose pause ends at the given time.
func (e *epoch) sample(end time.Time) Sample {
	if e.accepted == 0 || len(e.recent) == 0 {
		return Sample{}
	}
	lately := float64(len(e.recent)) / max(e.struckAt.Sub(e.recent[0]), time.Second).Seconds()
	length := e.length(end)
	if length < time.Second { // too short to have a rate of its own
		return Sample{Overall: lately, Lately: lately}
	}
	return Sample{Overall: float64(e.accepted) / length.Seconds(), Lately: lately}
}

func (e *epoch) length(end time.Time) time.Duration {
	if e.began.IsZero() {
		return end.Sub(e.struckAt)
	}
	return end.Sub(e.began)
}

func (e *epoch) next() { *e = epoch{number: e.number + 1, recent: e.recent} }
