package app

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"winnow/internal/local"
	"winnow/internal/source"
	"winnow/internal/store"
	"winnow/internal/worker"
)

// Submission publishes documents to a batch, for any worker to take.
type Submission struct {
	// NoCache asks the models about every document, whatever the caches hold.
	NoCache bool
	// Read is told the number of documents read so far.
	Read func(documents int64)

	services     *services
	reader       *source.Reader
	unanswered   atomic.Bool
	follower     follower
	maxTextBytes int
	receipt      Receipt
}

// NewSubmission connects to the queue. It also connects to the ledger, if it has one,
// to wait or to find out which objects in a bucket need not be downloaded.
func (p *Project) NewSubmission(ctx context.Context, address Address, reader *source.Reader, willWait bool) (_ *Submission, err error) {
	// Workers on another NATS cannot be using a local database.
	withLedger := (willWait || reader.HasBucket()) && (p.settings.DatabaseURL != "" || p.settings.NATS.URL == "")
	if err := p.open(ctx, local.Need{NATS: true, Postgres: withLedger}); err != nil {
		return nil, err
	}
	if err := p.queue.Check(ctx); err != nil {
		return nil, err
	}
	s := &Submission{
		services:     p.services,
		reader:       reader,
		follower:     follower{queue: p.queue, ledger: p.ledger, address: address, flags: p.Flags()},
		maxTextBytes: int(p.settings.MaxTextBytes),
	}
	if withLedger {
		s.follower.before, err = p.ensureBatch(ctx, address)
	}
	return s, err
}

// askWorkers is for a submission that has no ledger. Once no worker answers, all that is left is downloaded.
func (s *Submission) askWorkers(ctx context.Context) askLedger {
	return func(request store.ObjectRequest) (store.ObjectAnswer, error) {
		if !s.unanswered.Load() {
			answer, err := worker.AskAboutObjects(ctx, s.follower.queue, s.follower.address, request)
			if err == nil {
				return answer, nil
			}
			s.unanswered.Store(true)
		}
		return request.Unknown(), context.Cause(ctx)
	}
}

// WasUnanswered reports whether objects were downloaded because there was neither a ledger nor a worker to ask about them.
func (s *Submission) WasUnanswered() bool { return s.unanswered.Load() }

// Publish sends the whole input, or as much as it has read when stop ends.
// What it has sent is confirmed before it returns, unless abort ends too.
func (s *Submission) Publish(stop, abort context.Context) (_ Receipt, err error) {
	ask := s.askWorkers(stop)
	if s.HasLedger() {
		ask = s.services.askOwnLedger(stop, s.follower.before.ID)
	}
	objects, err := s.services.recallObjects(stop, s.reader, s.follower.address, ask, s.NoCache)
	if err != nil {
		return Receipt{}, err
	}
	publisher := submitter{queue: s.follower.queue, address: s.follower.address, noCache: s.NoCache, maxTextBytes: s.maxTextBytes, read: s.Read}
	if s.receipt, err = publisher.submit(stop, abort, objects.remember(inChunks(stop, s.reader.Documents()))); err != nil && !errors.As(err, new(InputError)) {
		err = fmt.Errorf("%w. Run the same command again to send the rest: nothing is done twice", err)
	}
	if objects != nil {
		s.receipt.LastSequence = max(s.receipt.LastSequence, objects.lastSequence.Load())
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
