//go:build !unix

package local

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
)

// MaybeSupervise does nothing on a system with no local services.
func MaybeSupervise() {}

// Open always fails: local services require Unix sessions and file locks.
func Open(context.Context, string, Need, *slog.Logger) (*Services, error) {
	return nil, errors.New("local services do not run on " + runtime.GOOS + ": use --nats-url and --database-url")
}
