package app

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"winnow/internal/extract"
	"winnow/internal/store"
)

// manifest lists a run's documents in input order.
type manifest struct {
	ledger  *store.Store
	batch   BatchSummary
	started time.Time

	// mu lets the printer take entries while others are added.
	mu      sync.Mutex
	entries spool[entry]
	// replaces says that the documents which would replace others were submitted.
	replaces bool
	// revises says that a message for an existing job is on its way, and may change an outcome from before the run.
	revises atomic.Bool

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
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.entries.add(e)
}

func (m *manifest) take(n int) ([]entry, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.entries.take(n)
}

// hadEnded reports whether a document had its outcome before the run began.
func (m *manifest) hadEnded(o Outcome) bool {
	return o.Status != extract.Queued && o.Status != extract.Pending && o.FinishedAt.Before(m.started)
}

func (m *manifest) count() Count {
	return Count{Total: m.total.Load(), EndedBefore: m.endedBefore.Load(), Complete: m.complete.Load()}
}

// isDecided reports whether it is known which of the listed documents will be done again.
func (m *manifest) isDecided() bool { return m.batch.Ended+m.batch.Open == 0 || m.complete.Load() }

// mayChange reports whether a document could have another outcome by the end of the run.
// A person may answer for one that is waiting, or resume one that is cancelled.
func (m *manifest) mayChange(o Outcome) bool {
	return o.Status != extract.Succeeded && o.Status != extract.Rejected || o.Unsure.InFlight > 0 || m.revises.Load() && m.hadEnded(o)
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
