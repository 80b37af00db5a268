package jobs

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// DropOrphans removes the objects, and the markers of deleted ones, that no message can name: those that had
// been in the store for some time when the oldest message in the stream was published or, if there is none, by now.
func (q *Queue) DropOrphans(ctx context.Context, age time.Duration) error {
	return q.withBucket(ctx, 0, func(ctx context.Context, b bucket) error {
		stream, err := q.jobStream(ctx)
		if err != nil {
			return err
		}
		cutoff := b.CachedInfo().TimeStamp.Add(-age)
		if queued := stream.CachedInfo().State; queued.Msgs > 0 {
			cutoff = queued.FirstTime.Add(-age)
		}
		if stored := b.CachedInfo().State; stored.Msgs == 0 || stored.FirstTime.After(cutoff) {
			return nil
		}
		keep, err := b.firstAfter(ctx, cutoff)
		if err != nil {
			return err
		}
		return b.Purge(ctx, jetstream.WithPurgeSequence(keep))
	})
}

// firstAfter finds the sequence from which all is newer than a time, which the oldest message must not be.
func (b bucket) firstAfter(ctx context.Context, cutoff time.Time) (uint64, error) {
	older, newer := b.CachedInfo().State.FirstSeq, b.CachedInfo().State.LastSeq+1
	for newer-older > 1 {
		middle := older + (newer-older)/2
		msg, err := nextMessage(ctx, b, "$O."+b.name+".>", middle)
		if err != nil {
			return 0, err
		}
		if msg == nil || msg.Time.After(cutoff) {
			newer = middle
		} else {
			older = middle
		}
	}
	return newer, nil
}
