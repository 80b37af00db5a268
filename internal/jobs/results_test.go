package jobs

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

func (r rig) results(keep Retention) *Results {
	r.t.Helper()
	ok(r.t, r.Bind(r.t.Context(), "ledger"))
	results, err := OpenResults(r.t.Context(), Options{URL: r.conn.ConnectedUrl(), Namespace: "winnow"}, "ledger")
	ok(r.t, err)
	r.t.Cleanup(results.Close)
	ok(r.t, results.Prepare(r.t.Context(), keep))
	return results
}

func (r rig) announce(results *Results, change int64, body []byte) error {
	ok(r.t, results.Publish(r.t.Context(), Result{Address: products(), ID: "a", Job: 1, Change: change, Body: body}))
	return results.Flush(r.t.Context())
}

func TestTheStreamOfResults(t *testing.T) {
	// Without a limit of its own, the server takes one from the free disk space.
	s := serve(t, &server.Options{Port: server.RANDOM_PORT, StoreDir: t.TempDir(), JetStreamMaxStore: 8 << 30})
	r := connect(t, Options{URL: s.ClientURL(), Namespace: "winnow"})
	_, err := OpenResults(t.Context(), Options{URL: r.conn.ConnectedUrl(), Namespace: "winnow"}, "ledger")
	equal(t, err, ErrOtherLedger)
	connect(t, Options{URL: r.conn.ConnectedUrl(), Namespace: "winnow_results"})

	results := r.results(Retention{})
	for _, change := range []int64{1, 1, 2} {
		ok(t, r.announce(results, change, []byte("{}")))
	}
	equal(t, *must(results.Stream(t.Context(), Retention{})), ResultStream{"WINNOW+RESULTS", "winnow.results.>", Retention{7 * 24 * time.Hour, 1 << 30}, 2})

	r.edit("WINNOW+RESULTS", func(c *jetstream.StreamConfig) {
		c.MaxAge, c.MaxMsgs, c.Discard, c.MaxMsgSize = 0, 1, jetstream.DiscardNew, 1000
	})
	results = r.results(Retention{Age: time.Hour})
	equal(t, must(results.Stream(t.Context(), Retention{})).Age, 0)
	equal(t, must(results.Stream(t.Context(), Retention{Age: time.Minute})).Retention, Retention{time.Minute, 1 << 30})
	equal(t, results.Fits(Result{Address: products(), Body: make([]byte, 990)}), false)
	ok(t, r.announce(results, 3, make([]byte, 800)))
	mentions(t, r.announce(results, 4, nil), "Make room")

	results = r.results(Retention{})
	ok(t, r.js.DeleteStream(t.Context(), "WINNOW+RESULTS"))
	mentions(t, r.announce(results, 4, nil), "no stream")
	ok(t, r.announce(r.results(Retention{}), 4, nil))
}

func TestASubscriberThatAnswersConfirmsNothing(t *testing.T) {
	r := newRig(t)
	results := r.results(Retention{})
	must(r.conn.Subscribe("winnow.results.>", func(m *nats.Msg) { _ = errors.Join(m.Ack(), m.Respond([]byte("{}"))) }))
	ok(t, r.conn.Flush())
	r.edit("WINNOW+RESULTS", func(c *jetstream.StreamConfig) { c.MaxMsgs, c.Discard = 10, jetstream.DiscardNew })
	for change := range int64(10) {
		ok(t, r.announce(results, change, nil))
	}
	mentions(t, r.announce(results, 10, nil), "Make room")
}

func TestAStreamOfOnesOwnTakesTheResults(t *testing.T) {
	r := newRig(t)
	must(r.js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "OURS", Subjects: []string{"winnow.results.>", "other.results.>"}, DenyPurge: true}))
	results := r.results(Retention{})
	ok(t, r.announce(results, 1, nil))
	equal(t, *must(results.Stream(t.Context(), Retention{})), ResultStream{Name: "OURS", Subjects: "winnow.results.>", Messages: 1})
	equal(t, errors.Is(results.Purge(t.Context(), products()), ErrKept), true)
	_, err := results.Stream(t.Context(), Retention{Age: time.Minute})
	mentions(t, err, "nats stream edit OURS")

	// Another ledger has the same numbers for its changes and jobs.
	options := Options{URL: r.conn.ConnectedUrl(), Namespace: "other"}
	ok(t, connect(t, options).Bind(t.Context(), "another"))
	other := must(OpenResults(t.Context(), options, "another"))
	defer other.Close()
	ok(t, other.Prepare(t.Context(), Retention{}))
	ok(t, r.announce(other, 1, nil))
	equal(t, r.held("OURS"), 2)
}

func TestResultsLeaveRoomForDocuments(t *testing.T) {
	for name, c := range map[string]struct {
		account server.JetStreamAccountLimits
		want    int64
	}{
		"on a server of 1 GiB":     {server.JetStreamAccountLimits{MaxStore: -1}, 192 << 20},
		"in an account of 16 MiB":  {server.JetStreamAccountLimits{MaxStore: 16 << 20}, 2 << 20},
		"where sizes are demanded": {server.JetStreamAccountLimits{MaxStore: 64 << 20, MaxBytesRequired: true}, 4 << 20},
	} {
		t.Run(name, func(t *testing.T) {
			r := limited(t, server.JSLimitOpts{}, c.account)
			results := r.results(Retention{})
			equal(t, must(results.Stream(t.Context(), Retention{})).Bytes, c.want)
			for change := range int64(40) {
				ok(t, r.announce(results, change, make([]byte, 512<<10)))
			}
			r.publish(products(), Message{ID: "large", Body: bytes.Repeat([]byte("large "), 1<<19)})
		})
	}
	t.Run("where few streams are allowed", func(t *testing.T) {
		r := limited(t, server.JSLimitOpts{}, server.JetStreamAccountLimits{MaxStore: -1, MaxStreams: 2})
		ok(t, r.Bind(t.Context(), "ledger"))
		results := must(OpenResults(t.Context(), Options{URL: r.conn.ConnectedUrl(), Namespace: "winnow"}, "ledger"))
		defer results.Close()
		mentions(t, results.Prepare(t.Context(), Retention{}), "large documents need")
	})
}

func TestResultsFitASmallCluster(t *testing.T) {
	t.Parallel()
	// A node must have a route at its start. The first one's leads to a listener that never answers.
	silent := must(net.Listen("tcp", "127.0.0.1:0"))
	defer silent.Close()
	route, url := silent.Addr().String(), ""
	for _, name := range []string{"a", "b"} {
		s := serve(t, &server.Options{
			ServerName: name, Port: server.RANDOM_PORT, StoreDir: t.TempDir(), JetStreamMaxStore: 1 << 30, Routes: server.RoutesFromStr("nats://" + route),
			Cluster: server.ClusterOpts{Name: "small", Host: "127.0.0.1", Port: server.RANDOM_PORT},
		})
		route, url = s.ClusterAddr().String(), s.ClientURL()
	}
	options := Options{URL: url, Namespace: "winnow", Replicas: 2}
	eventually(t, func() bool { // until there is a leader
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		q, err := Open(ctx, options, slog.New(slog.DiscardHandler))
		if err == nil {
			q.Close()
		}
		return err == nil
	})
	r := connect(t, options)
	ok(t, r.announce(r.results(Retention{}), 1, nil))
	config := r.stream("WINNOW+RESULTS").CachedInfo().Config
	equal(t, config.Replicas, 2)
	equal(t, config.MaxBytes, 192<<20)
}
