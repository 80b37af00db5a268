package ratelimit

import (
	"context"
	"time"

	"winnow/internal/llm"
)

const (
	// linger is how long a suspect response waits for the next document to show up.
	linger = 500 * time.Millisecond
	// confirmEvery is how often it looks at what has happened since.
	confirmEvery = 20 * time.Millisecond
)

// Confirm follows Finish for a response that would count against its document, and
// reports whether it is the document's own fault. It waits for the calls that follow.
// If not, the request should be sent again, with [Call.DoubtedAt] set.
func (p *Permit) Confirm(ctx context.Context, r llm.Response) bool {
	g := p.gate
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	s := suspect{symptom: symptomOf(r), refusal: r.Refusal, ticket: p.ticket, ended: now, startedBefore: g.started}
	s.failed = r.Failure != nil && !r.IsNonAnswer() && r.Reply == ""
	switch {
	case p.retrial, !s.void() && !g.doubt.varied:
		return true
	case g.breaker.open:
		return g.doubt.rulesOut(s)
	}
	g.doubt.add(s, g.slots.inFlight)

	for ctx.Err() == nil {
		if confirmed, decided := g.doubt.decide(time.Now(), s, g.slots.inFlight, g.queue.Len()); decided {
			return confirmed
		} else if g.breaker.open {
			return g.doubt.rulesOut(s)
		}
		g.mu.Unlock()
		time.Sleep(confirmEvery)
		g.mu.Lock()
	}
	return false
}

// Reclassify restates a failure in the light of what the endpoint has done before. Once it has
// answered, a page that denies the key or the address comes from something on the way.
func (g *Gate) Reclassify(r llm.Response) llm.Response {
	f := r.Failure
	if f == nil || f.Page == "" || !needsAPerson(f) {
		return r
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.blame.hasAnswered() {
		restated := *f
		restated.Class, restated.Message = llm.Unknown, f.Page
		r.Failure = &restated
	}
	return r
}

func needsAPerson(f *llm.Failure) bool {
	return f.Class == llm.Auth || f.Class == llm.NoQuota || f.Class == llm.ModelMissing
}

// FinishCheck is Finish for the request that [Permit.Check] asked for. It returns
// why the check failed, in a class that blames no document, or nil if it passed.
func (p *Permit) FinishCheck(r llm.Response) *llm.Failure {
	switch f := r.Failure; {
	case f == nil && r.Refusal != "" && r.Refusal != p.refusal:
		r.Reply, r.Refusal = r.Refusal, "" // a model that finds new words to decline the check is in order
	case r.IsNonAnswer(), f == nil && p.Check == PlainCheck && r.Reply == p.symptom:
		r.Failure = &llm.Failure{Class: llm.Transient, Message: "even with no document: " + r.Summary()}
		p.failedAlike = true
	case f != nil && f.Class == llm.BadRequest && r.Reply != "":
		r.Failure = nil // the provider finds fault with the reply, so there is one
	}
	p.Finish(r)
	return r.Failure
}
