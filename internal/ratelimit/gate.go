// Package ratelimit decides whether and when a call to one model may start.
//
// A worker holds one Gate for each model. It calls [Gate.Acquire] before every
// call, ends every [Permit] with Finish or Cancel, and calls [Gate.Sync] with
// each heartbeat so that the limits hold for all workers together.
//
// Each concern is a small state machine in a file of its own. They are handed
// the time and never read it; the Gate owns the clock, the one mutex and the log.
package ratelimit

import (
	"cmp"
	"container/list"
	"log/slog"
	"slices"
	"sync"
	"time"

	"winnow/internal/llm"
)

// Settings are one model's entries in winnow.yaml.
type Settings struct {
	// RPM and TPM are for all workers together; 0 leaves the limit to be found.
	RPM, TPM int
	// Concurrency is the most calls in flight from this worker; 0 means 64.
	Concurrency int
	// BreakerFailures is how many failures in a row put the model down; 0 means 5.
	BreakerFailures int
	// BreakerCooldown is the time between probes of a model that is down; 0 means 30 s.
	BreakerCooldown time.Duration
	// Output fixes the output mode; "" takes the strongest that the endpoint accepts.
	Output llm.Mode
	// CapField fixes the name of the output cap; "" takes the first that the endpoint accepts.
	CapField string
}

// Gate admits the calls to one model. It is safe for concurrent use, and needs
// no closing: it has no goroutine, and a timer only while a call is waiting.
type Gate struct {
	log    *slog.Logger
	urgent chan struct{}

	mu      sync.Mutex
	queue   list.List // of *waiter, oldest first
	timer   *time.Timer
	started uint64 // calls admitted so far, which numbers them

	slots    slots
	pacing   pacing
	estimate estimate
	pause    pause
	epoch    epoch
	learning learning
	share    share
	breaker  breaker
	blame    blame
	doubt    doubt
	dialects dialects
}

// New returns the gate of the model that winnow.yaml calls name. choices are its provider's.
func New(name string, s Settings, choices llm.Dialects, log *slog.Logger) *Gate {
	failures := cmp.Or(s.BreakerFailures, 5)
	cooldown := cmp.Or(s.BreakerCooldown, 30*time.Second)
	return &Gate{
		log:      log.With("model", name),
		urgent:   make(chan struct{}, 1),
		slots:    newSlots(cmp.Or(s.Concurrency, 64)),
		pacing:   newPacing(s.RPM, s.TPM),
		breaker:  breaker{model: name, threshold: failures, cooldown: cooldown},
		blame:    blame{outage: failures, standoff: standoffCooldowns * cooldown},
		doubt:    doubt{many: failures},
		dialects: newDialects(name, choices, s),
	}
}

// Sync takes the other workers' last reports on this model, applies our share
// of its limits and their pauses, and returns our own report. Call it before the
// first Acquire and then every 500 ms, under a lock that the whole fleet takes.
func (g *Gate) Sync(peers []Peer) Report {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()

	if !g.share.synced {
		g.learning.adopt(now, peers)
		g.slots.join(len(peers))
	}
	g.pause.shared = slices.ContainsFunc(peers, Peer.busy)
	if wait := peersPause(peers); wait > 0 {
		g.epoch.strike(now)
		g.pause.follow(now, wait)
	}
	g.learning.listen(peers, g.epoch.struck())
	g.share.divide(now, g.pacing.load(now), peers)
	g.admit(now)

	report := Report{
		Demand:    g.share.demand,
		Share:     g.share.held,
		PausedFor: g.pause.ownRemaining(now),
		Pace:      g.learning.settledPace(now),
	}
	if g.epoch.struck() {
		g.share.lineUp(peers)
		report.Sample = new(g.epoch.sample(g.pause.until))
	}
	return report
}

// SyncNeeded signals that a Sync should not wait for the next heartbeat: the other
// workers must hear of a 429, or a call is waiting with next to no share.
func (g *Gate) SyncNeeded() <-chan struct{} { return g.urgent }

func (g *Gate) askForSync() {
	select {
	case g.urgent <- struct{}{}:
	default:
	}
}
