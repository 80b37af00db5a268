// Package telemetry tells operators' tools what a worker is doing: health
// checks, Prometheus metrics and OpenTelemetry traces. None of them carries a
// document, a reply or a key.
//
// A nil *Telemetry, and the nil *Job that it gives, do nothing and cost nothing.
package telemetry

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
)

const closeTimeout = 3 * time.Second

// Options say what to turn on.
type Options struct {
	// Listen is the address for /healthz, /readyz and /metrics, or empty.
	Listen string
	// Trace sends spans to where the standard OTEL_* variables say.
	Trace   bool
	Version string
	Log     *slog.Logger
}

// Telemetry holds the metrics and traces of one process. It is safe for concurrent use.
type Telemetry struct {
	metrics  *metrics
	tracer   trace.Tracer
	provider *sdktrace.TracerProvider
	server   *http.Server
	ready    atomic.Pointer[func() error]
}

// Start returns nil if the options turn nothing on.
func Start(ctx context.Context, o Options) (*Telemetry, error) {
	if o.Listen == "" && !o.Trace {
		return nil, nil
	}
	t := &Telemetry{metrics: newMetrics(), tracer: noop.Tracer{}}
	if o.Trace {
		if err := t.startTracing(ctx, o); err != nil {
			return nil, err
		}
	}
	if o.Listen != "" {
		if err := t.serve(ctx, o); err != nil {
			return nil, errors.Join(err, t.Close())
		}
	}
	return t, nil
}

// Close stops listening, and sends the spans that are left.
func (t *Telemetry) Close() error {
	if t == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	var errs []error
	if t.server != nil {
		errs = append(errs, t.server.Close())
	}
	if t.provider != nil {
		errs = append(errs, t.provider.Shutdown(ctx))
	}
	return errors.Join(errs...)
}
