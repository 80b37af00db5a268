package ratelimit

import (
	"cmp"
	"fmt"
	"time"

	"winnow/internal/breaker"
	"winnow/internal/llm"
)

const (
	// startupGrace is how long a server that has never been reached may take to start.
	startupGrace = 8 * time.Second
	// startupCooldown is the time between probes until then.
	startupCooldown = time.Second
	// stuckGrace is how long a failure that seems to need a person must last, if it may be an outage.
	stuckGrace = 5 * time.Second
)

// health decides when a model's breaker opens and closes, and whether a person must act.
type health struct {
	breaker.Breaker
	model     string
	threshold int
	cooldown  time.Duration

	failures consecutiveFailures
	// lastAlive is the highest number among the calls that showed the model to be up.
	lastAlive uint64

	// stuck says that a person must act. stuckSince is the first sign of that after the last answer, or zero.
	stuck      bool
	stuckSince time.Time

	// reached says that some call has got through to the endpoint.
	reached bool
	// firstTry is the start of the first call that did not. It is zero again once the server has answered.
	firstTry time.Time
}

// markReached takes any response, even one that says nothing of the model's health.
func (h *health) markReached() {
	if !h.reached {
		h.reached, h.failures = true, consecutiveFailures{}
	}
}

// alive takes a response that shows the model to be up, and reports whether it closed the breaker.
func (h *health) alive(t ticket) (closed bool) {
	h.markReached()
	h.lastAlive = max(h.lastAlive, t.number)
	openedByMistake := h.OpenedDuring(t.Ticket) && !h.stuck && h.failures.brokenBy(t.number)
	if !h.IsCurrent(t.Ticket) && !openedByMistake {
		return false
	}
	h.failures, h.firstTry, h.stuck, h.stuckSince = consecutiveFailures{}, time.Time{}, false, time.Time{}
	return h.Close()
}

// failed takes a failure that may pass by itself, while inFlight other calls are under way.
func (h *health) failed(now time.Time, t ticket, f *llm.Failure, inFlight int) {
	if !f.Unreached {
		h.markReached()
	}
	if !h.IsCurrent(t.Ticket) || t.number <= h.lastAlive {
		return
	}
	h.failures.add(t.number, f)

	soon, tooMany := min(h.cooldown, startupCooldown), h.failures.reaches(h.threshold, inFlight)
	switch {
	case !h.reached:
		h.firstTry = cmp.Or(h.firstTry, t.began)
		reason := fmt.Sprintf("no connection (%s): start the server, or correct models.%s.base_url in winnow.yaml", cause(f), h.model)
		if now.Sub(h.firstTry) >= startupGrace {
			h.trip(now, h.cooldown, true, reason)
		} else {
			h.trip(now, soon, false, reason)
		}
	case !h.firstTry.IsZero() && h.failures.length < h.threshold:
		h.tripForOutage(now, soon, f) // a server that has just opened its port may still be loading the model
	case !h.IsOpen() && tooMany && h.refusesAll():
		h.trip(now, 0, false, "") // no reason is given until a check has shown whether the documents are at fault
	case h.IsOpen(), tooMany:
		h.tripForOutage(now, h.cooldown, f)
	}
}

// wantsCheck reports whether a probe should be sent without its document, because
// documents may have caused the failures, and one more failing would prove nothing.
func (h *health) wantsCheck(c Call) bool {
	return h.IsOpen() && (h.refusesAll() || h.failures.crashed && !c.firstTry())
}

// refusesAll reports whether the endpoint has called each of the latest requests bad.
func (h *health) refusesAll() bool { return h.failures.badRequests >= h.threshold }

// failedCheck opens the breaker. likeDocuments says that the check got the same response as the documents.
func (h *health) failedCheck(now time.Time, t ticket, f *llm.Failure, likeDocuments, hasAnswered bool) {
	if !h.IsCurrent(t.Ticket) {
		return
	}
	h.failures.add(t.number, f)
	if hasAnswered || !likeDocuments && !h.refusesAll() {
		h.tripForOutage(now, h.cooldown, f)
		return
	}
	// Waiting will not help an endpoint that has never done anything else.
	const refuses = "the endpoint refuses every request (%s): check base_url, model and any extra fields of models.%s in winnow.yaml"
	h.needsPerson(now, t, fmt.Sprintf(refuses, cause(f), h.model), likeDocuments)
}

// needsPerson takes a failure that only a person can fix. Being stuck ends a run,
// so a failure that mayPass must first outlast stuckGrace.
func (h *health) needsPerson(now time.Time, t ticket, reason string, mayPass bool) {
	h.markReached()
	if !h.IsCurrent(t.Ticket) && (!h.OpenedDuring(t.Ticket) || h.stuck) {
		return
	}
	h.stuckSince = cmp.Or(h.stuckSince, now)
	if mayPass && t.began.Sub(h.stuckSince) < stuckGrace {
		h.trip(now, min(h.cooldown, stuckGrace), false, reason)
	} else {
		h.trip(now, h.cooldown, true, reason)
	}
}

func (h *health) tripForOutage(now time.Time, cooldown time.Duration, f *llm.Failure) {
	const failing = "calls keep failing (%s): trying again every %s (see models.%s.breaker in winnow.yaml)"
	h.trip(now, cooldown, false, fmt.Sprintf(failing, cause(f), cooldown, h.model))
}

func (h *health) trip(now time.Time, cooldown time.Duration, stuck bool, reason string) {
	h.Open(now.Add(cooldown), reason)
	h.stuck = stuck
}

// adviceFor holds the failures that only a person can fix. Each text takes the cause and the model's name.
var adviceFor = map[llm.Class]string{
	llm.Auth:         "the key was refused (%s): put a valid key in the variable that models.%s.api_key_env names in winnow.yaml",
	llm.NoQuota:      "the account is out of credit or quota (%s): add credit, or point models.%s.api_key_env in winnow.yaml at another key",
	llm.ModelMissing: "the endpoint does not know the model (%s): correct model or base_url of models.%s in winnow.yaml",
}

func cause(f *llm.Failure) string { return cmp.Or(f.Message, string(f.Class)) }
