package app

import (
	"context"
	"sync/atomic"
	"time"

	"winnow/internal/cost"
	"winnow/internal/extract"
	"winnow/internal/store"
)

// manifest lists a run's documents in input order.
type manifest struct {
	ledger  *store.Store
	batch   BatchSummary
	started time.Time

	entries spool[entry]
	// replaces says that the documents which would replace others were submitted.
	replaces bool

	total, endedBefore atomic.Int64
	complete           atomic.Bool
}

type entry struct {
	store.Key
	// Path is that of the file which the document is, or empty.
	Path   string
	Repeat bool
	// Replaces is the job whose place the document would take, if there is one.
	Replaces *store.Key
}

func (l *manifest) add(e entry) error {
	if !e.Repeat {
		l.total.Add(1)
	}
	return l.entries.add(e)
}

func (l *manifest) hadEnded(o Outcome) bool {
	return o.Status != extract.Queued && o.Status != extract.Pending && o.FinishedAt.Before(l.started)
}

func (l *manifest) count() Count {
	return Count{Total: l.total.Load(), EndedBefore: l.endedBefore.Load(), Complete: l.complete.Load()}
}

// account prints every document's outcome, and adds them up.
func (l *manifest) account(ctx context.Context, emit func(Outcome) error) (Statement, error) {
	s := Statement{Reasons: map[extract.Reason]int64{}, Cost: cost.Zero, CostNow: cost.Zero}
	err := l.entries.eachChunk(func(entries []entry) error {
		outcomes, err := l.outcomes(ctx, entries)
		if err != nil {
			return err
		}
		for i, o := range outcomes {
			if err := emit(o); err != nil {
				return err
			}
			if entries[i].Repeat {
				s.Repeats++
			} else {
				s.add(o, l.hadEnded(o))
			}
		}
		return nil
	})
	return s, err
}

func (l *manifest) outcomes(ctx context.Context, entries []entry) ([]Outcome, error) {
	contents := make([]store.Content, len(entries))
	for i, e := range entries {
		contents[i] = store.Content{Key: e.Key, Path: e.Path}
		if e.Replaces != nil && !l.replaces && l.complete.Load() {
			contents[i] = store.Content{Key: *e.Replaces} // a person has chosen to keep it
		}
	}
	keys, err := l.ledger.Keys(ctx, l.batch.ID, contents)
	if err != nil {
		return nil, err
	}
	return l.ledger.Reports.Outcomes(ctx, l.batch.ID, keys, l.started)
}
