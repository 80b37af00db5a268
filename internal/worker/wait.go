package worker

import (
	"context"
	"time"
)

// pollEvery is how often the worker looks at the batches, and how often a waiting job decides again.
const pollEvery = 250 * time.Millisecond

// sleep waits for d, or until signal or the end of ctx. It reports whether ctx is still live.
func sleep(ctx context.Context, d time.Duration, signal <-chan struct{}) bool {
	select {
	case <-time.After(d):
	case <-signal:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// notify leaves a signal on a channel of capacity 1, unless one is there already.
func notify(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

// nextPoll is how long to sleep towards the end of a wait, which is zero if it is not known.
func nextPoll(until time.Time) time.Duration {
	if until.IsZero() {
		return pollEvery
	}
	return min(pollEvery, time.Until(until))
}
