//go:build unix

package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"winnow/internal/local/disk"
	"winnow/internal/wait"
)

// Open starts the needed services of dataDir, or joins them if they are
// running, and holds them until Close. ctx bounds the start only. While they
// are held, services that die come back on the same URLs. log may be nil.
func Open(ctx context.Context, dataDir string, need Need, log *slog.Logger) (*Services, error) {
	log = cmp.Or(log, slog.New(slog.DiscardHandler))
	path, err := filepath.Abs(dataDir)
	dir := layout(path)
	if err == nil {
		err = dir.prepare()
	}
	if err != nil {
		return nil, withDiskCause(path, fmt.Errorf("data directory %s: %w", dataDir, err))
	}

	c := &client{dir: dir, log: log, request: request{Need: need}}
	if need.Postgres {
		c.request.Binaries = searchFromEnvironment()
		if !HasDatabase(path) {
			log.Info("creating the local database", "dir", dir.cluster())
		}
	}
	slow := time.AfterFunc(5*time.Second, func() {
		log.Info("still waiting for the local services", "log", dir.supervisorLog())
	})
	defer slow.Stop()
	conn, err := connect(ctx, dir, c.request)
	if err != nil {
		return nil, withDiskCause(path, fmt.Errorf("start the local services: %w", err))
	}
	c.granted = conn.granted

	services := &Services{DataDir: path, release: c.start(conn)}
	if need.NATS {
		services.NATSURL = c.granted.NATS.natsURL()
	}
	if need.Postgres {
		services.DatabaseURL, services.DatabaseDir = c.granted.Postgres.databaseURL(), dir.cluster()
	}
	return services, nil
}

// withDiskCause puts a full disk first in an error. It can cause any kind of failure, and also stops the logs from saying so.
func withDiskCause(dir string, failure error) error {
	if full := disk.Check(dir); full != nil && !strings.Contains(failure.Error(), disk.ErrFull.Error()) {
		return errors.Join(full, failure)
	}
	return failure
}

// A client keeps one command connected to a supervisor, and starts another if that one dies.
type client struct {
	dir     layout
	log     *slog.Logger
	request request
	granted settings // what the command was told, for the services it needs
}

// start holds the services in the background until release is called.
func (c *client) start(first *supervisorConn) (release func() error) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- c.hold(ctx, first) }()
	return sync.OnceValue(func() error {
		cancel()
		return <-done
	})
}

func (c *client) hold(ctx context.Context, current *supervisorConn) error {
	for current != nil {
		select {
		case <-ctx.Done():
			if err := current.release(); !errors.Is(err, errHungUp) {
				return err
			}
			current = nil
		case <-current.ended:
			_ = current.release() // only closes our end
			current = c.reconnect(ctx)
		}
	}
	return c.stopLeftovers()
}

// reconnect brings the services back after the supervisor's death. It returns nil
// if the services are released first, or the same URLs can never work again.
func (c *client) reconnect(ctx context.Context) *supervisorConn {
	c.log.Warn("the local services stopped; starting them again", "log", c.dir.supervisorLog())
	again := c.request
	again.Resume = true
	for delay := minRetryDelay; ; delay = min(2*delay, maxRetryDelay) {
		if !c.unchanged() {
			c.log.Error("the data directory was moved, deleted or changed while in use; run the command again", "dir", string(c.dir))
			return nil
		}
		next, err := connect(ctx, c.dir, again)
		if err == nil {
			c.log.Info("the local services are back")
			return next
		}
		if ctx.Err() == nil {
			c.log.Warn("the local services did not start; trying again", "error", err)
		}
		if wait.For(ctx, delay) != nil {
			return nil
		}
	}
}

// stopLeftovers stops whatever a dead supervisor left running, by starting a new one and releasing it.
func (c *client) stopLeftovers() error {
	if !c.unchanged() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
	defer cancel()
	last, err := connect(ctx, c.dir, request{})
	if err != nil {
		return fmt.Errorf("stop the local services: %w", err)
	}
	return last.release()
}

// unchanged reports whether the data directory still describes the services that were granted.
func (c *client) unchanged() bool {
	file := settingsFile{path: c.dir.settings()}
	now, err := file.load()
	return err == nil &&
		(!c.request.NATS || now.NATS == c.granted.NATS) &&
		(!c.request.Postgres || now.Postgres == c.granted.Postgres)
}

const (
	pollEvery     = 5 * time.Millisecond   // while waiting on another process's lock or file
	minRetryDelay = 100 * time.Millisecond // after a failed restart, doubling
	maxRetryDelay = 5 * time.Second
)
