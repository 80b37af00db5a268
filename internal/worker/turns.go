package worker

import (
	"slices"
	"time"
)

// waitingBatches lists each task's batches that wait for a turn, the one that has waited longest first.
type waitingBatches map[string][]*trackedBatch

func oldestFirst(a, b *trackedBatch) int { return a.since.Compare(b.since) }

func findWaiting(batches []*trackedBatch) waitingBatches {
	w := waitingBatches{}
	for _, b := range batches {
		if b.feed == nil && b.messages > 0 && b.mayGoOn() {
			w[b.address.Task] = append(w[b.address.Task], b)
		}
	}
	for _, ofTask := range w {
		slices.SortFunc(ofTask, oldestFirst)
	}
	return w
}

// next takes the first batch of the task that has the fewest feeds, so that a task with
// thousands of batches holds up no other. It returns nil if none waits.
func (w waitingBatches) next(feedsByTask map[string]int) *trackedBatch {
	var first *trackedBatch
	for task, ofTask := range w {
		if first == nil || feedsByTask[task] < feedsByTask[first.address.Task] ||
			feedsByTask[task] == feedsByTask[first.address.Task] && ofTask[0].since.Before(first.since) {
			first = ofTask[0]
		}
	}
	if first != nil {
		task := first.address.Task
		if w[task] = w[task][1:]; len(w[task]) == 0 {
			delete(w, task)
		}
	}
	return first
}

// demand is how many feeds the batches could use. A task that is stalled needs only
// one: that is enough to learn when it can go on, and to reach its cancelled batches.
func (w waitingBatches) demand(stalls map[string]string) (n int) {
	for task, ofTask := range w {
		if stalls[task] != "" {
			n++
		} else {
			n += len(ofTask)
		}
	}
	return n
}

// endTurns marks the feeds that are to end: those that have nothing to do, and enough of the oldest to cover
// the shortage of feeds. A feed that is slow to end, because of a long call, does not count towards that.
func endTurns(feeding []*trackedBatch, shortage int, now time.Time) {
	slices.SortFunc(feeding, oldestFirst)
	contended := shortage > 0
	for _, b := range feeding {
		isEnding := !b.endingSince.IsZero()
		idle := b.messages == 0 && (contended || now.Sub(b.lastWork) > feedIdleLife)
		switch {
		case isEnding && contended && now.Sub(b.endingSince) > turnLength:
		case !b.mayGoOn() || idle || shortage > 0 && now.Sub(b.since) > turnLength:
			if shortage--; !isEnding {
				b.endingSince = now
			}
		default:
			b.endingSince = time.Time{}
		}
	}
}
