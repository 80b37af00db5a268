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
	// A settled pace takes doublingEpochs times its last epoch to double, within
	// these bounds. The first 5% take over a third of that time.
	doublingEpochs              = 3
	leastDoubling, mostDoubling = time.Minute, 10 * time.Minute
	// memory is how soon a 429 must follow the last pause to confirm it: two windows of a minute.
	memory = 2 * time.Minute
	// conviction is how many calls a limit must be seen to hold for before it is probed slowly.
	conviction = 40
	// contradiction is the part of a proven rate below which a 429 cannot be about our pace.
	contradiction = 0.8
	// miscount is by how many calls one second's count may fall short of the limit.
	miscount = 3
	// mostDoubt bounds the extra 429s that it takes to find a real limit among random ones.
	mostDoubt = 3
	// beyondChance is how long nothing must get through to dispel all doubt.
	beyondChance = 5 * time.Second
	// slowest keeps a pace from stalling: one call a minute.
	slowest = 1.0 / 60
)

// learning finds the fleet's request rate from 429s alone.
//
// Each epoch brackets the provider's limit. What was accepted over all of it, the
// pause included, is a floor; what was accepted just before the 429 is a ceiling.
// Workers add up their samples during the pause, so that all draw the same curve.
type learning struct {
	curve curve
	// proven is the best floor since the pace settled: a rate that the provider does allow.
	proven float64
	// evidence counts the calls accepted since the first 429 in a long while.
	evidence float64
	// agreed counts the 429s in a row that fit one limit, after the first. It must
	// pass doubt, the number of times that a settled pace has proved to be no help.
	agreed, doubt int
	// last is the latest epoch in which calls were accepted.
	last lesson
	// others is what peers have told of the epoch that is ending.
	others testimony
}

// lesson is what an epoch showed of the whole fleet.
type lesson struct {
	accepted        float64
	length, pause   time.Duration
	lately, ceiling float64
}

// testimony is the sum of some peers' samples.
type testimony struct {
	Sample
	witnesses int
	// silent is the share held by peers that gave none.
	silent float64
}

// settledPace is the pace if it is worth passing to a new worker, and otherwise 0.
func (l *learning) settledPace(now time.Time) float64 {
	if pace := l.curve.at(now); l.curve.settled && pace != unlimited {
		return pace
	}
	return 0
}

// adopt starts from the highest pace that a live peer has found, if any.
func (l *learning) adopt(now time.Time, peers []Peer) {
	for _, p := range peers {
		if p.live() && p.Pace > l.curve.ceiling {
			l.curve = curve{from: now, floor: p.Pace, ceiling: p.Pace, settled: true, doubling: leastDoubling}
		}
	}
}

// listen takes the peers' samples. During a pause it keeps the fullest set, since
// a peer whose pause ends before ours stops reporting one.
func (l *learning) listen(peers []Peer, struck bool) {
	var t testimony
	for _, p := range peers {
		switch {
		case !p.live():
		case p.Sample == nil || !struck:
			t.silent += p.Share
		default:
			t.witnesses++
			t.Overall += p.Sample.Overall
			t.Lately += p.Sample.Lately
		}
	}
	if t.witnesses >= l.others.witnesses {
		l.others = t
	}
}

// dismiss forgets the samples of an epoch that has ended.
func (l *learning) dismiss() { l.others = testimony{silent: l.others.silent} }

// resume draws the next curve from an epoch whose pause ended at the given time.
func (l *learning) resume(now time.Time, e *epoch, end time.Time) {
	own, others := e.sample(end), l.others
	heard := max(1-others.silent, scrap)
	fleet := Sample{Overall: (own.Overall + others.Overall) / heard, Lately: (own.Lately + others.Lately) / heard}

	switch pause := end.Sub(e.struckAt); {
	case fleet.Lately > 0:
		l.learn(fleet, e.struckAt, max(e.length(end), time.Second), pause)
	case l.last.accepted > 0: // nothing got through, so the last pause has only grown longer
		l.last.length += pause
		l.last.pause += pause
		if l.doubt > 0 && l.last.pause > beyondChance {
			l.doubt, l.agreed = 0, 1
		}
	default:
		return
	}
	l.curve = l.draw(now)
}

func (l *learning) learn(s Sample, struckAt time.Time, length, pause time.Duration) {
	pace := l.curve.at(struckAt)
	next := lesson{
		accepted: s.Overall * length.Seconds(),
		length:   length,
		pause:    pause,
		lately:   s.Lately,
		ceiling:  max(backOff*min(s.Lately, pace), slowest),
	}
	switch {
	case struckAt.Sub(l.curve.from) > memory && pace > 2*s.Lately: // the first in a long while
		l.proven, l.evidence, l.doubt, l.agreed = 0, 0, 0, 0
	case min(max(pace, l.curve.ceiling), s.Lately+miscount) < contradiction*l.proven:
		// Refused well below a rate that has been kept up: slowing down is not helping.
		l.proven, l.agreed, l.doubt = 0, 0, min(l.doubt+1, mostDoubt)
	case !l.curve.settled && !l.fitsLast(s.Lately):
		l.agreed = 0
	default:
		l.agreed++
	}
	if l.agreed > l.doubt {
		l.proven = max(l.proven, min(s.Overall-1/length.Seconds(), s.Lately))
	}
	l.evidence += next.accepted
	l.last = next
}

// fitsLast reports whether one limit could explain this 429 and the one before.
// A burst allowance can make the earlier count any amount higher, but a second
// holds at most two windows. Once in doubt, we ask for close agreement.
func (l *learning) fitsLast(lately float64) bool {
	if l.doubt == 0 {
		return lately <= 2*l.last.lately+1
	}
	return min(lately, l.last.lately)+1 >= contradiction*max(lately, l.last.lately)
}

func (l *learning) draw(now time.Time) curve {
	last := l.last
	// A few 429s among a few calls may all be strays, so caution grows with the evidence.
	caution := math.Pow(min(l.evidence/conviction, 1), 2)
	climb := climbPauses * max(last.pause, time.Second)
	doubling := min(max(doublingEpochs*last.length, leastDoubling), mostDoubling)
	floor := max(min(last.accepted/last.length.Seconds(), last.ceiling), slowest)
	settled := l.agreed > l.doubt && last.pause <= shortWait // no rate limit takes longer to clear
	if !settled {                                            // the epoch may have been mostly idle
		floor = max(floor, last.ceiling/2)
	}
	if l.doubt > 0 && l.agreed == 0 { // do not be slowed by 429s that look random
		floor = max(floor, backOff*l.curve.floor)
	}
	return curve{
		from:     now,
		floor:    floor,
		ceiling:  last.ceiling,
		settled:  settled,
		climb:    time.Duration(caution * float64(climb)),
		doubling: max(time.Duration(caution*float64(doubling)), searchDoubling),
	}
}
