package jobs

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	ledgerKey = "winnow_ledger"
	bindLock  = "bind"
	// bindLockLife is how long the lock outlasts a holder that dies, and more than it is ever held for.
	bindLockLife = 5 * time.Second
	bindRetry    = 20 * time.Millisecond
)

// Bind ties the stream to a ledger, or refuses if it is tied to another. Two ledgers on one
// stream would each get a random part of every batch. Once tied, it returns what [Queue.Check] does.
func (q *Queue) Bind(ctx context.Context, ledgerID string) error {
	for {
		stream, err := q.jobStream(ctx)
		if err != nil {
			return err
		}
		switch stream.CachedInfo().Config.Metadata[ledgerKey] {
		case ledgerID:
			return q.Check(ctx)
		case "":
			if err := q.tryToBind(ctx, ledgerID); err != nil {
				return fmt.Errorf("recording the database on the stream: %w", err)
			}
		default:
			return fmt.Errorf("the stream %s belongs to another database: give the --database-url that its other workers use, or a --namespace of your own", q.name)
		}
	}
}

// tryToBind records a ledger unless another command is quicker. A stream's settings have no
// compare-and-set, but only one client can create a consumer of a given name, so one serves as a lock.
func (q *Queue) tryToBind(ctx context.Context, ledgerID string) error {
	held, cancel := context.WithTimeout(ctx, bindLockLife)
	defer cancel()
	_, err := q.createConsumer(held, jetstream.ConsumerConfig{
		Durable:           bindLock,
		Description:       "held by " + q.id,
		FilterSubject:     q.prefix + "no*task",
		AckPolicy:         jetstream.AckExplicitPolicy,
		InactiveThreshold: bindLockLife,
	})
	if errors.Is(err, jetstream.ErrConsumerExists) {
		time.Sleep(bindRetry)
		return context.Cause(ctx)
	} else if err != nil {
		return err
	}
	defer func() { _ = q.deleteConsumer(held, bindLock) }() // or else it lapses

	stream, err := q.jobStream(held)
	if err != nil {
		return err
	}
	config := stream.CachedInfo().Config
	if config.Metadata[ledgerKey] != "" {
		return nil
	}
	metadata := map[string]string{}
	maps.Copy(metadata, config.Metadata)
	metadata[ledgerKey] = ledgerID
	config.Metadata = metadata
	_, err = q.js.UpdateStream(held, config)
	return err
}
