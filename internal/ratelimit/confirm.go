package ratelimit

import (
	"context"
	"time"

	"winnow/internal/llm"
)

const (
	// nextDocumentWait is how long a suspect waits for another document to be sent.
	nextDocumentWait = 500 * time.Millisecond
	// pollInterval is how often it looks at what has happened since.
	pollInterval = 20 * time.Millisecond
)

// Confirm reports whether a response is the fault of its document and not of an outage. It
// finds out by waiting for the calls that follow, which an outage would fail in the same way.
// Call it after Finish. If it reports false, send the request again with [Call.UnconfirmedAt] set.
func (p *Permit) Confirm(ctx context.Context, r llm.Response) bool {
	g := p.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	s := newSuspect(time.Now(), r, p.ticket, g.started)
	switch {
	case !p.call.UnconfirmedAt.IsZero(): // it has now failed both before and after the endpoint was seen to work
		return true
	case s.reply != "" && !g.outage.varied:
		return true
	case g.health.IsOpen():
		return g.outage.unlikeOutage(s)
	case !p.Repeat:
		g.outage.add(s, g.concurrency.inFlight)
	}

	for ctx.Err() == nil {
		if confirmed, decided := g.outage.decide(time.Now(), s, g.concurrency.inFlight, g.queue.Len()); decided {
			return confirmed
		} else if g.health.IsOpen() {
			return g.outage.unlikeOutage(s)
		}
		g.mu.Unlock()
		time.Sleep(pollInterval)
		g.mu.Lock()
	}
	return false
}

// Reclassify corrects a failure's class by what the endpoint has done before. Once it has
// answered, a web page that denies the key or the address must come from a proxy.
func (g *Gate) Reclassify(r llm.Response) llm.Response {
	f := r.Failure
	if f == nil || f.Page == "" || adviceFor[f.Class] == "" {
		return r
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.isolation.hasAnswered() {
		restated := *f
		restated.Class, restated.Message = llm.Unknown, f.Page
		r.Failure = &restated
	}
	return r
}

// FinishCheck is Finish for the request that [Permit.Check] asked for. It returns
// why the check failed, in a class that blames no document, or nil if it passed.
func (p *Permit) FinishCheck(r llm.Response) *llm.Failure {
	switch f := r.Failure; {
	case f == nil && r.Refusal != "" && r.Refusal != p.suspect.refusal:
		r.Reply, r.Refusal = r.Refusal, "" // a model that finds new words to decline the check is working
	case r.IsNonAnswer(), f == nil && p.Check == PlainCheck && r.Reply == p.suspect.reply:
		r.Failure = &llm.Failure{Class: llm.Transient, Message: "even with no document: " + r.Summary()}
		p.failedAlike = true
	case f != nil && f.Class == llm.BadRequest && r.Reply != "":
		r.Failure = nil // the provider objects to the reply, so the model did give one
	}
	p.Finish(r)
	return r.Failure
}
