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

func (h *unackedMessages) add(d *jobs.Delivery) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.messages == nil {
		h.messages = map[*jobs.Delivery]struct{}{}
	}
	h.messages[d] = struct{}{}
}

func (h *unackedMessages) remove(d *jobs.Delivery) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.messages, d)
}

func (h *unackedMessages) size() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.messages)
}

func (h *unackedMessages) setAckWait(d time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.ackWait = d
}

func (h *unackedMessages) keepAlive(ctx context.Context) {
	const tick = 50 * time.Millisecond // short, since the ack wait is the consumer's and may change
	for last := time.Now(); sleep(ctx, tick, nil); {
		var due []*jobs.Delivery
		h.mu.Lock()
		if time.Since(last) >= h.ackWait/3 {
			due, last = slices.Collect(maps.Keys(h.messages)), time.Now()
		}
		h.mu.Unlock()
		for _, d := range due {
			d.InProgress()
		}
	}
}
