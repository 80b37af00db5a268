package jobs

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
)

const deleteUnusedEvery = time.Second

// ResetConsumers makes every unacknowledged message deliverable at once, without
// waiting for its ack timer. It is for a worker that knows that it is alone.
func (q *Queue) ResetConsumers(ctx context.Context) error {
	return q.eachConsumer(ctx, func(name string) error { return q.deleteConsumer(ctx, name) })
}

// deleteUnusedConsumers deletes the consumers that nobody has open, and reports whether there were any.
// A process that has no consumer at all also asks the users of the others to close them soon.
func (q *Queue) deleteUnusedConsumers(ctx context.Context) bool {
	if !q.deletions.Allow() {
		return false
	}
	var (
		freed atomic.Bool
		asker string
	)
	if q.open.Load() == 0 {
		asker = q.id
	}
	_ = q.eachConsumer(ctx, func(name string) error { // the caller tries again soon
		if !q.isAnswered(q.requestSubject(name), asker) && q.deleteConsumer(ctx, name) == nil {
			freed.Store(true)
		}
		return nil
	})
	return freed.Load()
}

// eachConsumer visits the consumers of batches, several at a time.
func (q *Queue) eachConsumer(ctx context.Context, visit func(name string) error) error {
	stream, err := q.jobStream(ctx)
	if err != nil {
		return err
	}
	var names []string // listed first, since a deletion would shift the pages
	list := stream.ConsumerNames(ctx)
	for name := range list.Name() {
		if strings.HasPrefix(name, consumerPrefix) {
			names = append(names, name)
		}
	}
	var visits errgroup.Group
	visits.SetLimit(32)
	for _, name := range names {
		visits.Go(func() error { return visit(name) })
	}
	return errors.Join(visits.Wait(), list.Err())
}

func (q *Queue) deleteConsumer(ctx context.Context, name string) error {
	if err := q.js.DeleteConsumer(ctx, q.name, name); !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return err
	}
	return nil
}

// AckMark is how far a consumer had counted its messages as acknowledged.
type AckMark struct {
	created time.Time
	floor   uint64
}

// ResetIfStuck resets a batch's consumer if the stream still holds a message that the consumer
// counted as acknowledged at an earlier mark, and so would never deliver. A server that is killed or
// loses power can leave the two inconsistent. It returns the mark for the next call,
// which should come late enough for acknowledged messages to have been removed.
func (q *Queue) ResetIfStuck(ctx context.Context, address Address, earlier AckMark) (now AckMark, reset bool, err error) {
	name := consumerName(address)
	consumer, err := q.js.Consumer(ctx, q.name, name)
	if err != nil {
		return AckMark{}, false, fmt.Errorf("reading the consumer of %s: %w", address, err)
	}
	info := consumer.CachedInfo()
	now = AckMark{info.Created, info.AckFloor.Stream}
	if !now.created.Equal(earlier.created) {
		return now, false, nil
	}
	if passed, err := q.AckedUpTo(ctx, address, min(earlier.floor, now.floor)); passed || err != nil {
		return now, false, err
	}
	if err := q.js.DeleteConsumer(ctx, q.name, name); err != nil {
		return now, false, fmt.Errorf("resetting the consumer of %s: %w", address, err)
	}
	return AckMark{}, true, nil
}
