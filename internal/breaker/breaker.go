// Package breaker is the circuit breaker of every endpoint: models, tools and checkers.
//
// A closed breaker lets all calls through. An open one lets none through until its
// cooldown ends, and then one at a time, as a probe. Its owner decides which results
// open and close it, since that differs between a model and a tool.
package breaker

import "time"

// Breaker is closed in its zero value. Its owner does the locking and reads the clock.
type Breaker struct {
	// changes counts openings and closings.
	changes       int
	open, probing bool
	until         time.Time
	reason        string
}

// Ticket records the breaker's state when a call started, so that a late result can be recognised.
type Ticket struct{ changes int }

// Open opens the breaker, or starts another cooldown if it is open already.
func (b *Breaker) Open(until time.Time, reason string) {
	*b = Breaker{changes: b.changes + 1, open: true, until: until, reason: reason}
}

// Close reports whether the breaker was open.
func (b *Breaker) Close() bool {
	if !b.open {
		return false
	}
	*b = Breaker{changes: b.changes + 1}
	return true
}

// IsOpen is true from Open to Close, even when a probe may start.
func (b *Breaker) IsOpen() bool { return b.open }

// Reason is what Open was given, or "" while the breaker is closed.
func (b *Breaker) Reason() string { return b.reason }

// Blocks reports whether no call may start now. until is the end of the cooldown,
// or zero if it is a probe in flight that blocks the others.
func (b *Breaker) Blocks(now time.Time) (blocked bool, until time.Time) {
	if now.Before(b.until) {
		return true, b.until
	}
	return b.probing, time.Time{}
}

// Enter starts a call that the breaker does not block. It is the probe if the breaker is open.
func (b *Breaker) Enter() Ticket {
	b.probing = b.open
	return Ticket{b.changes}
}

// Leave ends any call. If that was a probe and proved nothing, another may start.
func (b *Breaker) Leave(t Ticket) {
	if b.IsCurrent(t) {
		b.probing = false
	}
}

// IsCurrent reports whether the breaker has neither opened nor closed since the call started.
func (b *Breaker) IsCurrent(t Ticket) bool { return t.changes == b.changes }

// OpenedDuring reports whether the breaker's one change since the call started was to open.
func (b *Breaker) OpenedDuring(t Ticket) bool { return b.open && t.changes == b.changes-1 }
