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
	Path string
	// Repeat says that an earlier document of the input has the same id and text.
	Repeat bool
	// Replaces is the job whose place the document would take, if there is one.
	Replaces *store.Key
}

func (m *manifest) add(e entry) error {
	if !e.Repeat {
		m.total.Add(1)
	}
	return m.entries.add(e)
}

// hadEnded reports whether a document had its outcome before the run began.
func (m *manifest) hadEnded(o Outcome) bool {
	return o.Status != extract.Queued && o.Status != extract.Pending && o.FinishedAt.Before(m.started)
}

func (m *manifest) count() Count {
	return Count{Total: m.total.Load(), EndedBefore: m.endedBefore.Load(), Complete: m.complete.Load()}
}

// summarize prints every document's outcome, and adds them up.
func (m *manifest) summarize(ctx context.Context, emit func(Outcome) error) (RunSummary, error) {
	s := RunSummary{Reasons: map[extract.Reason]int64{}, Cost: cost.Zero, CostNow: cost.Zero}
	err := m.entries.eachChunk(func(entries []entry) error {
		outcomes, err := m.outcomes(ctx, entries)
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
				s.add(o, m.hadEnded(o))
			}
		}
		return nil
	})
	return s, err
}

func (m *manifest) outcomes(ctx context.Context, entries []entry) ([]Outcome, error) {
	contents := make([]store.Content, len(entries))
	for i, e := range entries {
		contents[i] = store.Content{Key: e.Key, Path: e.Path}
		if e.Replaces != nil && !m.replaces && m.complete.Load() {
			contents[i] = store.Content{Key: *e.Replaces} // a person has chosen to keep it
		}
	}
	keys, err := m.ledger.Keys(ctx, m.batch.ID, contents)
	if err != nil {
		return nil, err
	}
	outcomes, err := m.ledger.Reports.Outcomes(ctx, m.batch.ID, keys, m.started)
	if err != nil {
		return nil, err
	}
	return outcomes, m.ledger.Reports.AddMarks(ctx, m.batch.ID, outcomes)
}
