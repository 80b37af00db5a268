package jobs

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/time/rate"

	"winnow/internal/local/disk"
)

const confirmTimeout = 10 * time.Second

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

	// id is sent with this connection's requests, so that it can recognise its own.
	id string
	// open counts the consumers that it has open.
	open atomic.Int64
	// deletions limits how often it looks for consumers to delete.
	deletions *rate.Limiter
}

// Open connects, and makes the stream if no command has yet.
func Open(ctx context.Context, o Options, log *slog.Logger) (*Queue, error) {
	conn, err := o.connect(reconnecting(log)...)
	if err != nil {
		return nil, err
	}
	q := &Queue{conn: conn, id: rand.Text(), name: o.streamName(), prefix: o.Namespace + ".jobs.", replicas: max(1, o.Replicas)}
	q.deletions = rate.NewLimiter(rate.Every(deleteUnusedEvery), 1)
	if q.js, err = jetstream.New(conn, jetstream.WithPublishAsyncTimeout(confirmTimeout)); err == nil {
		err = q.ensureStream(ctx)
	}
	if err != nil {
		conn.Close()
		if errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabled) {
			err = fmt.Errorf("%w (the server must run with -js)", err)
		}
		return nil, fmt.Errorf("opening the JetStream stream %s: %w", q.name, err)
	}
	return q, nil
}

func (o Options) streamName() string { return strings.ToUpper(o.Namespace) }

func reconnecting(log *slog.Logger) []nats.Option {
	return []nats.Option{
		nats.MaxReconnects(-1),
		nats.ReconnectWait(250 * time.Millisecond),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				log.Warn("lost NATS; reconnecting", "error", err)
			}
		}),
		nats.ReconnectHandler(func(*nats.Conn) { log.Info("NATS is back") }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("NATS reports an error", "error", err) }),
	}
}

func (o Options) connect(options ...nats.Option) (*nats.Conn, error) {
	options = append(options, nats.Name("winnow"), nats.PingInterval(10*time.Second))
	if o.Credentials != "" {
		options = append(options, nats.UserCredentials(o.Credentials))
	}
	if o.CA != "" {
		options = append(options, nats.RootCAs(o.CA))
	}
	if o.Cert != "" || o.Key != "" {
		options = append(options, nats.ClientCert(o.Cert, o.Key))
	}
	conn, err := nats.Connect(o.URL, options...)
	if _, malformed := errors.AsType[*url.Error](err); malformed { // its text would repeat the password
		return nil, errors.New("the NATS URL cannot be read: write it as nats://user:password@host:port, with the password percent-encoded")
	} else if err != nil {
		return nil, fmt.Errorf("connecting to NATS: %w", err)
	}
	return conn, nil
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

// DiskFull returns the server's own error while it refuses clients because
// its disk is full, and otherwise nil. Only a server that Winnow runs says so.
func (q *Queue) DiskFull() error {
	if err := q.conn.LastError(); err != nil {
		if message := strings.TrimPrefix(err.Error(), "nats: "); strings.HasPrefix(message, disk.ErrFull.Error()) {
			return errors.New(message)
		}
	}
	return nil
}

// Survey is what the stream holds.
type Survey struct {
	// Backlog counts each batch's messages that are not yet acknowledged.
	Backlog map[Address]int64
	// InvalidSubjects lists, in order, the subjects that have messages and name no valid batch.
	InvalidSubjects []string
	// Unsafe says how the stream's settings can lose documents, or is nil.
	Unsafe error
}

// Survey reads the counts of all batches in one request.
func (q *Queue) Survey(ctx context.Context) (Survey, error) { return q.survey(ctx, q.prefix+">") }

// SurveyOf is Survey for one batch. It is quick however many others there are.
func (q *Queue) SurveyOf(ctx context.Context, address Address) (Survey, error) {
	return q.survey(ctx, address.subjects(q.prefix)...)
}

// Backlog is that of a [Queue.Survey].
func (q *Queue) Backlog(ctx context.Context) (map[Address]int64, error) {
	survey, err := q.Survey(ctx)
	return survey.Backlog, err
}

func (q *Queue) survey(ctx context.Context, filters ...string) (Survey, error) {
	stream, err := q.jobStream(ctx)
	if err != nil {
		return Survey{}, err
	}
	s := Survey{Backlog: map[Address]int64{}, Unsafe: checkJobStream(stream.CachedInfo().Config)}
	if stream.CachedInfo().State.Msgs == 0 {
		return s, nil
	}
	for _, filter := range filters {
		info, err := stream.Info(ctx, jetstream.WithSubjectFilter(filter))
		if err != nil {
			return Survey{}, fmt.Errorf("reading the stream: %w", err)
		}
		for subject, count := range info.State.Subjects {
			if address, err := parseSubject(q.prefix, subject); err == nil {
				s.Backlog[address] += int64(count)
			} else {
				s.InvalidSubjects = append(s.InvalidSubjects, subject)
			}
		}
	}
	slices.Sort(s.InvalidSubjects)
	return s, nil
}

// ExplainInvalidSubjects says what to do about the subjects in [Survey.InvalidSubjects]. It is empty if there are none.
func (q *Queue) ExplainInvalidSubjects(subjects []string) string {
	if len(subjects) == 0 {
		return ""
	}
	where := fmt.Sprintf("the subject %.300q, which names", subjects[0])
	if len(subjects) > 1 {
		where = fmt.Sprintf("%d subjects, such as %.300q, which name", len(subjects), subjects[0])
	}
	return fmt.Sprintf("no worker takes the messages on %s no valid task and batch. Publish them again on a valid subject, "+
		"and remove them with `nats stream purge %s --subject SUBJECT`", where, q.name)
}

// AckedUpTo reports whether all of a batch's messages up to a sequence number are acknowledged.
func (q *Queue) AckedUpTo(ctx context.Context, address Address, sequence uint64) (bool, error) {
	stream, err := q.jobStream(ctx)
	if err != nil {
		return false, err
	}
	for _, subject := range address.subjects(q.prefix) {
		oldest, err := nextMessage(ctx, stream, subject, 1)
		if err != nil || oldest != nil && oldest.Sequence <= sequence {
			return false, err
		}
	}
	return true, nil
}

// HasWaited reports whether any of a batch's messages has been in the stream for at least a while.
func (q *Queue) HasWaited(ctx context.Context, address Address, while time.Duration) (bool, error) {
	stream, err := q.jobStream(ctx)
	if err != nil {
		return false, err
	}
	oldest, err := nextMessage(ctx, stream, address.subjects(q.prefix)[0], 1)
	if oldest == nil {
		return false, err
	}
	return stream.CachedInfo().TimeStamp.Sub(oldest.Time) >= while, nil
}

// nextMessage returns a subject's first message at or after a sequence number, or nil if there is none.
func nextMessage(ctx context.Context, stream jetstream.Stream, subject string, from uint64) (*jetstream.RawStreamMsg, error) {
	msg, err := stream.GetMsg(ctx, from, jetstream.WithGetMsgSubject(subject))
	if err != nil && !errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, fmt.Errorf("reading the stream: %w", err)
	}
	return msg, nil
}

func hasCode(err error, code jetstream.ErrorCode) bool {
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	return ok && refusal.ErrorCode == code
}
