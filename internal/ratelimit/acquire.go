package ratelimit

import (
	"context"
	"errors"
	"math"
	"time"
)

// ErrDown is returned by Acquire when the model is down and no probe is free.
// Status says why, and until when.
var ErrDown = errors.New("the model is down")

// Call describes a call that wants to start.
type Call struct {
	// InputTokens is an estimate; the gate corrects for its bias.
	InputTokens, MaxOutputTokens int
	// Shape identifies the schema, since an endpoint may refuse an output mode for one schema only.
	Shape string
	// HasTools says that the model is offered tools, which calls for another output mode.
	HasTools bool
	// FailingSince is the start of the first call in this document's current run
	// of failed calls to this model. It is zero on a first try.
	FailingSince time.Time
	// UnconfirmedAt is when this request last had a response that [Permit.Confirm] did not confirm, or zero.
	UnconfirmedAt time.Time
}

func (c Call) firstTry() bool { return c.FailingSince.IsZero() }

type waiter struct {
	call Call
	// verdict receives the permit, or nil when the model is down.
	verdict chan *Permit
}

// never is a wait that only an event can end.
const never = time.Duration(math.MaxInt64)

// Acquire waits until the call may start; calls start in the order they asked.
// It returns ErrDown as soon as the model is down, and ctx's error when ctx ends.
func (g *Gate) Acquire(ctx context.Context, call Call) (*Permit, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	w := &waiter{call: call, verdict: make(chan *Permit, 1)}
	g.mu.Lock()
	place := g.queue.PushBack(w)
	g.admit(time.Now())
	g.mu.Unlock()

	select {
	case permit := <-w.verdict:
		if permit == nil {
			return nil, ErrDown
		}
		return permit, nil
	case <-ctx.Done():
	}

	g.mu.Lock()
	g.queue.Remove(place)
	g.admit(time.Now())
	g.mu.Unlock()
	if len(w.verdict) > 0 { // it was answered at the same moment
		if permit := <-w.verdict; permit != nil {
			permit.Cancel()
		}
	}
	return nil, ctx.Err()
}

// admit answers every waiter that can be answered, and sets the timer for the
// next. Every change of state ends here, so a new limit applies at once.
func (g *Gate) admit(now time.Time) {
	if g.period.wasRefused() && !g.pause.active(now) {
		g.beginPeriod(now)
	}
	g.concurrency.grow(now)
	g.pacing.setRates(now, g.rateFinder.curve.at(now), g.share.held)

	wait, paced := never, false
	for g.queue.Len() > 0 {
		head := g.queue.Front()
		w := head.Value.(*waiter)
		var permit *Permit
		if g.status(now).Down {
			g.isolation.turnedAway(w.call)
		} else if wait, paced = g.delay(now); wait > 0 {
			break
		} else {
			permit = g.start(now, w.call)
		}
		g.queue.Remove(head)
		w.verdict <- permit
		wait = never
	}

	if g.share.observe(now, paced) {
		g.askForSync()
	}
	if wait == never {
		g.timer.Stop()
	} else {
		g.timer.Reset(wait)
	}
}

// delay is how long the next call must wait, and whether for the quota rather than for another call to end.
func (g *Gate) delay(now time.Time) (wait time.Duration, paced bool) {
	if g.pause.active(now) {
		return g.pause.remaining(now), true
	}
	if g.outage.checking {
		return never, false
	}
	if wait := g.concurrency.delay(now); wait > 0 {
		return wait, false
	}
	wait = g.pacing.delay(now)
	return wait, wait > 0
}

func (g *Gate) start(now time.Time, call Call) *Permit {
	g.started++
	p := &Permit{Dialect: g.dialects.current(call), gate: g, call: call, tokens: g.estimate.tokens(call)}
	p.ticket = ticket{Ticket: g.health.Enter(), number: g.started, began: now}
	g.concurrency.take(&p.ticket)
	g.period.start(&p.ticket)
	g.pacing.charge(now, p.tokens)

	if p.Check = g.outage.wants(call); p.Check == NoCheck && g.health.wantsCheck(call) {
		p.Check = TaskCheck
	}
	if p.Check != NoCheck {
		// A check says nothing about the document. Every other call waits until it has ended.
		p.call, p.ticket.isCheck, p.suspect = Call{Shape: call.Shape, HasTools: call.HasTools}, true, g.outage.last
		g.outage.checking, g.outage.lastCheck = true, g.started
	}
	return p
}

func (g *Gate) wake() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.admit(time.Now())
}

// beginPeriod learns from the sample period whose pause has just ended. By now
// the calls that were in flight at its first 429 have had time to be refused too.
func (g *Gate) beginPeriod(now time.Time) {
	if probed := g.concurrency.found.update(now); !probed {
		g.rateFinder.update(now, &g.period, g.pause.until)
	}
	g.rateFinder.forgetSamples()
	if g.period.accepted > 0 {
		g.concurrency.restartRamp(initialRamp)
	} else {
		g.concurrency.restartRamp(1)
	}
	g.pacing.setRates(now, g.rateFinder.curve.at(now), g.share.held)
	g.pacing.requests.bucket.restart(now, g.share.resume()) // so that the workers resume one after another
	g.pause.resume()
	g.period.next()
}
