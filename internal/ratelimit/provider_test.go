package ratelimit

import (
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"winnow/internal/llm"
)

// An enforcer is a provider's way of counting one limit.
type enforcer interface {
	// take admits a cost, or says how long until it would be admitted.
	take(now time.Time, cost float64) (wait time.Duration)
}

type tokenBucket struct {
	perSecond, size, spent float64
	at                     time.Time
}

func (b *tokenBucket) take(now time.Time, cost float64) time.Duration {
	b.spent, b.at = max(0, b.spent-b.perSecond*now.Sub(b.at).Seconds()), now
	if over := b.spent + cost - b.size; over > 0 {
		return time.Duration(over/b.perSecond*float64(time.Second)) + 1
	}
	b.spent += cost
	return 0
}

type fixedWindow struct {
	length, offset time.Duration
	size, spent    float64
	ends           time.Time
}

func (w *fixedWindow) take(now time.Time, cost float64) time.Duration {
	if !now.Before(w.ends) {
		w.spent, w.ends = 0, now.Add(w.offset).Truncate(w.length).Add(w.length-w.offset)
	}
	if w.spent+cost > w.size {
		return w.ends.Sub(now)
	}
	w.spent += cost
	return 0
}

type slidingWindow struct {
	length      time.Duration
	size, spent float64
	log         []spending
}

type spending struct {
	expires time.Time
	cost    float64
}

func (w *slidingWindow) take(now time.Time, cost float64) time.Duration {
	for len(w.log) > 0 && !now.Before(w.log[0].expires) {
		w.spent -= w.log[0].cost
		w.log = w.log[1:]
	}
	if w.spent+cost > w.size {
		return w.log[0].expires.Sub(now)
	}
	w.spent += cost
	w.log = append(w.log, spending{now.Add(w.length), cost})
	return 0
}

// A scheme is a kind of enforcer over a period.
type scheme struct {
	name   string
	period time.Duration
}

func (s scheme) enforce(perSecond float64, rng *rand.Rand) enforcer {
	size := perSecond * s.period.Seconds()
	switch s.name {
	case "bucket":
		return &tokenBucket{perSecond: perSecond, size: size}
	case "fixed":
		return &fixedWindow{length: s.period, size: size, offset: time.Duration(rng.Int64N(int64(s.period)))}
	default:
		return &slidingWindow{length: s.period, size: size}
	}
}

// provider is a modelled endpoint with one quota.
type provider struct {
	limit enforcer // nil for none
	// ofTokens says that the quota counts tokens and not requests.
	ofTokens bool
	// header is the limit for each minute that responses state; 0 for none.
	header     int
	retryAfter bool
	// exactHint gives Retry-After to the nanosecond, not rounded up to seconds.
	exactHint bool
	latency   time.Duration
	// concurrency is the most calls accepted at once; 0 for any number.
	concurrency int
	// randomRefusals is the part of calls refused at random.
	randomRefusals float64

	mu                sync.Mutex
	rng               *rand.Rand
	inFlight          int
	accepted, refused int
	spent             float64
}

// meanTokens is the mean size of a call, as the provider counts it.
const meanTokens = 700

// call answers a request whose input the caller puts at the given size.
func (p *provider) call(inputGuess int) llm.Response {
	p.mu.Lock()
	transit := time.Duration(p.rng.Int64N(int64(min(p.latency, 10*time.Millisecond))))
	work := time.Duration((0.5 + p.rng.Float64()) * float64(p.latency))
	usage := llm.Usage{Input: inputGuess * 5 / 4, Output: 100 + p.rng.IntN(201)}
	p.mu.Unlock()

	time.Sleep(transit)
	var r llm.Response
	if p.ofTokens {
		r.Quota.TPM = p.header
	} else {
		r.Quota.RPM = p.header
	}
	if wait := p.admit(usage); wait > 0 {
		r.Failure = &llm.Failure{Class: llm.RateLimited, Status: 429}
		if p.exactHint {
			r.Failure.RetryAfter = wait
		} else if p.retryAfter {
			r.Failure.RetryAfter = time.Duration(math.Ceil(wait.Seconds())) * time.Second
		}
		time.Sleep(min(p.latency, 30*time.Millisecond))
		return r
	}
	time.Sleep(work)
	p.mu.Lock()
	p.inFlight--
	p.mu.Unlock()
	r.Usage = &usage
	return r
}

func (p *provider) admit(u llm.Usage) (wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	cost := 1.0
	if p.ofTokens {
		cost = float64(u.Input + u.Output)
	}
	switch {
	case p.concurrency > 0 && p.inFlight >= p.concurrency, p.rng.Float64() < p.randomRefusals:
		wait = time.Second
	case p.limit != nil:
		wait = p.limit.take(time.Now(), cost)
	}
	if wait > 0 {
		p.refused++
		return wait
	}
	p.accepted++
	p.inFlight++
	p.spent += cost
	return 0
}

// tally is the quota spent so far, and the part of calls that were refused.
func (p *provider) tally() (spent, refused float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.spent, float64(p.refused) / float64(p.refused+p.accepted)
}
