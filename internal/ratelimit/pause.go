package ratelimit

import (
	"cmp"
	"time"

	"winnow/internal/llm"
)

const (
	// firstStep and lastStep bound the pause after a 429 that names no wait.
	firstStep = time.Second
	lastStep  = time.Minute
	// fleetPause is two heartbeats: the least in which every worker can hear of a pause and answer.
	fleetPause = time.Second
	// longestPause clamps the provider's hint, since waits of days have been seen.
	longestPause = 10 * time.Minute
	// shortWait outlasts a limit of one minute. Past it the model counts as down.
	shortWait = 90 * time.Second

	pauseAdvice = "waiting for the provider; if this is frequent, set rpm and tpm for this model in winnow.yaml"
)

// pause holds back every call after a 429.
type pause struct {
	until time.Time
	// ownUntil leaves out peers' pauses. If we reported those, they would never end.
	ownUntil time.Time
	// since is the first 429 after the last answer; zero when there has been none.
	since time.Time
	// step and priorStep are the waits that we chose in this sample period and the one before.
	step, priorStep time.Duration
	reason          string
	// shared says that other workers call this model too.
	shared bool
}

// refused takes a 429 and reports whether it made our pause longer. The call
// started in the current period or an earlier one, and may have been its first.
func (p *pause) refused(now time.Time, f *llm.Failure, current, first bool) (extended bool) {
	wait := min(f.RetryAfter, longestPause)
	if wait <= 0 {
		step := firstStep
		if first { // not one call got through, so the last pause was too short
			step = min(max(2*p.priorStep, firstStep), lastStep)
		}
		if !current || step <= p.step {
			return false
		}
		wait, p.step = step, step
	}
	if p.shared && current {
		wait = max(wait, fleetPause)
	}
	p.reason = "rate limited (" + cmp.Or(f.Message, "status 429") + "): " + pauseAdvice
	p.extend(now, wait)
	if until := now.Add(wait); until.After(p.ownUntil) {
		p.ownUntil = until
		return true
	}
	return false
}

// follow joins a peer's pause.
func (p *pause) follow(now time.Time, wait time.Duration) {
	if !p.active(now) {
		p.reason = "rate limited on another worker: " + pauseAdvice
	}
	p.extend(now, min(wait, longestPause))
}

func (p *pause) extend(now time.Time, wait time.Duration) {
	// After a time with nothing to send, a 429 starts a wait of its own.
	if p.since.IsZero() || now.Sub(p.until) > shortWait {
		p.since = now
	}
	if until := now.Add(wait); until.After(p.until) {
		p.until = until
	}
}

func (p *pause) resume() { p.priorStep, p.step = p.step, 0 }

// answered ends a run of 429s, unless the call was sent before the pause.
func (p *pause) answered(now time.Time) {
	if !p.active(now) {
		p.since = time.Time{}
	}
}

func (p *pause) active(now time.Time) bool { return now.Before(p.until) }

// long reports whether the model is paused for too long to keep work waiting for it.
func (p *pause) long(now time.Time) bool {
	return p.active(now) && p.until.Sub(p.since) > shortWait
}

func (p *pause) remaining(now time.Time) time.Duration { return max(p.until.Sub(now), 0) }

func (p *pause) ownRemaining(now time.Time) time.Duration { return max(p.ownUntil.Sub(now), 0) }
