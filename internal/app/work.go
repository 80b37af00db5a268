package app

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"winnow/internal/config"
	"winnow/internal/store"
	"winnow/internal/wait"
	"winnow/internal/worker"
)

// Work works on every batch of the config's tasks until stop ends. progress is told what all workers have done to those since it began.
func (p *Project) Work(stop, abort context.Context, progress func(Progress)) error {
	cfg, tasks, err := p.loadTasks("")
	if err != nil {
		return err
	}
	options, err := p.workerOptions(stop, cfg, tasks...)
	if err = errors.Join(err, requireKeys(cfg, tasks...)); err != nil {
		return err
	}
	if err := p.open(stop, ledgerAndQueue); err != nil {
		return err
	}

	watching, stopWatching := context.WithCancel(stop)
	var watcher sync.WaitGroup
	watcher.Go(func() { p.watchBatches(watching, cfg, progress) })
	defer watcher.Wait()
	defer stopWatching()

	options.Log.Info("the worker is starting", "tasks", slices.Sorted(maps.Keys(cfg.Tasks)))
	if err := worker.New(p.queue, p.ledger, options).Run(stop, abort); err != nil {
		return err
	}
	options.Log.Info("the worker has stopped; what is left stays queued for the next")
	return nil
}

func (p *Project) workerOptions(ctx context.Context, cfg *config.Config, tasks ...config.Task) (worker.Options, error) {
	examples, err := p.openExamples(tasks...)
	if err != nil {
		return worker.Options{}, err
	}
	t, err := p.openTelemetry(ctx)
	return worker.Options{
		Config: cfg, Examples: examples, AckWait: p.settings.AckWait, MaxTextBytes: int(p.settings.MaxTextBytes), MaxHeldBytes: p.settings.MaxHeldBytes,
		Log: p.settings.Log, Telemetry: t,
	}, err
}

// prepareCache sets up the semantic cache, if the task uses it.
func (s *services) prepareCache(ctx context.Context, t config.Task) error {
	if t.Policy.SemanticCache() != nil {
		return s.ledger.PrepareSemanticCache(ctx)
	}
	return nil
}

func (p *Project) watchBatches(ctx context.Context, cfg *config.Config, progress func(Progress)) {
	var before map[store.BatchID]BatchSummary
	for {
		began := time.Now()
		if batches, err := p.ledger.Reports.Batches(ctx, "", ""); err == nil {
			batches = slices.DeleteFunc(batches, func(b BatchSummary) bool { return cfg.Tasks[b.Task].Name == "" })
			if before == nil {
				before = map[store.BatchID]BatchSummary{}
				for _, b := range batches {
					before[b.ID] = b
				}
			}
			if backlog, err := p.queue.Backlog(ctx); err == nil { // the ledger's count lags behind
				for i, b := range batches {
					batches[i].UpdateQueued(backlog[AddressOf(b)])
				}
			}
			progress(sumProgress(before, batches, p.Flags()))
		}
		if wait.For(ctx, max(time.Second, 20*time.Since(began))) != nil { // thousands of batches take a while to add up
			return
		}
	}
}
