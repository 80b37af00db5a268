package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// The limits of a new stream of results, unless others are given.
const (
	defaultResultAge   = 7 * 24 * time.Hour
	defaultResultBytes = 1 << 30
)

// resultShare divides the storage that a stream could reserve, so that results never crowd out documents.
const resultShare = 4

// Retention is how much a stream of results keeps. Past either limit, the oldest go.
type Retention struct {
	// Age and Bytes are 0 for the default when they are given, and for no limit when they are reported.
	Age   time.Duration
	Bytes int64
}

// ResultStream describes the stream that keeps a namespace's results.
type ResultStream struct {
	Name, Subjects string
	Retention
	Messages uint64
}

// streamName has a character that no namespace has, so that it is never another's stream of jobs.
func (r *Results) streamName() string { return r.options.streamName() + "+RESULTS" }

// find returns the stream that captures the subjects, which may be one of the user's own, or nil.
func (r *Results) find(ctx context.Context) (jetstream.Stream, error) {
	name, err := r.js.StreamNameBySubject(ctx, r.subjects())
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return r.js.Stream(ctx, name)
}

// ensureStream leaves the settings of a stream that exists as they are.
func (r *Results) ensureStream(ctx context.Context, keep Retention) (jetstream.Stream, error) {
	stream, err := r.find(ctx)
	if stream != nil || err != nil {
		return stream, err
	}
	if stream, err = r.reserve(ctx); err != nil {
		return nil, err
	}
	config := stream.CachedInfo().Config
	if slices.Contains(config.Subjects, r.subjects()) { // another process was quicker
		return stream, nil
	}
	config.Subjects = []string{r.subjects()}
	keep.Age, keep.Bytes = cmp.Or(keep.Age, defaultResultAge), cmp.Or(keep.Bytes, min(defaultResultBytes, max(1, config.MaxBytes/resultShare)))
	return r.js.UpdateStream(ctx, keep.applyTo(config))
}

// reserve makes the stream with no subjects yet, and as large as it may be: that is the only way to learn a server's limit.
func (r *Results) reserve(ctx context.Context) (jetstream.Stream, error) {
	if stream, err := r.js.Stream(ctx, r.streamName()); !errors.Is(err, jetstream.ErrStreamNotFound) {
		return stream, err
	}
	account, err := r.js.AccountInfo(ctx)
	if err != nil {
		return nil, err
	}
	if most := account.Limits.MaxStreams; most > 0 && account.Streams == most-1 {
		if _, err := r.js.Stream(ctx, "OBJ_"+r.options.streamName()); err != nil {
			return nil, errors.New("the account may have only one more stream, which large documents need")
		}
	}
	config := jetstream.StreamConfig{Name: r.streamName(), Storage: jetstream.FileStorage, Replicas: r.options.Replicas}
	if err := createLargest(ctx, r.js, account, config); err != nil && !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return nil, err
	}
	return r.js.Stream(ctx, r.streamName())
}

func (k Retention) applyTo(config jetstream.StreamConfig) jetstream.StreamConfig {
	config.MaxAge, config.MaxBytes = cmp.Or(k.Age, config.MaxAge), cmp.Or(k.Bytes, config.MaxBytes)
	if config.MaxAge > 0 {
		config.Duplicates = min(config.Duplicates, config.MaxAge) // the server refuses a longer window
	}
	return config
}

// Stream describes the stream, after it has changed those of its limits that are given. It is nil if there is none yet.
func (r *Results) Stream(ctx context.Context, change Retention) (described *ResultStream, err error) {
	err = r.do(ctx, func(ctx context.Context) error {
		stream, err := r.find(ctx)
		if stream == nil {
			return err
		}
		if change != (Retention{}) {
			if name := stream.CachedInfo().Config.Name; name != r.streamName() {
				return fmt.Errorf("the stream %s is your own, and may hold other messages: change its limits with `nats stream edit %[1]s`", name)
			}
			if stream, err = r.js.UpdateStream(ctx, change.applyTo(stream.CachedInfo().Config)); err != nil {
				return fmt.Errorf("changing the stream's limits: %w", err)
			}
		}
		info := stream.CachedInfo()
		described = &ResultStream{info.Config.Name, r.subjects(), Retention{info.Config.MaxAge, max(0, info.Config.MaxBytes)}, info.State.Msgs}
		return nil
	})
	return described, err
}

// ErrKept says that a stream's settings forbid removing messages, so that trying again is of no use.
var ErrKept = errors.New("the stream does not allow messages to be removed")

// Purge removes a batch's results from the stream, if there is one.
func (r *Results) Purge(ctx context.Context, address Address) error {
	return r.do(ctx, func(ctx context.Context) error {
		stream, err := r.find(ctx)
		if stream == nil {
			return err
		}
		if config := stream.CachedInfo().Config; config.DenyPurge || config.Sealed {
			return fmt.Errorf("%s: %w", config.Name, ErrKept)
		}
		return stream.Purge(ctx, jetstream.WithPurgeSubject(r.subject(address)))
	})
}
