package jobs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"winnow/internal/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

const maxText = 4 << 20

func products() Address { return Address{"products", DefaultBatch} }

type rig struct {
	*Queue
	t *testing.T
}

func newRig(t *testing.T) rig {
	t.Parallel()
	return connect(t, Options{URL: testenv.NATS(t), Namespace: "winnow"})
}

func connect(t *testing.T, o Options) rig {
	t.Helper()
	q, err := Open(t.Context(), o, slog.New(slog.DiscardHandler))
	ok(t, err)
	t.Cleanup(q.Close)
	return rig{q, t}
}

// serve starts a server on loopback, for tests that need settings of their own.
func serve(t *testing.T, o *server.Options) *server.Server {
	t.Helper()
	o.Host, o.JetStream, o.NoLog, o.NoSigs = "127.0.0.1", true, true, true
	s, err := server.NewServer(o)
	ok(t, err)
	s.Start()
	t.Cleanup(func() {
		s.Shutdown()
		s.WaitForShutdown()
	})
	if !s.ReadyForConnections(30 * time.Second) {
		t.Fatal("NATS did not become ready")
	}
	return s
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mentions(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want an error that mentions %q", err, words)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %.400s, want %.400s", fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

func (r rig) publish(to Address, messages ...Message) (lastSequence uint64) {
	r.t.Helper()
	p := r.Publisher(to)
	for _, m := range messages {
		ok(r.t, p.Publish(r.t.Context(), m))
	}
	ok(r.t, p.Flush(r.t.Context()))
	return p.LastSequence()
}

func (r rig) pull(from Address, n int) (got []*Delivery) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), 30*time.Second)
	defer cancel()
	consumer, err := r.Consumer(ctx, from, time.Hour)
	ok(r.t, err)
	defer consumer.Leave()
	for len(got) < n {
		ok(r.t, errors.Join(ctx.Err(), consumer.Pull(n-len(got), func(d *Delivery) { got = append(got, d) })))
	}
	return got
}

func (r rig) read(d *Delivery) Submission {
	r.t.Helper()
	s, err := d.Read(r.t.Context(), maxText, nil)
	ok(r.t, err)
	return s
}

func (r rig) stream(name string) jetstream.Stream {
	r.t.Helper()
	stream, err := r.js.Stream(r.t.Context(), name)
	ok(r.t, err)
	return stream
}

func (r rig) held(stream string) uint64 { return r.stream(stream).CachedInfo().State.Msgs }

// eventually is for acknowledgements, which the server does not confirm.
func eventually(t *testing.T, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it did not happen")
		}
	}
}
