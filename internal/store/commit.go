package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"winnow/internal/store/internal/db"
	"winnow/internal/wait"
)

// A group is bounded so that a commit stays short and a split stays cheap.
const (
	maxGroupWrites = 1024
	maxGroupBytes  = 16 << 20
)

// write is one caller's part of a commit. One of its operations is set, or both complete and release, or both begin and other.
type write struct {
	submit   *claimWrite
	resubmit *claimWrite
	wake     *claimWrite
	begin    *beginWrite
	complete *Completion
	release  *releaseWrite
	// other queues a statement that touches the rows of one claimed job only, or locks its jobs first.
	other func(*pgx.Batch)

	bytes int
	done  chan error
}

// commit returns when a write is durable. If ctx ends first, it may still become so.
func (s *Store) commit(ctx context.Context, w *write) error {
	for {
		err := s.commitOnce(ctx, w)
		if err == nil || ctx.Err() != nil || classify(err) != unexpected || !s.hasWorker.Load() {
			return err
		}
		// The write may hold a reply that is paid for. It waits here, where it holds up no other.
		s.logThrottled("a job cannot be stored, and is kept until it can", err)
		if err := wait.For(ctx, slowRetryPause); err != nil {
			return err
		}
	}
}

func (s *Store) commitOnce(ctx context.Context, w *write) error {
	w.done = make(chan error, 1)
	select {
	case s.writes <- w:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	select {
	case err := <-w.done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// commitLoop commits whatever gathered during the previous commit. With no
// timer, a lone write is not delayed, and groups grow just as load does.
func (s *Store) commitLoop(ctx context.Context) {
	for {
		select {
		case first := <-s.writes:
			s.commitGroup(ctx, s.gather(first))
		case <-ctx.Done():
			return
		}
	}
}

func (s *Store) gather(first *write) []*write {
	group := []*write{first}
	for bytes := first.bytes; len(group) < maxGroupWrites && bytes < maxGroupBytes; {
		select {
		case w := <-s.writes:
			group, bytes = append(group, w), bytes+w.bytes
		default:
			return group
		}
	}
	return group
}

// commitGroup halves a group that may have failed because of one row, until that row fails alone.
func (s *Store) commitGroup(ctx context.Context, group []*write) {
	err := s.retry(ctx, s.groupWaitsFor, func(ctx context.Context) error {
		return s.pool.SendBatch(ctx, s.statements(group)).Close()
	})
	if err != nil && ctx.Err() == nil && classify(err).mayBeOneRow() && len(group) > 1 {
		s.commitGroup(ctx, group[:len(group)/2])
		s.commitGroup(ctx, group[len(group)/2:])
		return
	}
	for _, w := range group {
		w.done <- err
	}
	if slices.ContainsFunc(group, func(w *write) bool { return w.release != nil && w.release.End != nil || w.resubmit != nil }) {
		s.NoteChange()
	}
}

// groupWaitsFor says which failures hold up every write, so that no call starts whose reply could not be stored.
func (s *Store) groupWaitsFor(f failure) bool { return !f.mayBeOneRow() && s.waitsFor(f) }

// Workers write one at a time to a batch that has a budget or a breaker on quality.
// A cancelled batch is locked too, so that [Store.Resume] misses no job, and so
// is one that gets a batched request, so that a change of its deadline misses none.
const lockLimitedBatches = `
	SELECT FROM winnow_private.batch
	WHERE id = ANY($1) AND (budget_usd IS NOT NULL OR recent_window IS NOT NULL OR state = 'cancelled' OR id = ANY($2))
	ORDER BY id FOR NO KEY UPDATE`

// statements builds a group's transaction, which is sent in one round trip.
// Completions go before new attempts, which may need the budget that they free.
func (s *Store) statements(group []*write) *pgx.Batch {
	var (
		submits, claims   []*claimWrite
		begins            []*beginWrite
		completions       []*Completion
		releases          []*releaseWrite
		batches, batching []BatchID
	)
	for _, w := range group {
		if w.complete != nil {
			completions = append(completions, w.complete)
		}
		switch {
		case w.submit != nil:
			submits, claims = append(submits, w.submit), append(claims, w.submit)
		case w.resubmit != nil:
			claims = append(claims, w.resubmit)
		case w.begin != nil:
			begins, batches = append(begins, w.begin), append(batches, w.begin.job.Batch)
			if w.begin.Call.Batched {
				batching = append(batching, w.begin.job.Batch)
			}
		case w.release != nil:
			releases, batches = append(releases, w.release), append(batches, w.release.job.Batch)
		}
	}

	b := &pgx.Batch{}
	b.Queue(db.PlanByKey)
	if len(batches) > 0 {
		slices.Sort(batches)
		b.Queue(s.sql(lockLimitedBatches), slices.Compact(batches), slices.Compact(batching))
	}
	s.queueCompletions(b, completions)
	s.queueBatchedResults(b, completions)
	s.queueReleases(b, releases)
	s.queueMissedResults(b, releases)
	s.queueWaits(b, releases)
	s.queueGrowths(b, releases)
	s.queueReadings(b, releases)
	s.queueScores(b, releases)
	s.queueBegins(b, begins)
	s.queueSubmits(b, submits)
	for _, w := range group {
		switch {
		case w.resubmit != nil:
			s.queueResubmit(b, w.resubmit)
		case w.wake != nil:
			s.queueWake(b, w.wake)
		case w.other != nil:
			w.other(b)
		}
	}
	s.queueOriginals(b, claims)
	return b
}
