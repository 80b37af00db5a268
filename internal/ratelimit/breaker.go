package ratelimit

import (
	"cmp"
	"fmt"
	"time"

	"winnow/internal/llm"
)

const (
	// startupGrace is how long a server that has never been reached may take to start.
	startupGrace = 8 * time.Second
	// startupCooldown is the time between probes until then.
	startupCooldown = time.Second
	// jamGrace is how long a failure that seems to need a person is given to pass, where it may be an outage.
	jamGrace = 5 * time.Second
)

// breaker takes a failing model out of use, and lets one call probe it after each cooldown.
type breaker struct {
	model     string
	threshold int
	cooldown  time.Duration

	// era counts openings and closings, so that a result from before one is known to be late.
	era    int
	streak streak
	// answered is the number of the latest-begun call that was answered.
	answered uint64

	open, stuck bool
	probing     bool
	until       time.Time
	reason      string
	// jammedAt is when such a failure was first seen; zero if there has been none since the last answer.
	jammedAt time.Time

	// reached says that some call has got through to the endpoint.
	reached bool
	// firstTry is the start of the first call that did not. It is zero again once the server has started.
	firstTry time.Time
}

// ticket is one call's pass through the breaker.
type ticket struct {
	era    int
	number uint64
	began  time.Time
	probe  bool
	// check says that the call holds no document.
	check bool
}

// condition is the part of the breaker's state that is logged.
type condition struct{ open, stuck bool }

func (b *breaker) condition() condition { return condition{b.reason != "", b.stuck} }

func (b *breaker) cooling(now time.Time) bool { return b.open && now.Before(b.until) }

// enter admits a call, which is the probe if the breaker is open.
func (b *breaker) enter(now time.Time, number uint64) ticket {
	b.probing = b.open
	return ticket{era: b.era, number: number, began: now, probe: b.open}
}

// leave frees the probe, if the call was one and proved nothing.
func (b *breaker) leave(t ticket) {
	if t.probe && t.era == b.era {
		b.probing = false
	}
}

// reach takes any response, even one that says nothing of the model's health.
func (b *breaker) reach() {
	if !b.reached {
		b.reached, b.streak = true, streak{}
	}
}

// sawOpening reports whether the call was in flight when the breaker opened.
func (b *breaker) sawOpening(t ticket) bool { return b.open && t.era == b.era-1 }

// alive takes an answer, and reports whether it closed the breaker.
func (b *breaker) alive(t ticket) (closed bool) {
	b.reach()
	b.answered = max(b.answered, t.number)
	mistaken := b.sawOpening(t) && !b.stuck && b.streak.brokenBy(t.number)
	if t.era != b.era && !mistaken {
		return false
	}
	b.streak, b.firstTry, b.jammedAt = streak{}, time.Time{}, time.Time{}
	if !b.open {
		return false
	}
	b.era++
	b.open, b.stuck, b.probing, b.reason = false, false, false, ""
	return true
}

// failed takes a failure that may pass by itself, while inFlight other calls are under way.
func (b *breaker) failed(now time.Time, t ticket, f *llm.Failure, inFlight int) {
	if !f.Unreached {
		b.reach()
	}
	if t.era == b.era && t.number > b.answered {
		b.streak.add(t.number, f)
		b.count(now, t, f, inFlight)
	}
}

// wantsCheck reports whether a call that would probe the model should hold no document,
// since the failures may be the documents' doing and this one would not show otherwise.
func (b *breaker) wantsCheck(c Call) bool {
	return b.open && (b.objects() || b.streak.crashed && !c.fresh())
}

// objects reports whether the endpoint has found fault with each of the latest requests.
func (b *breaker) objects() bool { return b.streak.objections >= b.threshold }

// failedCheck puts the model down. alike says that the check was blamed as the documents had been.
func (b *breaker) failedCheck(now time.Time, t ticket, f *llm.Failure, alike, hasAnswered bool) {
	if t.era != b.era {
		return
	}
	b.streak.add(t.number, f)
	if hasAnswered || !alike && !b.objects() {
		b.trip(now, b.cooldown, false, b.outage(f, b.cooldown))
		return
	}
	// Waiting does not mend an endpoint that has never done anything else.
	const refuses = "the endpoint refuses every request (%s): check base_url, model and any extra fields of models.%s in winnow.yaml"
	b.jam(now, t, fmt.Sprintf(refuses, cause(f), b.model), alike)
}

func (b *breaker) count(now time.Time, t ticket, f *llm.Failure, inFlight int) {
	soon := min(b.cooldown, startupCooldown)
	switch {
	case !b.reached:
		if b.firstTry.IsZero() {
			b.firstTry = t.began
		}
		reason := fmt.Sprintf("no connection (%s): start the server, or correct models.%s.base_url in winnow.yaml", cause(f), b.model)
		if now.Sub(b.firstTry) >= startupGrace {
			b.trip(now, b.cooldown, true, reason)
		} else {
			b.trip(now, soon, false, reason)
		}
	case !b.firstTry.IsZero() && b.streak.length < b.threshold:
		// A server that has just opened its port may still be loading the model.
		b.trip(now, soon, false, b.outage(f, soon))
	case !b.open && b.objects() && b.streak.reaches(b.threshold, inFlight):
		b.trip(now, 0, false, "") // nothing is said until a check has told whether the documents are at fault
	case b.open || b.streak.reaches(b.threshold, inFlight):
		b.trip(now, b.cooldown, false, b.outage(f, b.cooldown))
	}
}

func (b *breaker) outage(f *llm.Failure, cooldown time.Duration) string {
	return fmt.Sprintf("calls keep failing (%s): trying again every %s (see models.%s.breaker in winnow.yaml)", cause(f), cooldown, b.model)
}

// jam takes a failure that only a person can mend. Being stuck ends a run, so
// one that mayPass must first outlast the grace.
func (b *breaker) jam(now time.Time, t ticket, reason string, mayPass bool) {
	b.reach()
	if t.era != b.era && (!b.sawOpening(t) || b.stuck) {
		return
	}
	if b.jammedAt.IsZero() {
		b.jammedAt = now
	}
	if mayPass && t.began.Sub(b.jammedAt) < jamGrace {
		b.trip(now, min(b.cooldown, jamGrace), false, reason)
	} else {
		b.trip(now, b.cooldown, true, reason)
	}
}

func (b *breaker) trip(now time.Time, cooldown time.Duration, stuck bool, reason string) {
	b.era++
	b.open, b.stuck, b.probing = true, stuck, false
	b.until, b.reason = now.Add(cooldown), reason
}

// explain gives the cause and the fix of an Auth, NoQuota or ModelMissing failure.
func (b *breaker) explain(f *llm.Failure) string {
	format := "the endpoint does not know the model (%s): correct model or base_url of models.%s in winnow.yaml"
	switch f.Class {
	case llm.Auth:
		format = "the key was refused (%s): put a valid key in the variable that models.%s.api_key_env names in winnow.yaml"
	case llm.NoQuota:
		format = "the account is out of credit or quota (%s): add credit, or point models.%s.api_key_env in winnow.yaml at another key"
	}
	return fmt.Sprintf(format, cause(f), b.model)
}

func cause(f *llm.Failure) string { return cmp.Or(f.Message, string(f.Class)) }
