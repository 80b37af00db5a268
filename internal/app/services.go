package app

import (
	"cmp"
	"context"
	"os"
	"sync"
	"time"

	"winnow/internal/jobs"
	"winnow/internal/local"
	"winnow/internal/local/disk"
	"winnow/internal/store"
	"winnow/internal/telemetry"
)

// services opens the queue, the ledger and the telemetry when they are first needed, and keeps them until Close.
type services struct {
	settings Settings

	// mu guards the opening. A field that has been set does not change again.
	mu sync.Mutex
	// hasLedger and hasQueue say that there is one to read, so that opening it will not make an empty one.
	hasLedger, hasQueue bool
	queue               *jobs.Queue
	ledger              *store.Store
	telemetry           *telemetry.Telemetry
	// natsURL and databaseURL are set for the services that run locally.
	natsURL, databaseURL string
	closers              []func()
	recordViews          sync.Once
	// startAnnouncer is nil unless the command announces results, and finishAnnouncing until that has begun.
	startAnnouncer, finishAnnouncing func()
}

var (
	ledgerOnly     = local.Need{Postgres: true}
	ledgerAndQueue = local.Need{Postgres: true, NATS: true}
)

func newServices(settings Settings) *services {
	exists := local.Exists(settings.DataDir)
	return &services{settings: settings, hasLedger: exists || settings.DatabaseURL != "", hasQueue: exists || settings.NATS.URL != ""}
}

// HasRun reports whether there is a ledger. If there was none at the start, it looks for one that another command
// has made since, and leaves the making to that command.
func (s *services) HasRun() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.hasLedger && local.HasDatabase(s.settings.DataDir) {
		s.hasLedger, s.hasQueue = true, true
	}
	return s.hasLedger
}

// openExisting is open for a use case that makes no sense before anything has run.
func (s *services) openExisting(ctx context.Context, need local.Need) error {
	if !s.HasRun() {
		return Invalidf("nothing has run here yet: there is no %s. Go to the project's folder, or give --data-dir or --database-url", s.settings.DataDir)
	}
	return s.open(ctx, need)
}

// open connects to the services that are needed and not yet open.
func (s *services) open(ctx context.Context, need local.Need) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	need = local.Need{NATS: need.NATS && s.queue == nil, Postgres: need.Postgres && s.ledger == nil}
	nats := s.settings.NATS
	if err := s.startLocal(ctx, local.Need{NATS: need.NATS && nats.URL == "" && s.natsURL == "", Postgres: need.Postgres && s.settings.DatabaseURL == ""}); err != nil {
		return err
	}
	if need.NATS {
		if s.queue, err = jobs.Open(ctx, s.natsOptions(), s.settings.Log); err != nil {
			return err
		}
		s.closers = append(s.closers, s.queue.Close)
		if s.natsURL == "" { // a local one's disk is watched already
			s.watchDisk(s.queue.DiskFull)
		}
	}
	if need.Postgres {
		if s.ledger, err = store.Open(ctx, s.ledgerURL(), nats.Namespace, s.settings.Log); err != nil {
			return err
		}
		s.closers = append(s.closers, s.ledger.Close)
		if s.startAnnouncer != nil {
			s.startAnnouncer()
		}
	}
	return nil
}

func (s *services) natsOptions() jobs.Options {
	if s.settings.NATS.URL != "" {
		return s.settings.NATS
	}
	return jobs.Options{URL: s.natsURL, Namespace: s.settings.NATS.Namespace}
}

// updateRecordViews makes up for any update of the typed views that has failed, once in a command.
func (s *services) updateRecordViews(ctx context.Context) {
	s.recordViews.Do(func() { s.ledger.UpdateAllRecordViews(ctx) })
}

func (s *services) ledgerURL() string { return cmp.Or(s.settings.DatabaseURL, s.databaseURL) }

func (s *services) startLocal(ctx context.Context, need local.Need) error {
	if need == (local.Need{}) {
		return nil
	}
	running, err := local.Open(ctx, s.settings.DataDir, need, s.settings.Log)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, func() {
		if err := running.Close(); err != nil {
			s.settings.Log.Warn("stopping the local services failed", "error", err)
		}
	})
	s.watchDisk(func() error { return disk.Check(running.DataDir) })
	if need.NATS {
		s.natsURL = running.NATSURL
	}
	if need.Postgres {
		s.databaseURL = running.DatabaseURL
	}
	return nil
}

// watchDisk logs when a service's disk is full and when it has room again, until Close.
// The errors that a full disk causes seldom name it.
func (s *services) watchDisk(check func() error) {
	wasFull := false
	look := func() {
		full := check()
		if full != nil && !wasFull {
			s.settings.Log.Warn("work waits until there is room", "error", full)
		} else if full == nil && wasFull {
			s.settings.Log.Info("the disk has room again")
		}
		wasFull = full != nil
	}
	look()

	stop := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		for tick := time.Tick(250 * time.Millisecond); ; {
			select {
			case <-tick:
				look()
			case <-stop:
				look() // it may be why the command is ending
				return
			}
		}
	})
	s.closers = append(s.closers, func() {
		close(stop)
		watching.Wait()
	})
}

// openTelemetry returns nil, which records nothing, if neither metrics nor traces are wanted.
func (s *services) openTelemetry(ctx context.Context) (*telemetry.Telemetry, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.telemetry != nil {
		return s.telemetry, nil
	}
	t, err := telemetry.Start(ctx, telemetry.Options{
		Listen: s.settings.Listen, Trace: telemetry.WantsTraces(os.Getenv), Version: s.settings.ProgramVersion, Log: s.settings.Log,
	})
	if t == nil {
		return nil, Invalid(err)
	}
	s.telemetry, s.closers = t, append(s.closers, func() {
		if err := t.Close(); err != nil {
			s.settings.Log.Warn("the last traces were not sent", "error", err)
		}
	})
	return t, nil
}
