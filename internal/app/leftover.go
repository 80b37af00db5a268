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
type leftovers struct {
	// queued gives the place in the stream of the last message under each name, and wanted the places that the input has.
	queued  map[hash]uint64
	wanted  map[uint64]bool
	pending int64
}

// findLeftovers returns nil if the batch's unfinished work is under the run's own version.
func (r *Run) findLeftovers(ctx context.Context, batch BatchSummary) (*leftovers, error) {
	if pinned, err := r.ledger.Reports.PinnedVersion(ctx, batch.ID); err != nil || pinned == "" || pinned == r.task.Version.ID {
		return nil, err
	}
	l := &leftovers{queued: map[hash]uint64{}, wanted: map[uint64]bool{}, pending: batch.Open}
	err := r.queue.Scan(ctx, r.address, r.worker.MaxTextBytes, func(m jobs.Queued) {
		if m.Pinned && m.Wakes == 0 {
			for _, name := range namesOf(m.Message) {
				l.queued[name] = max(l.queued[name], m.Sequence)
			}
		}
	})
	if err != nil || len(l.queued) == 0 && l.pending == 0 {
		return nil, err
	}
	return l, nil
}

// excludeQueued takes a document of the input out of the count of queued messages.
func (l *leftovers) excludeQueued(m jobs.Message) {
	if l == nil {
		return
	}
	for _, name := range namesOf(m) {
		if place, ok := l.queued[name]; ok {
			l.wanted[place] = true
		}
	}
}

// excludePending takes a document of the input out of the count of pending jobs.
func (l *leftovers) excludePending() {
	if l != nil {
		l.pending--
	}
}

// count is a lower bound, since a job may be both queued and pending.
func (l *leftovers) count() int64 {
	if l == nil {
		return 0
	}
	unwanted := map[uint64]bool{}
	for _, place := range l.queued {
		if !l.wanted[place] {
			unwanted[place] = true
		}
	}
	return max(int64(len(unwanted)), l.pending)
}
