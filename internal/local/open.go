//go:build unix

package local

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"winnow/internal/local/disk"
)

// Open starts the needed services of dataDir, or joins them if they are
// running, and holds them until Close. ctx bounds the start only. While they
// are held, services that die come back on the same URLs. log may be nil.
func Open(ctx context.Context, dataDir string, need Need, log *slog.Logger) (*Services, error) {
	if need == (Need{}) {
		return &Services{}, nil
	}
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	path, err := filepath.Abs(dataDir)
	dir := layout(path)
	if err == nil {
		err = dir.prepare()
	}
	if err != nil {
		return nil, blameDisk(path, fmt.Errorf("data directory %s: %w", dataDir, err))
	}

	h := &holder{dir: dir, log: log, request: request{Need: need}}
	if need.Postgres {
		h.request.Binaries = searchFromEnvironment()
		if !HasDatabase(path) {
			log.Info("creating the local database", "dir", dir.cluster())
		}
	}
	slow := time.AfterFunc(5*time.Second, func() {
		log.Info("still waiting for the local services", "log", dir.supervisorLog())
	})
	defer slow.Stop()
	link, err := connect(ctx, dir, h.request)
	if err != nil {
		return nil, blameDisk(path, fmt.Errorf("start the local services: %w", err))
	}
	h.granted = link.granted

	services := &Services{DataDir: path, release: h.start(link)}
	if need.NATS {
		services.NATSURL = h.granted.NATS.natsURL()
	}
	if need.Postgres {
		services.DatabaseURL, services.DatabaseDir = h.granted.Postgres.databaseURL(), dir.cluster()
	}
	return services, nil
}

// blameDisk leads with a full disk, which shows as any kind of failure and keeps the logs from saying so.
func blameDisk(dir string, failure error) error {
	if full := disk.Check(dir); full != nil && !strings.Contains(failure.Error(), disk.ErrFull.Error()) {
		return errors.Join(full, failure)
	}
	return failure
}

// A holder keeps one command linked to a supervisor, whichever that is.
type holder struct {
	dir     layout
	log     *slog.Logger
	request request
	granted settings // what the command was told, for the services it needs
}

// start holds the services in the background until release is called.
func (h *holder) start(first *link) (release func() error) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- h.hold(ctx, first) }()
	return sync.OnceValue(func() error {
		cancel()
		return <-done
	})
}

func (h *holder) hold(ctx context.Context, current *link) error {
	for current != nil {
		select {
		case <-ctx.Done():
			if err := current.release(); !errors.Is(err, errHungUp) {
				return err
			}
			current = nil
		case <-current.ended:
			_ = current.release() // only closes our end
			current = h.rejoin(ctx)
		}
	}
	return h.tidy()
}

// rejoin brings the services back after the supervisor's death. It returns nil
// if the hold is given up first, or the same URLs can never work again.
func (h *holder) rejoin(ctx context.Context) *link {
	h.log.Warn("the local services stopped; starting them again", "log", h.dir.supervisorLog())
	again := h.request
	again.Resume = true
	for delay := firstRetry; ; delay = min(2*delay, lastRetry) {
		if !h.unchanged() {
			h.log.Error("the data directory was moved, deleted or changed while in use; run the command again", "dir", string(h.dir))
			return nil
		}
		next, err := connect(ctx, h.dir, again)
		if err == nil {
			h.log.Info("the local services are back")
			return next
		}
		if ctx.Err() == nil {
			h.log.Warn("the local services did not start; trying again", "error", err)
		}
		if pause(ctx, delay) != nil {
			return nil
		}
	}
}

// tidy stops whatever a dead supervisor left running, by having a new one come and go.
func (h *holder) tidy() error {
	if !h.unchanged() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
	defer cancel()
	last, err := connect(ctx, h.dir, request{})
	if err != nil {
		return fmt.Errorf("stop the local services: %w", err)
	}
	return last.release()
}

// unchanged reports whether the data directory still describes the services that were granted.
func (h *holder) unchanged() bool {
	file := settingsFile{path: h.dir.settings()}
	now, err := file.load()
	return err == nil &&
		(!h.request.NATS || now.NATS == h.granted.NATS) &&
		(!h.request.Postgres || now.Postgres == h.granted.Postgres)
}

const (
	pollEvery  = 5 * time.Millisecond   // while waiting on another process's lock or file
	firstRetry = 100 * time.Millisecond // after a failed restart, doubling
	lastRetry  = 5 * time.Second
)

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
