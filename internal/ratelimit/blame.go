package ratelimit

import (
	"math"
	"slices"
	"time"

	"winnow/internal/llm"
)

const (
	leastPatience, mostPatience = 4, 30
	// falseBlame is the accepted chance that random failures reject any document of a run.
	falseBlame = 0.001
	// standoffCooldowns is how many of the breaker's cooldowns the last documents
	// of a batch must fail for before they are blamed.
	standoffCooldowns = 4
	// vouching is how long an answer shows that the model is up.
	vouching = 5 * time.Second
	// mostSuspects bounds memory. It is far more than any rule counts to.
	mostSuspects = 1024

	statusBadGateway, statusUnavailable, statusOverloaded = 502, 503, 529
)

// blame tells a document that fails by its own fault from a model that fails.
// The witnesses are fresh calls: a healthy model answers them, and one that is
// down fails them too.
type blame struct {
	// outage is how many suspects always mean that the model is at fault.
	outage   int
	standoff time.Duration

	// answeredAt is when an answer last arrived, and room the jobs that the worker was then sure to hold.
	answeredAt time.Time
	room       int
	// latest and latestBegan are the number and start of the latest-begun call that was answered.
	latest      uint64
	latestBegan time.Time
	// suspects are the numbers of the fresh calls that began after it and failed.
	suspects []uint64
	// untried says that a fresh call has been turned away, or a check has failed, since the last answer.
	untried bool

	failureRate average // of fresh calls
}

func (b *blame) answered(now time.Time, c Call, t ticket, room int) {
	b.answeredAt, b.room = now, room
	if c.fresh() {
		b.failureRate.add(0)
	}
	if t.number > b.latest {
		b.latest, b.latestBegan = t.number, t.began
		b.suspects = slices.DeleteFunc(b.suspects, func(n uint64) bool { return n < t.number })
		b.untried = b.untried && len(b.suspects) > 0
	}
}

func (b *blame) hasAnswered() bool { return !b.answeredAt.IsZero() }

func (b *blame) turnedAway(c Call) { b.untried = b.untried || c.fresh() }

// failed takes a Transient, Unknown or BadRequest failure, and reports whether it is the document's own.
func (b *blame) failed(now time.Time, c Call, t ticket, f *llm.Failure, breakerClosed bool) (isolated bool) {
	since := c.FailingSince
	if c.fresh() {
		since = t.began
		b.failureRate.add(1)
		if t.number > b.latest && len(b.suspects) < mostSuspects {
			b.suspects = append(b.suspects, t.number)
		}
	}
	if f.Unreached || !b.hasAnswered() {
		return false
	}

	alone := len(b.suspects) <= 1
	switch {
	case breakerClosed && b.latestBegan.After(since) && now.Sub(b.answeredAt) <= vouching:
		// Calls sent after its first failure are being answered. In a busy batch with
		// many bad documents there are always some suspects, so they do not count here.
		return true
	case unavailable(f) && !b.latestBegan.After(since):
		return false
	case f.Class == llm.BadRequest:
		return b.lastOfBatch(since)
	case alone && !b.answeredAt.Before(since):
		return true
	default:
		// Only time can tell the last documents from an outage that began with them.
		return b.lastOfBatch(since) && !unavailable(f) && now.Sub(since) >= b.standoff
	}
}

// lastOfBatch reports whether no witness will come: the model answered until these
// few documents, and the worker had room for more and found none.
func (b *blame) lastOfBatch(failingSince time.Time) bool {
	return failingSince.Sub(b.answeredAt) <= vouching && len(b.suspects) < min(b.outage, b.room) && !b.untried
}

// unavailable reports whether the endpoint takes the blame itself, or something on the way has turned the call back.
func unavailable(f *llm.Failure) bool {
	return f.Status == statusBadGateway || f.Status == statusUnavailable || f.Status == statusOverloaded ||
		f.Status/100 == 4 && f.Page != ""
}

// patience is the length of a streak that chance, at the recent failure rate,
// is unlikely to deal to any of the documents seen.
func (b *blame) patience() int {
	p, n := b.failureRate.value, float64(b.failureRate.samples)
	switch {
	case p <= 0:
		return leastPatience
	case p >= 1:
		return mostPatience
	}
	return int(min(max(math.Ceil(math.Log(falseBlame/n)/math.Log(p)), leastPatience), mostPatience))
}
