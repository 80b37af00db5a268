// Package ratelimit decides whether and when a call to one model may start.
//
// A worker holds one Gate for each model. It calls [Gate.Acquire] before every
// call, ends every [Permit] with Finish or Cancel, and calls [Gate.Sync] with
// each heartbeat so that the limits hold for all workers together.
//
// Each concern is a small state machine in a file of its own. They are given
// the time and never read it; the Gate owns the clock, the one mutex and the log.
package ratelimit

import (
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
	// Concurrency is the most calls in flight from this worker.
	Concurrency int
	// BreakerFailures is how many failures in a row put the model down.
	BreakerFailures int
	// BreakerCooldown is the time between probes of a model that is down.
	BreakerCooldown time.Duration
	// Output fixes the output mode; "" takes the strongest that the endpoint accepts.
	Output llm.Mode
	// CapField fixes the name of the output cap; "" takes the first that the endpoint accepts.
	CapField string
	// Logprobs asks for token probabilities, until the endpoint refuses them.
	Logprobs bool
}

// Gate admits the calls to one model. It is safe for concurrent use, and needs
// no closing: it has no goroutine, and its timer runs only while a call is waiting.
type Gate struct {
	log        *slog.Logger
	syncNeeded chan struct{}

	mu      sync.Mutex
	queue   list.List // of *waiter, oldest first
	timer   *time.Timer
	started uint64 // calls admitted so far, which numbers them

	// When may a call start?
	concurrency concurrency
	pacing      pacing
	estimate    estimate
	share       share
	pause       pause
	// What request rate do the 429s imply?
	period     samplePeriod
	rateFinder rateFinder
	// Is a failure the fault of the model, the document or the form of the request?
	health    health
	isolation faultIsolation
	outage    outageDetector
	dialects  dialects
}

// New returns the gate of the model that winnow.yaml calls name. choices are its provider's.
func New(name string, s Settings, choices llm.Dialects, log *slog.Logger) *Gate {
	g := &Gate{
		log:         log.With("model", name),
		syncNeeded:  make(chan struct{}, 1),
		concurrency: concurrency{most: s.Concurrency, allowed: initialRamp},
		pacing:      newPacing(s.RPM, s.TPM),
		health:      health{model: name, threshold: s.BreakerFailures, cooldown: s.BreakerCooldown},
		isolation:   faultIsolation{threshold: s.BreakerFailures, lastDocumentsWait: lastDocumentsCooldowns * s.BreakerCooldown},
		outage:      outageDetector{threshold: s.BreakerFailures},
		dialects:    newDialects(name, choices, s),
	}
	g.timer = time.AfterFunc(never, g.wake)
	g.timer.Stop()
	return g
}

// Sync takes the other workers' last reports on this model, applies our share
// of its limits and their pauses, and returns our own report. Call it before the
// first Acquire and then every 500 ms, under a lock that the whole fleet takes.
func (g *Gate) Sync(peers []Peer) Report {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()

	live := slices.DeleteFunc(slices.Clone(peers), Peer.expired)
	if !g.share.synced {
		g.rateFinder.adopt(now, live)
		g.concurrency.join(len(peers))
	}
	g.pause.shared = slices.ContainsFunc(live, Peer.busy)
	if wait := peersPause(peers); wait > 0 {
		g.period.noteRefusal(now)
		g.pause.follow(now, wait)
	}
	g.rateFinder.collect(live, g.period.wasRefused())
	g.share.divide(now, g.pacing.load(now), live)
	g.admit(now)

	report := Report{
		Demand:    g.share.demand,
		Share:     g.share.held,
		PausedFor: g.pause.ownRemaining(now),
		Pace:      g.rateFinder.convergedPace(now),
	}
	if g.period.wasRefused() {
		g.share.takeResumePlace(live)
		report.Sample = new(g.period.sample(g.pause.until))
	}
	return report
}

// SyncNeeded signals that a Sync should not wait for the next heartbeat: the other
// workers must hear of a 429, or a call is waiting with almost no share.
func (g *Gate) SyncNeeded() <-chan struct{} { return g.syncNeeded }

func (g *Gate) askForSync() {
	select {
	case g.syncNeeded <- struct{}{}:
	default:
	}
}
