package ratelimit

import (
	"time"

	"winnow/internal/llm"
)

// Permit is the right to make one call. End it with Finish or Cancel; whichever
// comes second does nothing, so Cancel may be deferred.
type Permit struct {
	// Dialect is how the call must be asked.
	Dialect llm.Dialect
	// Check, if set, is what to send in the place of the document. Such a call ends with FinishCheck.
	Check Check

	gate   *Gate
	call   Call
	tokens float64 // as charged
	slot   slot
	ticket ticket
	turn   turn
	ended  bool

	// retrial says that the request was doubted, and that the endpoint has answered since.
	retrial bool
	// symptom and refusal are the words that a check must not get, and failedAlike says that a check fared as the suspects did.
	symptom     string
	refusal     string
	failedAlike bool
}

// Cancel ends a call that was not sent, or that our own shutdown abandoned.
// It gives back what the call took, and the gate learns nothing from it.
func (p *Permit) Cancel() {
	g := p.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	if p.ended {
		return
	}
	now := time.Now()
	p.cancel(now)
	g.admit(now)
}

func (p *Permit) cancel(now time.Time) {
	g := p.gate
	p.ended = true
	g.slots.release(p.slot)
	g.pacing.refund(now, p.tokens)
	g.epoch.withdraw(p.turn)
	g.breaker.leave(p.ticket)
	g.doubt.leave(now, p.ticket)
}

// Finish ends a call with its response. It reports whether the call failed in
// a way that looks like the document's own fault and not the endpoint's.
func (p *Permit) Finish(r llm.Response) (isolated bool) {
	g := p.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	if p.ended {
		return false
	}
	p.ended = true
	now := time.Now()

	g.slots.release(p.slot)
	g.pacing.report(r.Quota)
	p.settle(now, r)

	before := g.breaker.condition()
	isolated = p.judge(now, r)
	g.breaker.leave(p.ticket)
	g.doubt.leave(now, p.ticket)
	g.logBreaker(before)
	g.admit(now)
	return isolated
}

// settle replaces the estimate of the call's tokens with what is now known.
func (p *Permit) settle(now time.Time, r llm.Response) {
	g := p.gate
	switch {
	case r.Usage != nil:
		g.pacing.settle(now, float64(r.Usage.Input+r.Usage.Output)-p.tokens)
		if r.Failure == nil && p.Check == NoCheck {
			g.estimate.calibrate(p.call, *r.Usage)
		}
	case r.Failure != nil && !r.Failure.MaybeBilled:
		g.pacing.settle(now, -p.tokens)
	}
}

// judge hands the outcome to the state machines that it concerns.
func (p *Permit) judge(now time.Time, r llm.Response) (isolated bool) {
	g, f := p.gate, r.Failure
	if f == nil {
		g.pause.answered(now)
		if p.showAlive(); !r.IsNonAnswer() {
			g.blame.answered(now, p.call, p.ticket, min(g.room(now), max(g.slots.most, leastRoom)))
			g.doubt.answered(now, p.ticket, r.Reply)
		}
		return false
	}
	switch f.Class {
	case llm.ContextOverflow, llm.ContentFilter:
		p.showAlive()
		return true
	case llm.RateLimited:
		p.throttle(now, f)
	case llm.Auth, llm.NoQuota, llm.ModelMissing:
		g.breaker.jam(now, p.ticket, g.breaker.explain(f), g.blame.hasAnswered())
	case llm.UnsupportedParameter:
		p.adapt(now, f)
	default:
		if p.Check != NoCheck {
			p.failCheck(now, f)
			return false
		}
		isolated = g.blame.failed(now, p.call, p.ticket, f, !g.breaker.open)
		if !isolated || p.call.fresh() {
			g.breaker.failed(now, p.ticket, f, g.slots.inFlight)
		}
	}
	return isolated
}

// failCheck takes proof that the endpoint is at fault.
func (p *Permit) failCheck(now time.Time, f *llm.Failure) {
	g := p.gate
	g.blame.untried = true
	if p.failedAlike {
		g.doubt.raise()
	}
	g.breaker.failedCheck(now, p.ticket, f, p.failedAlike, g.blame.hasAnswered())
}

func (p *Permit) showAlive() {
	if g := p.gate; g.breaker.alive(p.ticket) {
		g.slots.restart(initialSlots)
	}
}

func (p *Permit) throttle(now time.Time, f *llm.Failure) {
	g := p.gate
	g.breaker.reach()
	g.epoch.withdraw(p.turn)
	g.slots.refused(p.slot)
	current := g.epoch.holds(p.turn)
	if current {
		g.epoch.strike(now)
	}
	wasLong := g.pause.long(now)
	if g.pause.refused(now, f, current, p.turn.first) {
		g.askForSync()
	}
	if !wasLong && g.pause.long(now) {
		g.log.Warn("model is down", "reason", g.pause.reason, "retry_in", g.pause.remaining(now))
	}
}

func (p *Permit) adapt(now time.Time, f *llm.Failure) {
	g := p.gate
	change, deadEnd := g.dialects.adapt(p.call, p.Dialect, f)
	if deadEnd != "" {
		g.breaker.jam(now, p.ticket, deadEnd, g.blame.hasAnswered())
		return
	}
	g.breaker.reach()
	if change != "" {
		g.log.Info("adapted the request to the endpoint", "change", change, "cause", f.Message)
	}
}

// logBreaker writes one line for a change of condition, and none for a probe that changes nothing.
func (g *Gate) logBreaker(before condition) {
	switch after := g.breaker.condition(); {
	case after.stuck && !before.stuck:
		g.log.Error("model is out until someone acts", "reason", g.breaker.reason)
	case after.open && !before.open:
		g.log.Warn("model is down", "reason", g.breaker.reason)
	case before.open && !after.open:
		g.log.Info("model is back")
	}
}
