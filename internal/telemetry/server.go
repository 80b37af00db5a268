package telemetry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// SetReadiness gives /readyz its check, which says why the worker cannot work.
func (t *Telemetry) SetReadiness(check func() error) {
	if t != nil {
		t.ready.Store(&check)
	}
}

func (t *Telemetry) serve(ctx context.Context, o Options) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", loopbackByDefault(o.Listen))
	if err != nil {
		return fmt.Errorf("listening for health checks and metrics: %w", err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", t.serveReadiness)
	mux.Handle("GET /metrics", promhttp.HandlerFor(t.metrics.registry, promhttp.HandlerOpts{}))

	t.server = &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = t.server.Serve(listener) }() // it ends only with Close
	o.Log.Info("serving /healthz, /readyz and /metrics", "address", listener.Addr().String())
	return nil
}

// loopbackByDefault reads "9464" and ":9464" as 127.0.0.1:9464. Any other interface must be named.
func loopbackByDefault(address string) string {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		port = address
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port)
}

func (t *Telemetry) serveReadiness(w http.ResponseWriter, _ *http.Request) {
	err := errors.New("the worker is starting")
	if check := t.ready.Load(); check != nil {
		err = (*check)()
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ready")
}
