package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

// The size that a stream is given where the account demands one.
const (
	// maxReservation is no power of two, so that halving it does not use up a server's round limit exactly.
	maxReservation = 6 << 30
	minReservation = 1 << 20
)

const (
	maxBytesRequired jetstream.ErrorCode = 10113
	notEnoughStorage jetstream.ErrorCode = 10047
	noSuitablePeers  jetstream.ErrorCode = 10005
)

func (q *Queue) jobStream(ctx context.Context) (jetstream.Stream, error) {
	stream, err := q.js.Stream(ctx, q.name)
	if err != nil {
		return nil, fmt.Errorf("reading the stream: %w", err)
	}
	return stream, nil
}

func (q *Queue) ensureStream(ctx context.Context) error {
	_, err := q.js.Stream(ctx, q.name)
	if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	return q.createStream(ctx, jetstream.StreamConfig{
		Name:      q.name,
		Subjects:  []string{q.prefix + ">"},
		Retention: jetstream.WorkQueuePolicy,
		Storage:   jetstream.FileStorage,
		Replicas:  q.replicas,
		// At a limit the publisher gets an error; the default would drop old jobs silently.
		Discard: jetstream.DiscardNew,
	})
}

// createStream gives a stream a size only if the account demands one. Another command may be quicker.
func (q *Queue) createStream(ctx context.Context, config jetstream.StreamConfig) error {
	_, err := q.js.CreateStream(ctx, config)
	if hasCode(err, maxBytesRequired) {
		var account *jetstream.AccountInfo
		if account, err = q.js.AccountInfo(ctx); err != nil {
			return err
		}
		err = createLargest(ctx, q.js, account, config)
	}
	if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return nil
	}
	return err
}

// createLargest gives a new stream its [reservation], or less if the server lacks that. The server's own limit cannot be asked for.
func createLargest(ctx context.Context, js jetstream.JetStream, account *jetstream.AccountInfo, config jetstream.StreamConfig) error {
	for config.MaxBytes = reservation(account, config.Replicas); ; config.MaxBytes /= 2 {
		if _, err := js.CreateStream(ctx, config); !lacksStorage(err) || config.MaxBytes < 2*minReservation {
			return err
		}
	}
}

func lacksStorage(err error) bool {
	return hasCode(err, notEnoughStorage) || hasCode(err, noSuitablePeers) && strings.Contains(err.Error(), "insufficient storage")
}

// reservation is half of what an account has left, so that its next stream has room too.
func reservation(account *jetstream.AccountInfo, replicas int) int64 {
	tier, tiered := account.Tiers[fmt.Sprint("R", replicas)]
	if tiered {
		replicas = 1 // a tier's limit counts one copy
	} else {
		tier = account.Tier
	}
	size := int64(maxReservation)
	if limit := tier.Limits.MaxStore; limit >= 0 {
		size = min(size, (limit-int64(max(tier.ReservedStore, tier.Store)))/int64(2*replicas))
	}
	if limit := tier.Limits.StoreMaxStreamBytes; limit > 0 {
		size = min(size, limit)
	}
	return max(size, 1)
}

// UnsafeError says that a stream's settings can lose documents silently, and how to fix that.
type UnsafeError struct {
	message string
	// DrainFirst says that the stream must be recreated, and that a worker can empty it beforehand.
	DrainFirst bool
}

func (e UnsafeError) Error() string { return e.message }

// Check returns an [UnsafeError] if the stream or the object store can lose documents.
func (q *Queue) Check(ctx context.Context) error {
	stream, err := q.jobStream(ctx)
	if err != nil {
		return err
	}
	ofJobs := checkJobStream(stream.CachedInfo().Config)
	objects, err := q.js.Stream(ctx, "OBJ_"+q.name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return ofJobs
	} else if err != nil {
		return fmt.Errorf("reading the object store: %w", err)
	}
	return cmp.Or(ofJobs, checkNoDataLoss(objects.CachedInfo().Config))
}

func checkJobStream(c jetstream.StreamConfig) error {
	if c.Retention != jetstream.WorkQueuePolicy {
		return UnsafeError{message: fmt.Sprintf("the stream %[1]s is not a work queue, so it does not keep each document just until it is done, "+
			"and that setting cannot be changed. `nats stream view %[1]s` shows what it holds. Remove it with `nats stream rm %[1]s` "+
			"and submit the documents again, or give another --namespace", c.Name)}
	}
	return checkNoDataLoss(c)
}

// checkNoDataLoss looks for settings under which a stream drops what it has confirmed.
func checkNoDataLoss(c jetstream.StreamConfig) error {
	var faults, flags []string
	note := func(found bool, fault, flag string) {
		if found {
			faults, flags = append(faults, fault), append(flags, flag)
		}
	}
	refusesNew := c.Discard == jetstream.DiscardNew
	note(c.MaxAge > 0, "has a maximum age of "+c.MaxAge.String(), "--max-age=0")
	note(!refusesNew && (c.MaxMsgs > 0 || c.MaxBytes > 0), "discards old messages when it is full", "--discard=new")
	note(c.MaxMsgsPerSubject > 0 && (!refusesNew || !c.DiscardNewPerSubject),
		"limits the messages of a subject", "--max-msgs-per-subject=-1")
	if faults != nil {
		return UnsafeError{message: fmt.Sprintf("the stream %s %s, so it can drop documents without a word. "+
			"Mend it with `nats stream edit %[1]s %[3]s`, which keeps what it holds", c.Name, strings.Join(faults, " and "), strings.Join(flags, " "))}
	}

	var fault string
	switch {
	case c.Storage != jetstream.FileStorage:
		fault = "is kept in memory"
	case c.PersistMode == jetstream.AsyncPersistMode:
		fault = "confirms messages before it has written them"
	default:
		return nil
	}
	return UnsafeError{DrainFirst: true, message: fmt.Sprintf("the stream %s %s, so it can lose documents when NATS stops, and that setting cannot be changed. "+
		"Let `winnow worker` finish what it holds, and remove it with `nats stream rm %[1]s`; the next command makes it anew", c.Name, fault)}
}
