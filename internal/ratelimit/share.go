package ratelimit

import (
	"cmp"
	"slices"
	"time"
)

// Report is what a worker tells the others about one model, in its heartbeat row.
type Report struct {
	// Demand is the part of the model's limits that the worker could use, from 0 to 1.
	Demand float64 `json:"demand"`
	// Share is the part that it holds.
	Share float64 `json:"share"`
	// PausedFor is what was left of the wait after its own last 429.
	PausedFor time.Duration `json:"paused_for,omitempty"`
	// Pace is the fleet's limit in requests a second, if the worker has found it from 429s.
	Pace float64 `json:"pace,omitempty"`
	// Sample is set during a pause, for the fleet to learn its pace from.
	Sample *Sample `json:"sample,omitempty"`
}

// Peer is another worker's last Report.
type Peer struct {
	Report
	// Age is how long ago the report was made.
	Age time.Duration
}

func (p Peer) expired() bool { return p.Age > shareLease }

func (p Peer) busy() bool { return p.Demand > 0 }

const (
	// shareLease is how long a silent worker keeps its share: six heartbeats.
	shareLease = 3 * time.Second
	// backlog is how long calls must queue for the quota without a break before we ask for all of it.
	backlog = 200 * time.Millisecond
	// demandMargin is how much more than it uses a worker asks for, so that it can speed up.
	demandMargin = 1.25
	// tinyShare is a share too small to wait for the next heartbeat with.
	tinyShare = 0.02
	// pauseNoise is the error in a report's age. A pause with less than that left is over.
	pauseNoise = 50 * time.Millisecond
)

// share is this worker's part of the limits that the fleet has in common.
type share struct {
	synced       bool
	held, demand float64
	// pacedSince is when calls began to queue for the quota; zero if they do not.
	pacedSince time.Time
	// phase is our place, from 0 to 1, among the workers in the present pause.
	phase    float64
	hasPlace bool
}

// observe notes whether a call is waiting for the quota, and reports whether
// the other workers should hear of that at once.
func (s *share) observe(now time.Time, paced bool) (urgent bool) {
	if !paced {
		s.pacedSince = time.Time{}
		return false
	}
	s.pacedSince = cmp.Or(s.pacedSince, now)
	return s.held < tinyShare && s.demand < 1
}

// divide works out our demand, from the part of the limits that we use, and our
// share. It takes nothing that a peer still holds, so the shares never sum past
// 1: a peer gives way at its own next heartbeat, and we take over at ours.
func (s *share) divide(now time.Time, load float64, peers []Peer) {
	s.synced = true
	s.demand = min(load*demandMargin, 1)
	if !s.pacedSince.IsZero() && (s.held < tinyShare || now.Sub(s.pacedSince) >= backlog) {
		s.demand = 1
	}

	free, demands := 1.0, []float64{s.demand}
	for _, p := range peers {
		free -= p.Share
		demands = append(demands, p.Demand)
	}
	s.held = min(fairShare(s.demand, demands), free)
	if s.held < 1e-6 { // a rounding error
		s.held = 0
	}
}

// takeResumePlace takes the next place after the peers that are already pausing, so that
// the workers come back one after another and not all in the same instant.
func (s *share) takeResumePlace(peers []Peer) {
	if s.hasPlace {
		return
	}
	ahead, workers := 0.0, 1.0
	for _, p := range peers {
		if p.busy() {
			workers++
			if p.Sample != nil {
				ahead++
			}
		}
	}
	s.phase, s.hasPlace = ahead/workers, true
}

// resume ends a pause and returns our place in it.
func (s *share) resume() (phase float64) {
	s.hasPlace = false
	return s.phase
}

// fairShare is the max-min fair part of 1 for own, which is one of demands.
// What nobody asks for is split evenly.
func fairShare(own float64, demands []float64) float64 {
	slices.Sort(demands)
	left := 1.0
	for i, demand := range demands {
		if even := left / float64(len(demands)-i); demand >= even {
			return min(own, even)
		}
		left -= demand
	}
	return own + left/float64(len(demands))
}

// peersPause is what is left of the longest pause that a peer was told to make.
// It holds even if that peer has died, since the provider still wants the wait.
func peersPause(peers []Peer) time.Duration {
	var longest time.Duration
	for _, p := range peers {
		if left := p.PausedFor - p.Age; p.PausedFor > 0 && left > pauseNoise {
			longest = max(longest, left)
		}
	}
	return longest
}
