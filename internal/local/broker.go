//go:build unix

package local

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"

	"winnow/internal/local/natsd"
)

// broker is the NATS server embedded in the supervisor.
type broker struct {
	dir      layout
	settings *settingsFile
	log      *slog.Logger

	mu       sync.Mutex
	server   *natsd.Server // nil until it is first needed
	endpoint endpoint
}

// ensure starts the server unless it is running.
func (b *broker) ensure(ctx context.Context, req request) (endpoint, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.server != nil || ctx.Err() != nil {
		return b.endpoint, context.Cause(ctx)
	}
	saved, err := b.settings.load()
	if err != nil {
		return endpoint{}, err
	}
	password := cmp.Or(saved.NATS.Password, rand.Text())
	var started *natsd.Server
	port, err := onPort(saved.NATS.Port, req.Resume, func(port int) (err error) {
		started, err = natsd.Start(natsd.Options{
			// Relative to the supervisor's working directory, so that the files
			// of a moved data directory never land in its replacement.
			Dir:     filepath.Base(b.dir.streams()),
			Address: address(port), User: userName, Password: password, Log: b.log,
		})
		return err
	})
	if err != nil {
		return endpoint{}, fmt.Errorf("NATS: %w", err)
	}
	at := endpoint{Port: port, Password: password}
	if err := b.settings.update(func(s *settings) { s.NATS = at }); err != nil {
		started.Stop()
		return endpoint{}, err
	}
	b.server, b.endpoint = started, at
	b.log.Info("ready", "port", port)
	return at, nil
}

func (b *broker) stop() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.server != nil {
		b.server.Stop()
	}
}
