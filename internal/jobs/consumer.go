package jobs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	consumerPrefix = "batch-"
	// consumerIdleLife is how long the server keeps a consumer whose last user died.
	consumerIdleLife = 10 * time.Minute
	// pullLife is short, since a worker that is stopping waits for its pull to end.
	pullLife = 200 * time.Millisecond
)

// The server's codes for a consumer that is beyond a limit of the server, the account or the stream.
const (
	tooManyAcksPending jetstream.ErrorCode = 10121
	idleLifeIsTooLong  jetstream.ErrorCode = 10153
	tooManyConsumers   jetstream.ErrorCode = 10026
)

// ErrConsumerLimit says that the stream has as many consumers as NATS allows.
var ErrConsumerLimit = errors.New("the stream has as many consumers as NATS allows")

// Consumer delivers one batch's messages. All workers share it, and the last to close it deletes it.
//
// Deleting a consumer never loses a message: what is not acknowledged stays in the
// stream, and the next consumer delivers it again.
type Consumer struct {
	queue    *Queue
	consumer jetstream.Consumer
	// inUse answers others who ask whether the consumer may be deleted.
	inUse *nats.Subscription
	// created is by our clock.
	created time.Time
	wanted  atomic.Bool
}

func consumerName(a Address) string {
	sum := sha256.Sum256([]byte(a.Task + "." + a.Batch))
	return fmt.Sprintf("%s%x", consumerPrefix, sum[:10])
}

// Consumer joins a batch's consumer, or makes it with this ack wait. It must be closed.
func (q *Queue) Consumer(ctx context.Context, address Address, ackWait time.Duration) (_ *Consumer, err error) {
	c := &Consumer{queue: q}
	c.inUse, err = q.conn.Subscribe(q.requestSubject(consumerName(address)), func(m *nats.Msg) {
		if asker := string(m.Data); asker != "" && asker != q.id {
			c.wanted.Store(true)
		}
		_ = m.Respond(nil)
	})
	if err != nil {
		return nil, fmt.Errorf("opening the batch's consumer: %w", err)
	}
	c.consumer, err = q.joinOrCreate(ctx, address, ackWait)
	if hasCode(err, tooManyConsumers) && q.deleteUnusedConsumers(ctx) {
		c.consumer, err = q.joinOrCreate(ctx, address, ackWait)
	}
	if err != nil {
		_ = c.inUse.Unsubscribe()
		if hasCode(err, tooManyConsumers) {
			return nil, ErrConsumerLimit
		}
		return nil, fmt.Errorf("opening the batch's consumer: %w", err)
	}
	q.open.Add(1)
	info := c.consumer.CachedInfo()
	c.created = time.Now().Add(-info.TimeStamp.Sub(info.Created))
	return c, nil
}

func (q *Queue) joinOrCreate(ctx context.Context, address Address, ackWait time.Duration) (jetstream.Consumer, error) {
	name := consumerName(address)
	consumer, err := q.js.Consumer(ctx, q.name, name)
	if errors.Is(err, jetstream.ErrConsumerNotFound) {
		consumer, err = q.createConsumer(ctx, jetstream.ConsumerConfig{
			Durable:        name,
			Description:    address.String(),
			FilterSubjects: address.subjects(q.prefix),
			AckPolicy:      jetstream.AckExplicitPolicy,
			AckWait:        ackWait,
			// Workers bound what they hold, and only the ledger may give up on a job.
			MaxAckPending:     math.MaxInt32,
			MaxDeliver:        -1,
			MaxWaiting:        4096,
			InactiveThreshold: max(consumerIdleLife, 2*ackWait),
		})
	}
	if errors.Is(err, jetstream.ErrConsumerExists) { // a worker with another ack wait was quicker
		consumer, err = q.js.Consumer(ctx, q.name, name)
	}
	return consumer, err
}

// createConsumer leaves to the server each setting that is beyond one of its limits.
func (q *Queue) createConsumer(ctx context.Context, config jetstream.ConsumerConfig) (jetstream.Consumer, error) {
	for {
		consumer, err := q.js.CreateConsumer(ctx, q.name, config)
		switch {
		case hasCode(err, tooManyAcksPending) && config.MaxAckPending != 0:
			config.MaxAckPending = 0
		case hasCode(err, idleLifeIsTooLong) && config.InactiveThreshold != 0:
			config.InactiveThreshold = 0
		default:
			return consumer, err
		}
	}
}

// AckWait is how long a delivery may go without an ack or a call to InProgress.
func (c *Consumer) AckWait() time.Duration { return c.consumer.CachedInfo().Config.AckWait }

// Age is the time since any worker made the consumer.
func (c *Consumer) Age() time.Duration { return time.Since(c.created) }

// IsPlaceWanted reports whether, since this consumer was opened, another process that has
// no consumer at all has been refused one because of the server's limit.
func (c *Consumer) IsPlaceWanted() bool { return c.wanted.Load() }

// MaxMessageBytes is the size of the largest message that a pull can bring.
func (c *Consumer) MaxMessageBytes() int64 { return max(1, c.queue.conn.MaxPayload()) }

// Pull asks for up to n messages and passes each to take as it arrives. It returns when it has n
// or the most that the server allows, or after a short while. After an error, open the consumer again.
//
// It cannot be cancelled: messages already on their way would be stranded for a whole ack wait.
func (c *Consumer) Pull(n int, take func(*Delivery)) error {
	limits := c.consumer.CachedInfo().Config
	life := min(pullLife, cmp.Or(limits.MaxRequestExpires, pullLife))
	batch, err := c.consumer.Fetch(min(n, cmp.Or(limits.MaxRequestBatch, n)), jetstream.FetchMaxWait(life))
	if err == nil {
		for msg := range batch.Messages() {
			take(&Delivery{queue: c.queue, msg: msg})
		}
		err = batch.Error()
	}
	switch {
	case err == nil:
		return nil
	case strings.Contains(err.Error(), "Exceeded MaxWaiting"): // other workers' pulls fill the server's waiting list, and soon end
		time.Sleep(life)
		return nil
	default:
		return fmt.Errorf("pulling the batch's messages: %w", err)
	}
}

// Close deletes the consumer unless somebody else has it open. If that fails, the
// next worker that reaches the limit on consumers deletes it, or else the server does.
func (c *Consumer) Close(ctx context.Context) {
	c.Leave()
	if !c.queue.IsConnected() || c.queue.isAnswered(c.inUse.Subject, "") {
		return
	}
	// Acknowledgements that the server has yet to apply would go with the consumer. Messages
	// that were given back stay pending, so the wait is bounded.
	for pause := time.Millisecond; pause < 100*time.Millisecond; pause *= 2 {
		info, err := c.consumer.Info(ctx)
		if err != nil {
			return
		} else if info.NumAckPending == 0 {
			break
		}
		time.Sleep(pause)
	}
	_ = c.queue.js.DeleteConsumer(ctx, c.queue.name, c.consumer.CachedInfo().Name)
}

// Leave is Close for a consumer that has failed and is about to be opened again. It deletes nothing.
func (c *Consumer) Leave() {
	c.queue.open.Add(-1)
	_ = c.inUse.Unsubscribe()
}
