package app

import (
	"cmp"
	"context"
	"time"

	"winnow/internal/source"
)

// skipper keeps a run from publishing what its batch has already, as a queued message or as a
// job that needs none. Each message counts as a document to do, so a second copy would count twice.
// When in doubt it publishes the document, since a second copy never causes a second call.
type skipper struct {
	*Run
	batch   BatchSummary
	started time.Time
	queued  *queuedDocuments

	// lastSequence is the highest place in the stream of a message that stands for one of the run's documents.
	lastSequence uint64
	// revises says that some document may differ from the job of its id.
	revises bool
}

// newSkipper must be called before the run's worker starts.
func (r *Run) newSkipper(batch BatchSummary) *skipper {
	return &skipper{Run: r, batch: batch, started: time.Now(), queued: newQueuedDocuments()}
}

// filter returns the part of an input that has to be published.
func (s *skipper) filter(ctx context.Context, input chunks) chunks {
	// The stream is read first: a job is in the ledger before its message is gone.
	err := s.queue.Scan(ctx, s.address, s.worker.MaxTextBytes, s.queued.add)
	if err != nil || len(s.queued.copies) == 0 && s.batch.Open+s.batch.Ended == 0 {
		s.revises = err != nil
		return input
	}
	return func(yield func([]source.Document, error) bool) {
		for docs, err := range input {
			missing, asleep := s.missing(ctx, docs)
			if !yield(missing, cmp.Or(err, s.wake(ctx, asleep))) {
				return
			}
		}
	}
}

// missing returns the documents that the batch does not have already, and the
// pending jobs of those which have no body to be published again.
func (s *skipper) missing(ctx context.Context, docs []source.Document) (missing []source.Document, asleep []int64) {
	messages, contents := describe(docs, s.worker.MaxTextBytes)
	latest, err := s.ledger.CompareWithLatest(ctx, s.batch.ID, contents, time.Since(s.started))
	for i, m := range messages {
		s.revises = s.revises || err != nil || latest[i].Job != 0 && !latest[i].Same
		has, sequence := false, uint64(0)
		if err == nil && !docs[i].Repeat {
			has, sequence = s.queued.has(m, contents[i].Digest, latest[i], s.NoCache)
		}
		switch {
		case has:
			s.lastSequence = max(s.lastSequence, sequence)
		case docs[i].Repeat:
			missing = append(missing, docs[i]) // the submitter counts it
		case !docs[i].Recalled:
			missing = append(missing, docs[i])
			s.queued.supersede(m)
		case err == nil && latest[i].Pending:
			asleep = append(asleep, latest[i].Job)
		}
	}
	return missing, asleep
}

func (s *skipper) wake(ctx context.Context, pending []int64) error {
	publisher := s.queue.Publisher(s.address)
	for _, job := range pending {
		if err := publisher.Wake(ctx, job); err != nil {
			return err
		}
	}
	err := publisher.Flush(ctx)
	s.lastSequence = max(s.lastSequence, publisher.LastSequence())
	return err
}
