package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// resultTimeout is how long the server may take over a request, or over the next confirmation.
const resultTimeout = 5 * time.Second

// ErrOtherLedger says that a server does not have a ledger's documents, and so is not where its results are expected.
var ErrOtherLedger = errors.New("this NATS server and namespace do not have the documents of this database")

// Results is a connection for announcing results. After any error it must be closed. It is for one goroutine.
//
// It is not the queue's connection, where confirmations would hold up deliveries. Nor does it
// reconnect, since what it had buffered meanwhile could arrive after a later state of the same document.
type Results struct {
	options Options
	conn    *nats.Conn
	js      jetstream.JetStream
	// ledgerID is the start of the ledger's id. Without it, a stream that several share would drop one's results as repeats of another's.
	ledgerID string
	// denied ends when the server refuses a subject. No request or message on that subject is ever answered.
	denied context.Context
	// replies gets the confirmations of all results.
	replies *nats.Subscription

	// stream and maxBytes, which bounds a message, are set once [Results.Prepare] has succeeded.
	stream   string
	maxBytes int
	// unconfirmed counts the results that await confirmation, and bytes is their size.
	unconfirmed, bytes int
}

// OpenResults connects to the server that has a ledger's documents.
func OpenResults(ctx context.Context, o Options, ledgerID string) (*Results, error) {
	denied, deny := context.WithCancelCause(context.Background())
	conn, err := o.connect(nats.NoReconnect(), nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
		if errors.Is(err, nats.ErrPermissionViolation) {
			deny(err)
		}
	}))
	if err != nil {
		return nil, err
	}
	r := &Results{options: o, conn: conn, ledgerID: fmt.Sprintf("%.8s", ledgerID), denied: denied}
	if r.js, err = jetstream.New(conn); err == nil {
		r.replies, err = conn.SubscribeSync(conn.NewInbox())
	}
	if err == nil {
		err = r.do(ctx, func(ctx context.Context) error {
			stream, err := r.js.Stream(ctx, o.streamName())
			if errors.Is(err, jetstream.ErrStreamNotFound) || err == nil && stream.CachedInfo().Config.Metadata[ledgerKey] != ledgerID {
				return ErrOtherLedger
			} else if err == nil {
				r.options.Replicas = stream.CachedInfo().Config.Replicas // few commands are given the flag
			}
			return err
		})
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Close disconnects.
func (r *Results) Close() { r.conn.Close() }

// IsConnected reports whether the connection is still of use.
func (r *Results) IsConnected() bool { return r.conn.IsConnected() }

func (r *Results) subjects() string { return r.options.Namespace + ".results.>" }

func (r *Results) subject(a Address) string {
	return r.options.Namespace + ".results." + a.Task + "." + a.Batch
}

// do makes some requests, and says what to do about their failure.
func (r *Results) do(ctx context.Context, requests func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, resultTimeout)
	defer cancel()
	defer context.AfterFunc(r.denied, cancel)()
	return r.withAdvice(requests(ctx))
}

func (r *Results) withAdvice(err error) error {
	switch {
	case err == nil:
		return nil
	case r.denied.Err() != nil:
		return fmt.Errorf("%w. Let the NATS user publish on that subject and on all of %s, or run `winnow announce --off`", context.Cause(r.denied), r.subjects())
	case errors.Is(err, nats.ErrNoResponders):
		return fmt.Errorf("no stream takes them. If a stream of your own has some of %s, give it all", r.subjects())
	case isRefusal(err):
		return fmt.Errorf("%w. Make room in the stream of %s, or in its account", err, r.subjects())
	default:
		return err
	}
}

// Prepare makes the stream if there is none. It must come before [Results.Publish].
func (r *Results) Prepare(ctx context.Context, keep Retention) error {
	if r.maxBytes > 0 {
		return nil
	}
	return r.do(ctx, func(ctx context.Context) error {
		stream, err := r.ensureStream(ctx, keep)
		if err != nil {
			return fmt.Errorf("making the stream %s: %w", r.streamName(), err)
		}
		config, limit := stream.CachedInfo().Config, r.conn.MaxPayload()
		for _, ofStream := range []int64{int64(config.MaxMsgSize), config.MaxBytes / 2} {
			if ofStream > 0 {
				limit = min(limit, ofStream)
			}
		}
		r.stream, r.maxBytes = config.Name, int(limit)
		return nil
	})
}
