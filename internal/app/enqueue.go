package app

import (
	"context"
	"fmt"

	"winnow/internal/local"
)

// Submission publishes documents to a batch, for any worker to take.
type Submission struct {
	// NoCache asks the models about every document, whatever the caches hold.
	NoCache bool
	// Read is told the number of documents read so far.
	Read func(documents int64)

	follower     follower
	maxTextBytes int
	receipt      Receipt
}

// NewSubmission connects to the queue. With willWait it also connects to the ledger, if it has one, for [Submission.Wait].
func (p *Project) NewSubmission(ctx context.Context, address Address, willWait bool) (_ *Submission, err error) {
	// Workers on another NATS cannot be using a local database.
	withLedger := willWait && (p.settings.DatabaseURL != "" || p.settings.NATS.URL == "")
	if err := p.open(ctx, local.Need{NATS: true, Postgres: withLedger}); err != nil {
		return nil, err
	}
	if err := p.queue.Check(ctx); err != nil {
		return nil, err
	}
	s := &Submission{
		follower:     follower{queue: p.queue, ledger: p.ledger, address: address, flags: p.Flags()},
		maxTextBytes: int(p.settings.MaxTextBytes),
	}
	if withLedger {
		s.follower.before, err = p.ensureBatch(ctx, address)
	}
	return s, err
}

// Publish sends the whole input, or as much as it has read when stop ends.
// What it has sent is confirmed before it returns, unless abort ends too.
func (s *Submission) Publish(stop, abort context.Context, input Input) (_ Receipt, err error) {
	publisher := submitter{queue: s.follower.queue, address: s.follower.address, noCache: s.NoCache, maxTextBytes: s.maxTextBytes, read: s.Read}
	if s.receipt, err = publisher.submit(stop, abort, inChunks(stop, input)); err != nil {
		err = fmt.Errorf("%w. Run the same command again to send the rest: nothing is done twice", err)
	}
	return s.receipt, err
}

// HasWorker reports whether a running worker serves the batch.
func (s *Submission) HasWorker() bool { return s.follower.queue.HasWorker(s.follower.address) }

// HasLedger reports whether the outcomes can be read from here.
func (s *Submission) HasLedger() bool { return s.follower.ledger != nil }

// Wait returns nil when the published documents have all ended. It waits out an outage; what needs a person is an error.
func (s *Submission) Wait(ctx context.Context, progress func(Progress)) error {
	f := s.follower
	f.receipt, f.report = &s.receipt, progress
	f.count = func() Count { return Count{Total: s.receipt.Confirmed, Complete: true} }
	if err := f.follow(ctx, nil); err != nil {
		return fmt.Errorf("stopped waiting, and the documents stay queued: %w", err)
	}
	return nil
}
