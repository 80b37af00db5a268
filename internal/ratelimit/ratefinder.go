package ratelimit

import (
	"math"
	"time"
)

const (
	// backOff is the part of a refused pace that is taken to be safe.
	backOff = 0.95
	// climbPauses is how many times its pause the pace takes to climb from floor to ceiling.
	climbPauses = 6
	// A converged pace takes doublingPeriods times its last sample period to double, within
	// these bounds. The first 5% take over a third of that time.
	doublingPeriods             = 3
	leastDoubling, mostDoubling = time.Minute, 10 * time.Minute
	// sameLimitWithin is how soon a 429 must follow the last pause to be about the same limit: two windows of a minute.
	sameLimitWithin = 2 * time.Minute
	// enoughEvidence is how many calls a limit must be seen to hold for before it is probed slowly.
	enoughEvidence = 40
	// consistent is the part of a proven rate below which a 429 cannot be about our pace.
	consistent = 0.8
	// miscount is by how many calls one second's count may fall short of the limit.
	miscount = 3
	// mostFalseAlarms bounds the extra 429s that it takes to find a real limit among random ones.
	mostFalseAlarms = 3
	// beyondChance is how long nothing must get through for the 429s not to be random.
	beyondChance = 5 * time.Second
	// slowest keeps a pace from stalling: one call a minute.
	slowest = 1.0 / 60
)

// rateFinder finds the fleet's request rate, its pace, from 429s alone.
//
// Each [samplePeriod] brackets the provider's limit. What was accepted over all of it, the
// pause included, is a floor; what was accepted just before the 429 is a ceiling.
// Workers add up their samples during the pause, so that all draw the same curve.
type rateFinder struct {
	curve rateCurve
	// proven is the best floor since the pace converged: a rate that the provider does allow.
	proven float64
	// evidence counts the calls accepted since the first 429 in a long while.
	evidence float64
	// agreed counts the 429s in a row that fit one limit, after the first. For the pace to converge, it
	// must exceed falseAlarms, the number of times that a converged pace has proved to be no help.
	agreed, falseAlarms int
	// last is the latest period in which calls were accepted.
	last periodResult
	// others is what peers have reported about the period that is ending.
	others peerSamples
}

// periodResult is what a period showed of the whole fleet.
type periodResult struct {
	accepted        float64
	length, pause   time.Duration
	recent, ceiling float64
}

// peerSamples is the sum of some peers' samples.
type peerSamples struct {
	Sample
	count int
	// silent is the share of the limits that is held by peers that gave no sample.
	silent float64
}

// convergedPace is the pace if it is worth passing to a new worker, and otherwise 0.
func (f *rateFinder) convergedPace(now time.Time) float64 {
	if pace := f.curve.at(now); f.curve.converged && pace != unlimited {
		return pace
	}
	return 0
}

// adopt starts from the highest pace that a peer has found, if any.
func (f *rateFinder) adopt(now time.Time, peers []Peer) {
	for _, p := range peers {
		if p.Pace > f.curve.ceiling {
			f.curve = rateCurve{from: now, floor: p.Pace, ceiling: p.Pace, converged: true, doubling: leastDoubling}
		}
	}
}

// collect takes the peers' samples. During a pause it keeps the fullest set, since
// a peer whose pause ends before ours stops reporting one.
func (f *rateFinder) collect(peers []Peer, refused bool) {
	var t peerSamples
	for _, p := range peers {
		if p.Sample == nil || !refused {
			t.silent += p.Share
		} else {
			t.count++
			t.Overall += p.Sample.Overall
			t.Recent += p.Sample.Recent
		}
	}
	if t.count >= f.others.count {
		f.others = t
	}
}

// forgetSamples drops the samples of a period that has ended.
func (f *rateFinder) forgetSamples() { f.others = peerSamples{silent: f.others.silent} }

// update draws the next curve from a period whose pause ended at the given time.
func (f *rateFinder) update(now time.Time, p *samplePeriod, end time.Time) {
	own, others := p.sample(end), f.others
	sampledShare := max(1-others.silent, tinyShare)
	fleet := Sample{Overall: (own.Overall + others.Overall) / sampledShare, Recent: (own.Recent + others.Recent) / sampledShare}

	switch pause := end.Sub(p.refusedAt); {
	case fleet.Recent > 0:
		f.learn(fleet, p.refusedAt, max(p.length(end), time.Second), pause)
	case f.last.accepted > 0: // nothing got through, so the last pause has only grown longer
		f.last.length += pause
		f.last.pause += pause
		if f.falseAlarms > 0 && f.last.pause > beyondChance {
			f.falseAlarms, f.agreed = 0, 1
		}
	default:
		return
	}
	f.curve = f.nextCurve(now)
}

func (f *rateFinder) learn(s Sample, refusedAt time.Time, length, pause time.Duration) {
	pace := f.curve.at(refusedAt)
	next := periodResult{
		accepted: s.Overall * length.Seconds(),
		length:   length,
		pause:    pause,
		recent:   s.Recent,
		ceiling:  max(backOff*min(s.Recent, pace), slowest),
	}
	switch {
	case refusedAt.Sub(f.curve.from) > sameLimitWithin && pace > 2*s.Recent: // the first in a long while
		f.proven, f.evidence, f.falseAlarms, f.agreed = 0, 0, 0, 0
	case min(max(pace, f.curve.ceiling), s.Recent+miscount) < consistent*f.proven:
		// Refused well below a rate that has been kept up: slowing down is not helping.
		f.proven, f.agreed, f.falseAlarms = 0, 0, min(f.falseAlarms+1, mostFalseAlarms)
	case !f.curve.converged && !f.fitsLast(s.Recent):
		f.agreed = 0
	default:
		f.agreed++
	}
	if f.agreed > f.falseAlarms {
		f.proven = max(f.proven, min(s.Overall-1/length.Seconds(), s.Recent))
	}
	f.evidence += next.accepted
	f.last = next
}

// fitsLast reports whether one limit could explain this 429 and the one before.
// A burst allowance can make the earlier count any amount higher, but a second
// holds at most two windows. After a false alarm, they must agree closely.
func (f *rateFinder) fitsLast(recent float64) bool {
	if f.falseAlarms == 0 {
		return recent <= 2*f.last.recent+1
	}
	return min(recent, f.last.recent)+1 >= consistent*max(recent, f.last.recent)
}

func (f *rateFinder) nextCurve(now time.Time) rateCurve {
	last := f.last
	// A few 429s among a few calls may all be random, so caution grows with the evidence.
	caution := math.Pow(min(f.evidence/enoughEvidence, 1), 2)
	climb := climbPauses * max(last.pause, time.Second)
	doubling := min(max(doublingPeriods*last.length, leastDoubling), mostDoubling)
	floor := max(min(last.accepted/last.length.Seconds(), last.ceiling), slowest)
	converged := f.agreed > f.falseAlarms && last.pause <= shortWait // no rate limit takes longer to clear
	if !converged {                                                  // the period may have been mostly idle
		floor = max(floor, last.ceiling/2)
	}
	if f.falseAlarms > 0 && f.agreed == 0 { // do not be slowed by 429s that look random
		floor = max(floor, backOff*f.curve.floor)
	}
	return rateCurve{
		from:      now,
		floor:     floor,
		ceiling:   last.ceiling,
		converged: converged,
		climb:     time.Duration(caution * float64(climb)),
		doubling:  max(time.Duration(caution*float64(doubling)), searchDoubling),
	}
}
