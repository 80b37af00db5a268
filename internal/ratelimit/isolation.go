package ratelimit

import (
	"math"
	"slices"
	"time"

	"winnow/internal/llm"
)

const (
	leastPatience, mostPatience = 4, 30
	// falseRejectChance is the accepted chance that random failures reject any document of a run.
	falseRejectChance = 0.001
	// The last documents of a batch count as at fault after failing for this many of the breaker's cooldowns.
	lastDocumentsCooldowns = 4
	// answerValidFor is how long an answer shows that the model is up.
	answerValidFor = 5 * time.Second
	// mostLaterFailures bounds memory. It is far more than any rule counts to.
	mostLaterFailures = 1024

	statusBadGateway, statusUnavailable, statusOverloaded = 502, 503, 529
)

// faultIsolation tells a document that fails by its own fault from a model that fails.
// It goes by the first tries of other documents: a healthy model answers them,
// and one that is down fails them too.
type faultIsolation struct {
	// threshold is how many failed first tries always mean that the model is at fault.
	threshold         int
	lastDocumentsWait time.Duration

	// answeredAt is when an answer last arrived, and capacity the jobs that the worker was then sure to hold.
	answeredAt time.Time
	capacity   int
	// latest and latestBegan are the number and start of the answered call that started last.
	latest      uint64
	latestBegan time.Time
	// laterFailures holds the numbers of the first tries that began after it and failed.
	laterFailures []uint64
	// othersHeldBack says that a first try has been turned away, or a check has failed, since the last answer.
	othersHeldBack bool

	failureRate average // of first tries
}

func (i *faultIsolation) answered(now time.Time, c Call, t ticket, capacity int) {
	i.answeredAt, i.capacity = now, capacity
	if c.firstTry() {
		i.failureRate.add(0)
	}
	if t.number > i.latest {
		i.latest, i.latestBegan = t.number, t.began
		i.laterFailures = slices.DeleteFunc(i.laterFailures, func(n uint64) bool { return n < t.number })
		i.othersHeldBack = i.othersHeldBack && len(i.laterFailures) > 0
	}
}

func (i *faultIsolation) hasAnswered() bool { return !i.answeredAt.IsZero() }

func (i *faultIsolation) turnedAway(c Call) { i.othersHeldBack = i.othersHeldBack || c.firstTry() }

// failed takes a Transient, Unknown or BadRequest failure, and reports whether it is the document's own.
func (i *faultIsolation) failed(now time.Time, c Call, t ticket, f *llm.Failure, breakerClosed bool) (isolated bool) {
	since := c.FailingSince
	if c.firstTry() {
		since = t.began
		i.failureRate.add(1)
		if t.number > i.latest && len(i.laterFailures) < mostLaterFailures {
			i.laterFailures = append(i.laterFailures, t.number)
		}
	}
	if f.Unreached || !i.hasAnswered() {
		return false
	}

	alone := len(i.laterFailures) <= 1
	switch {
	case breakerClosed && i.latestBegan.After(since) && now.Sub(i.answeredAt) <= answerValidFor:
		// Calls sent after its first failure are being answered. In a busy batch with
		// many bad documents some first tries have always failed, so they do not count here.
		return true
	case unavailable(f) && !i.latestBegan.After(since):
		return false
	case f.Class == llm.BadRequest:
		return i.lastOfBatch(since)
	case alone && !i.answeredAt.Before(since):
		return true
	default:
		// Only time can tell the last documents from an outage that began with them.
		return i.lastOfBatch(since) && !unavailable(f) && now.Sub(since) >= i.lastDocumentsWait
	}
}

// lastOfBatch reports whether no other document will come: the model answered until
// these few, and the worker could have held more and found none.
func (i *faultIsolation) lastOfBatch(failingSince time.Time) bool {
	return failingSince.Sub(i.answeredAt) <= answerValidFor && len(i.laterFailures) < min(i.threshold, i.capacity) && !i.othersHeldBack
}

// unavailable reports whether the endpoint says that the fault is its own, or a proxy has turned the call back.
func unavailable(f *llm.Failure) bool {
	return f.Status == statusBadGateway || f.Status == statusUnavailable || f.Status == statusOverloaded ||
		f.Status/100 == 4 && f.Page != ""
}

// patience is how many failures in a row show that a document is at fault. At the recent
// failure rate, none of the documents seen is likely to have had so many by chance.
func (i *faultIsolation) patience() int {
	p, n := i.failureRate.value, float64(i.failureRate.samples)
	switch {
	case p <= 0:
		return leastPatience
	case p >= 1:
		return mostPatience
	}
	return int(min(max(math.Ceil(math.Log(falseRejectChance/n)/math.Log(p)), leastPatience), mostPatience))
}
