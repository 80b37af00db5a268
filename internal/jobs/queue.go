package jobs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	ledgerKey      = "winnow_ledger"
	confirmTimeout = 10 * time.Second
)

// Options say where the queue is and how to get in.
type Options struct {
	// URL may hold a user and password or a token, and several servers with commas between.
	URL       string
	Namespace string
	// Credentials is a NATS credentials file; CA, Cert and Key are PEM files. All are optional.
	Credentials, CA, Cert, Key string
	// Replicas applies when the stream is first made.
	Replicas int
}

// Queue is a connection to one namespace's stream. It is safe for concurrent use.
type Queue struct {
	conn     *nats.Conn
	js       jetstream.JetStream
	name     string
	prefix   string
	replicas int
}

// Open connects, and makes the stream if no command has yet.
func Open(ctx context.Context, o Options, log *slog.Logger) (*Queue, error) {
	conn, err := nats.Connect(o.URL, o.connectOptions(log)...)
	if _, malformed := errors.AsType[*url.Error](err); malformed { // its text would repeat the password
		return nil, errors.New("the NATS URL cannot be read: write it as nats://user:password@host:port, with the password percent-encoded")
	} else if err != nil {
		return nil, fmt.Errorf("connecting to NATS: %w", err)
	}
	q := &Queue{conn: conn, name: strings.ToUpper(o.Namespace), prefix: o.Namespace + ".jobs.", replicas: max(1, o.Replicas)}
	if q.js, err = jetstream.New(conn, jetstream.WithPublishAsyncTimeout(confirmTimeout)); err == nil {
		err = q.ensureStream(ctx)
	}
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("opening the JetStream stream %s (the server must run with -js): %w", q.name, err)
	}
	return q, nil
}

func (o Options) connectOptions(log *slog.Logger) []nats.Option {
	options := []nats.Option{
		nats.Name("winnow"),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(250 * time.Millisecond),
		nats.PingInterval(10 * time.Second),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				log.Warn("lost NATS; reconnecting", "error", err)
			}
		}),
		nats.ReconnectHandler(func(*nats.Conn) { log.Info("NATS is back") }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("NATS reports an error", "error", err) }),
	}
	if o.Credentials != "" {
		options = append(options, nats.UserCredentials(o.Credentials))
	}
	if o.CA != "" {
		options = append(options, nats.RootCAs(o.CA))
	}
	if o.Cert != "" || o.Key != "" {
		options = append(options, nats.ClientCert(o.Cert, o.Key))
	}
	return options
}

func (q *Queue) ensureStream(ctx context.Context) error {
	_, err := q.js.Stream(ctx, q.name)
	if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	_, err = q.js.CreateStream(ctx, jetstream.StreamConfig{
		Name:      q.name,
		Subjects:  []string{q.prefix + ">"},
		Retention: jetstream.WorkQueuePolicy,
		Storage:   jetstream.FileStorage,
		Replicas:  q.replicas,
		// At a limit the publisher gets an error; the default would drop old jobs silently.
		Discard: jetstream.DiscardNew,
	})
	if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return nil // another command was quicker
	}
	return err
}

// Close sends the acknowledgements that are still buffered, and disconnects.
func (q *Queue) Close() {
	if q.conn.IsConnected() {
		_ = q.conn.FlushTimeout(2 * time.Second) // a lost acknowledgement only causes a redelivery
	}
	q.conn.Close()
}

// IsConnected reports whether the server can be reached just now.
func (q *Queue) IsConnected() bool { return q.conn.IsConnected() }

// Bind ties the stream to a ledger, or refuses if it is tied to another. Two
// ledgers on one stream would each get a random part of every batch.
func (q *Queue) Bind(ctx context.Context, ledgerID string) error {
	stream, err := q.js.Stream(ctx, q.name)
	if err != nil {
		return fmt.Errorf("reading the stream: %w", err)
	}
	config := stream.CachedInfo().Config
	switch config.Metadata[ledgerKey] {
	case ledgerID:
		return nil
	case "":
		metadata := map[string]string{}
		maps.Copy(metadata, config.Metadata)
		metadata[ledgerKey] = ledgerID
		config.Metadata = metadata
		if _, err := q.js.UpdateStream(ctx, config); err != nil {
			return fmt.Errorf("recording the database on the stream: %w", err)
		}
		return nil
	default:
		return fmt.Errorf("the stream %s belongs to another database: give the --database-url that its other workers use, or a --namespace of your own", q.name)
	}
}

// Backlog counts each batch's messages that are not yet acknowledged. Subjects
// that name no valid batch are left out.
func (q *Queue) Backlog(ctx context.Context) (map[Address]int64, error) {
	stream, err := q.js.Stream(ctx, q.name)
	if err != nil {
		return nil, fmt.Errorf("reading the stream: %w", err)
	}
	backlog := map[Address]int64{}
	if stream.CachedInfo().State.Msgs == 0 {
		return backlog, nil
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(q.prefix+">"))
	if err != nil {
		return nil, fmt.Errorf("reading the stream: %w", err)
	}
	for subject, count := range info.State.Subjects {
		if address, err := parseSubject(q.prefix, subject); err == nil {
			backlog[address] += int64(count)
		}
	}
	return backlog, nil
}

// Passed reports whether all of a batch's messages up to a sequence number are acknowledged.
func (q *Queue) Passed(ctx context.Context, address Address, sequence uint64) (bool, error) {
	stream, err := q.js.Stream(ctx, q.name)
	if err != nil {
		return false, fmt.Errorf("reading the stream: %w", err)
	}
	for _, subject := range address.subjects(q.prefix) {
		oldest, err := stream.GetMsg(ctx, 1, jetstream.WithGetMsgSubject(subject))
		switch {
		case errors.Is(err, jetstream.ErrMsgNotFound):
		case err != nil:
			return false, fmt.Errorf("reading the stream: %w", err)
		case oldest.Sequence <= sequence:
			return false, nil
		}
	}
	return true, nil
}
