package worker

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"winnow/internal/jobs"
)

// unackedMessages is the messages that a feed holds. It keeps their ack timers from running
// out, however long a gate, a model or the database takes.
type unackedMessages struct {
	mu       sync.Mutex
	messages map[*jobs.Delivery]struct{}
	ackWait  time.Duration
}

func (u *unackedMessages) add(d *jobs.Delivery) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.messages == nil {
		u.messages = map[*jobs.Delivery]struct{}{}
	}
	u.messages[d] = struct{}{}
}

func (u *unackedMessages) remove(d *jobs.Delivery) {
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.messages, d)
}

func (u *unackedMessages) size() int {
	u.mu.Lock()
	defer u.mu.Unlock()
	return len(u.messages)
}

func (u *unackedMessages) setAckWait(d time.Duration) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.ackWait = d
}

func (u *unackedMessages) keepAlive(ctx context.Context) {
	const tick = 50 * time.Millisecond // short, since the ack wait is the consumer's and may change
	for last := time.Now(); sleep(ctx, tick, nil); {
		var due []*jobs.Delivery
		u.mu.Lock()
		if time.Since(last) >= u.ackWait/3 {
			due, last = slices.Collect(maps.Keys(u.messages)), time.Now()
		}
		u.mu.Unlock()
		for _, d := range due {
			d.InProgress()
		}
	}
}
