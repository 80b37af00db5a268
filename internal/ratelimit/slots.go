package ratelimit

import (
	"math"
	"time"
)

const (
	initialSlots = 8
	// slotDoubling is how fast the ramp opens. It goes by time, so that calls that
	// never return cannot hold it back, and smoothly, so that a 429 stops it
	// before many more calls have left.
	slotDoubling = 100 * time.Millisecond
)

// slots bounds the calls in flight: by the setting, by a ramp that opens after
// the start and after each interruption, and by the provider's own bound.
type slots struct {
	most     int
	inFlight int

	round   int     // counts the ramp's restarts
	inRound int     // calls in flight that started in this round
	ramp    float64 // the most of those allowed
	// pressedAt is when the ramp was found to hold a call back; zero if it does not.
	pressedAt time.Time

	crowd crowd
}

// slot is one call's place.
type slot struct {
	round  int
	beside int // calls in flight when this one started
}

func newSlots(most int) slots {
	return slots{most: most, ramp: initialSlots}
}

// join keeps the first calls of workers that start together from adding up to a burst.
func (s *slots) join(peers int) { s.ramp = max(1, s.ramp/float64(1+peers)) }

// grow opens the ramp for the time that it has held a call back.
func (s *slots) grow(now time.Time) {
	if !s.pressedAt.IsZero() {
		s.ramp = min(s.ramp*math.Exp2(float64(now.Sub(s.pressedAt))/float64(slotDoubling)), float64(s.most))
		s.pressedAt = time.Time{}
	}
}

// delay is how long until a slot is free, if no call ends first.
func (s *slots) delay(now time.Time) time.Duration {
	if s.inFlight >= s.most {
		return never
	}
	if s.crowd.full(now, s.inFlight) {
		return time.Second // the bound rises with time
	}
	needed := float64(s.inRound + 1)
	if needed <= s.ramp {
		return 0
	}
	s.pressedAt = now
	return time.Duration(math.Log2(needed/s.ramp)*float64(slotDoubling)) + time.Microsecond
}

func (s *slots) take() slot {
	taken := slot{round: s.round, beside: s.inFlight}
	s.inFlight++
	s.inRound++
	s.crowd.saw(s.inFlight)
	return taken
}

func (s *slots) release(held slot) {
	s.inFlight--
	if held.round == s.round {
		s.inRound--
	}
}

// refused notes a 429.
func (s *slots) refused(held slot) {
	if held.round == s.round {
		s.crowd.refused(held.beside)
	}
}

// resume starts small after a pause, and with one call if the last round got none through.
func (s *slots) resume(anyAccepted bool) {
	if anyAccepted {
		s.restart(initialSlots)
	} else {
		s.restart(1)
	}
}

func (s *slots) restart(ramp float64) {
	s.round++
	s.inRound, s.ramp, s.pressedAt = 0, ramp, time.Time{}
}
