package telemetry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"strings"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
)

const (
	endpointVariable       = "OTEL_EXPORTER_OTLP_ENDPOINT"
	tracesEndpointVariable = "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"
)

// WantsTraces reports whether the environment names a collector.
func WantsTraces(getenv func(string) string) bool {
	named := strings.TrimSpace(getenv(endpointVariable)+getenv(tracesEndpointVariable)) != ""
	return named && !strings.EqualFold(getenv("OTEL_SDK_DISABLED"), "true") && getenv("OTEL_TRACES_EXPORTER") != "none"
}

// checkCollector refuses settings that the exporter would ignore, and so send the traces elsewhere or nowhere.
func checkCollector(getenv func(string) string) error {
	for _, variable := range []string{endpointVariable, tracesEndpointVariable} {
		value := strings.TrimSpace(getenv(variable))
		if u, err := url.Parse(value); value != "" && (err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https") {
			return fmt.Errorf("%s must be a URL, such as http://localhost:4318", variable) // its value may hold a password
		}
	}
	if strings.TrimSpace(cmp.Or(getenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL"), getenv("OTEL_EXPORTER_OTLP_PROTOCOL"))) == "grpc" {
		return errors.New("traces go over HTTP, not gRPC: set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf, and name the collector's HTTP port, usually 4318")
	}
	return nil
}

// logTo has OpenTelemetry write to our log, and not straight to standard error.
func logTo(log *slog.Logger) {
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { log.Warn("sending traces failed", "error", err) }))
	otel.SetLogger(logr.FromSlogHandler(errorsOnly{log.Handler()}))
}

// errorsOnly passes on OpenTelemetry's errors without their details, which quote
// a malformed OTEL_EXPORTER_OTLP_HEADERS with the key in it.
type errorsOnly struct{ slog.Handler }

func (errorsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelError }

func (h errorsOnly) Handle(ctx context.Context, r slog.Record) error {
	bare := slog.NewRecord(r.Time, slog.LevelWarn, "OpenTelemetry failed at a step; check the OTEL_* variables", r.PC)
	bare.Add("step", r.Message)
	return h.Handler.Handle(ctx, bare)
}
