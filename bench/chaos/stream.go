package main

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"winnow/internal/jobs"
)

const (
	namespace  = "winnow"
	streamName = "WINNOW"
	askTimeout = 2 * time.Second
)

// natsURL leads straight to the servers that are up.
func (w *world) natsURL() string {
	if len(w.nodes) == 0 {
		return w.db.services.NATSURL
	}
	var urls []string
	for _, n := range w.nodes {
		if address := n.at().Client; address != "" {
			urls = append(urls, "nats://"+address)
		}
	}
	return strings.Join(urls, ",")
}

// askNATS lends a new connection, since the servers come and go.
func (w *world) askNATS(ctx context.Context, ask func(context.Context, jetstream.JetStream) error) error {
	url := w.natsURL()
	if url == "" {
		return errors.New("no NATS server is up")
	}
	conn, err := nats.Connect(url, nats.NoReconnect())
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	return ask(ctx, js)
}

// insist asks until NATS answers, which a cluster does not while it elects a leader.
func (w *world) insist(ctx context.Context, ask func(context.Context, jetstream.JetStream) error) error {
	var last error
	if err := w.await(ctx, "NATS to answer", func() bool { last = w.askNATS(ctx, ask); return last == nil }); err != nil {
		return errors.Join(err, last)
	}
	return nil
}

// stream returns the state of the stream of jobs, as its leader has it.
func (w *world) stream(ctx context.Context) (info *jetstream.StreamInfo, err error) {
	err = w.insist(ctx, func(ctx context.Context, js jetstream.JetStream) error {
		stream, err := js.Stream(ctx, streamName)
		if err != nil {
			return err
		}
		if info = stream.CachedInfo(); len(w.nodes) > 1 && (info.Cluster == nil || info.Cluster.Leader == "") {
			return errors.New("the stream has no leader")
		}
		return nil
	})
	return info, err
}

func (w *world) drained(ctx context.Context) bool {
	info, err := w.stream(ctx)
	return err == nil && info.State.Msgs == 0
}

// objects counts the documents in the object store, and all of its messages.
func (w *world) objects(ctx context.Context) (whole, pieces int, err error) {
	err = w.insist(ctx, func(ctx context.Context, js jetstream.JetStream) error {
		stream, err := js.Stream(ctx, "OBJ_"+streamName)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		store, err := js.ObjectStore(ctx, streamName)
		if err != nil {
			return err
		}
		list, err := store.List(ctx)
		if whole, pieces = len(list), int(stream.CachedInfo().State.Msgs); errors.Is(err, jetstream.ErrNoObjectsFound) {
			return nil
		}
		return err
	})
	return whole, pieces, err
}

// dropOrphans does at once what a worker does after a day.
func (w *world) dropOrphans(ctx context.Context) error {
	queue, err := jobs.Open(ctx, jobs.Options{URL: w.natsURL(), Namespace: namespace}, slog.New(slog.DiscardHandler))
	if err != nil {
		return err
	}
	defer queue.Close()
	return queue.DropOrphans(ctx, 0)
}

// deliveries counts how often the stream's consumers have handed out a message.
func (w *world) deliveries(ctx context.Context) (n int, err error) {
	err = w.insist(ctx, func(ctx context.Context, js jetstream.JetStream) error {
		stream, err := js.Stream(ctx, streamName)
		if err != nil {
			return err
		}
		n = 0
		consumers := stream.ListConsumers(ctx)
		for info := range consumers.Info() {
			n += int(info.Delivered.Consumer)
		}
		return consumers.Err()
	})
	return n, err
}
