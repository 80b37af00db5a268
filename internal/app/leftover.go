package app

import (
	"context"
	"errors"

	"winnow/internal/jobs"
)

var errLeftovers = errors.New("the batch has unfinished documents that were started under another version of the task. " +
	"Finish them under that version, or give another --batch")

// leftovers counts the work that an earlier run left unfinished under another version of the
// task, and that is not in this run's input. This run would do it, and not as it was asked for.
// The zero value has none.
type leftovers struct {
	// sequenceOf gives the stream sequence of the last message under each name.
	sequenceOf map[hash]uint64
	// queued holds those sequences, and pending counts the jobs, that the input has not matched so far.
	queued  map[uint64]bool
	pending int64
}

// findLeftovers finds none if the batch's unfinished work is under the run's own version.
func (r *Run) findLeftovers(ctx context.Context, batch BatchSummary) (leftovers, error) {
	if pinned, err := r.ledger.Reports.PinnedVersion(ctx, batch.ID); err != nil || pinned == "" || pinned == r.task.Version.ID {
		return leftovers{}, err
	}
	l := leftovers{sequenceOf: map[hash]uint64{}, queued: map[uint64]bool{}, pending: batch.Open}
	err := r.queue.Scan(ctx, r.address, r.worker.MaxTextBytes, func(m jobs.Queued) {
		if m.Pinned && m.Wakes == 0 {
			for _, name := range namesOf(m.Message) {
				l.sequenceOf[name] = max(l.sequenceOf[name], m.Sequence)
			}
		}
	})
	for _, sequence := range l.sequenceOf {
		l.queued[sequence] = true
	}
	return l, err
}

// excludeQueued takes a document of the input out of the count of queued messages.
func (l *leftovers) excludeQueued(m jobs.Message) {
	if len(l.queued) == 0 {
		return // which saves hashing its names
	}
	for _, name := range namesOf(m) {
		delete(l.queued, l.sequenceOf[name])
	}
}

// count is a lower bound, since a job may be both queued and pending.
func (l *leftovers) count() int64 { return max(int64(len(l.queued)), l.pending) }
