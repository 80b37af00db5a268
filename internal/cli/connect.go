package cli

import (
	"slices"
	"sync"
	"time"

	"winnow/internal/jobs"
	"winnow/internal/local"
	"winnow/internal/local/disk"
	"winnow/internal/store"
)

// connect opens the queue, the ledger or both. A service that was given no URL
// runs out of the data directory.
func (a *invocation) connect(need local.Need) error {
	localNATS := a.nats.URL == ""
	if err := a.startLocal(need); err != nil {
		return err
	}
	if need.NATS {
		queue, err := jobs.Open(a.stop, a.nats, a.log)
		if err != nil {
			return err
		}
		a.queue, a.closers = queue, append(a.closers, queue.Close)
		if !localNATS {
			a.watchDisk(queue.DiskFull)
		}
	}
	if need.Postgres {
		ledger, err := store.Open(a.stop, a.databaseURL, a.nats.Namespace, a.log)
		if err != nil {
			return err
		}
		a.ledger, a.closers = ledger, append(a.closers, ledger.Close)
	}
	return nil
}

func (a *invocation) connectBoth() error { return a.connect(local.Need{NATS: true, Postgres: true}) }

func (a *invocation) startLocal(need local.Need) error {
	need = local.Need{NATS: need.NATS && a.nats.URL == "", Postgres: need.Postgres && a.databaseURL == ""}
	if need == (local.Need{}) {
		return nil
	}
	services, err := local.Open(a.stop, a.dataDir, need, a.log)
	if err != nil {
		return err
	}
	a.closers = append(a.closers, func() {
		if err := services.Close(); err != nil {
			a.log.Warn("stopping the local services failed", "error", err)
		}
	})
	a.watchDisk(func() error { return disk.Check(services.DataDir) })
	if need.NATS {
		a.nats = jobs.Options{URL: services.NATSURL, Namespace: a.nats.Namespace}
	}
	if need.Postgres {
		a.databaseURL = services.DatabaseURL
	}
	return nil
}

// watchDisk says when a service's disk is full and when it has room again, until the
// command ends. The errors that a full disk causes seldom name it.
func (a *invocation) watchDisk(check func() error) {
	wasFull := false
	look := func() {
		full := check()
		if full != nil && !wasFull {
			a.log.Warn("work waits until there is room", "error", full)
		} else if full == nil && wasFull {
			a.log.Info("the disk has room again")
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
	a.closers = append(a.closers, func() {
		close(stop)
		watching.Wait()
	})
}

// hasData reports whether there is a ledger to read, short of making an empty one.
func (a *invocation) hasData() bool { return a.databaseURL != "" || local.Exists(a.dataDir) }

// hasQueue is hasData for the stream.
func (a *invocation) hasQueue() bool { return a.nats.URL != "" || local.Exists(a.dataDir) }

// connectToExisting is connect for a command that is of no use before anything has run.
func (a *invocation) connectToExisting(need local.Need) error {
	if !a.hasData() {
		return usagef("nothing has run here yet: there is no %s. Go to the project's folder, or give --data-dir or --database-url", a.dataDir)
	}
	return a.connect(need)
}

func (a *invocation) close() {
	for _, closeOne := range slices.Backward(a.closers) {
		closeOne()
	}
}
