package cli

import (
	"cmp"
	"errors"
	"os"

	"winnow/internal/app"
	"winnow/internal/config"
	"winnow/internal/display"
	"winnow/internal/jobs"
	"winnow/internal/local"
	"winnow/internal/store"
	"winnow/internal/store/report"
)

// findBatch returns a batch from the ledger, adding it first if it may be new.
func (a *invocation) findBatch(address jobs.Address, mayBeNew bool) (report.BatchSummary, error) {
	if mayBeNew {
		if _, err := a.ledger.EnsureBatch(a.stop, address.Task, address.Batch); err != nil {
			return report.BatchSummary{}, err
		}
	}
	batch, err := a.ledger.Reports.Batch(a.stop, address.Task, address.Batch)
	if errors.Is(err, store.ErrNotFound) {
		return batch, usagef("there is no batch %s; `winnow status` lists those there are", address)
	}
	return batch, err
}

// batchToRead finds a batch in the ledger. The task can be left out where only one has that batch.
func (a *invocation) batchToRead(task string) (report.BatchSummary, error) {
	address, err := a.address(cmp.Or(task, "any"))
	if err == nil {
		err = a.connectToExisting(local.Need{Postgres: true})
	}
	if err != nil {
		return report.BatchSummary{}, err
	} else if task != "" {
		return a.findBatch(address, false)
	}
	batches, err := a.ledger.Reports.Batches(a.stop, "", address.Batch)
	if err != nil {
		return report.BatchSummary{}, err
	} else if len(batches) != 1 {
		return report.BatchSummary{}, usagef("%s have a batch %q: name the task; `winnow status` lists the batches", display.Count(len(batches), "task"), address.Batch)
	}
	return batches[0], nil
}

func (a *invocation) batchesToRead(task string) ([]report.BatchSummary, error) {
	if err := a.connectToExisting(local.Need{Postgres: true}); err != nil {
		return nil, err
	}
	batches, err := a.ledger.Reports.Batches(a.stop, task, a.batch)
	if err == nil && len(batches) == 0 {
		err = usagef("the ledger has no such batch; `winnow status` lists those that it has")
	}
	return batches, err
}

// taskIfConfigured returns a task from the config, for a command that can do without either.
func (a *invocation) taskIfConfigured(name string) (task config.Task, ok bool, err error) {
	if _, err := os.Stat(a.configPath); errors.Is(err, os.ErrNotExist) {
		return task, false, nil
	}
	if err := a.loadConfig(); err != nil {
		return task, false, err
	}
	task, ok = a.config.Tasks[name]
	return task, ok, nil
}

// placeFlags keep a command that is suggested to the same ledger. A URL is left out, since it may hold a password.
func (a *invocation) placeFlags() string {
	return app.Flag("config", a.configPath, defaultConfig) + app.Flag("data-dir", a.dataDir, defaultDataDir) +
		app.Flag("namespace", a.nats.Namespace, defaultNamespace)
}
