package jobs

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// DropOrphans removes what has been in the object store for some time, with the markers of deleted objects.
// It does so only while the stream is empty, since it cannot tell cheaply which objects the messages name.
func (q *Queue) DropOrphans(ctx context.Context, age time.Duration) error {
	return q.withBucket(ctx, 0, func(ctx context.Context, b bucket) error {
		state, cutoff := b.CachedInfo().State, b.CachedInfo().TimeStamp.Add(-age)
		if state.Msgs == 0 || state.FirstTime.After(cutoff) {
			return nil
		}
		keep, err := b.firstAfter(ctx, cutoff)
		if err != nil {
			return err
		}
		stream, err := q.jobStream(ctx)
		if err != nil || stream.CachedInfo().State.Msgs > 0 {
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
		} else if msg == nil || msg.Time.After(cutoff) {
			newer = middle
		} else {
			older = middle
		}
	}
	return newer, nil
}
