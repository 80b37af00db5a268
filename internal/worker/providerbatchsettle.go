package worker

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"winnow/internal/providerbatch"
	"winnow/internal/store"
)

// settleEvery is how often a command that is about to exit looks at its provider batches.
const settleEvery = 50 * time.Millisecond

// SettleProviderBatches returns when the running worker has done what can be done now for the provider batches
// that it serves: cancelling, collecting and cleaning up. It does not wait for a provider to finish.
func (w *Worker) SettleProviderBatches(ctx context.Context) { w.providerBatches.settle(ctx) }

func (p *providerBatches) settle(ctx context.Context) {
	if work, err := p.look(ctx); err == nil && work.IsEmpty() {
		return
	}
	select {
	case <-p.started:
	case <-ctx.Done():
	}
	began := p.now()
	for ok := ctx.Err() == nil; ok; ok = sleep(ctx, settleEvery, nil) {
		notify(p.poke)
		if work, err := p.look(ctx); err != nil || !p.isSettling(ctx, work, began) {
			return
		}
	}
}

func (p *providerBatches) isSettling(ctx context.Context, work store.ProviderWork, began time.Time) bool {
	others := p.othersHave(ctx)
	for _, b := range work.Batches {
		c := p.conditionsOf(b)
		isOthersWork := b.State == providerbatch.Preparing && b.Worker != 0 && b.IsWanted(c)
		if !isOthersWork && !providerbatch.IsAtRest(&b.Batch, c, began) {
			return true
		}
	}
	return slices.ContainsFunc(work.Backlogs, func(backlog store.Backlog) bool {
		return backlog.Unwanted || p.withdrawal(backlog, others).Takes(backlog)
	})
}

// ReachedBatch is a provider batch as [ReachProviders] left it.
type ReachedBatch struct {
	*store.ProviderBatch
	// Unreachable says that the config lacks its model, or that model's key.
	Unreachable bool
}

// ReachProviders does for the batch in [Options.Only] what its state asks of its provider batches, whether or not a
// worker runs. It sends no new request. With abandon, it then gives up on those that it could not cancel or collect.
// It returns the provider batches that had not ended before.
func ReachProviders(ctx context.Context, ledger *store.Store, o Options, abandon bool) (_ []ReachedBatch, err error) {
	scope := store.Scope{Tasks: []string{o.Only.Task}, Batch: o.Only.Batch}
	before, err := ledger.ProviderWork(ctx, scope)
	if err != nil || before.IsEmpty() {
		return nil, err
	}
	w := New(nil, ledger, o)
	defer w.services.close()
	defer w.models.close()
	p := w.providerBatches
	p.isCommand, p.scope = true, scope
	if p.tasks[o.Only.Task] == nil { // requests can be withdrawn or given up without it
		p.tasks[o.Only.Task] = &servedTask{}
	}

	// It has no models to report, and so takes no share of their limits.
	beat := &heartbeat{id: w.id, ledger: ledger, lease: o.AckWait, log: o.Log}
	defer func() { err = errors.Join(err, beat.stop()) }()
	if _, err := beat.start(ctx); err != nil {
		return nil, err
	}
	working, stop := context.WithCancel(ctx)
	stages, cancel := newShutdown(working, ctx)
	defer cancel()
	exec := w.newExecutor(stages)
	defer exec.compute.stop()
	var loop sync.WaitGroup
	defer loop.Wait()
	defer stop()
	loop.Go(func() { p.run(exec) })

	ids := map[int64]bool{}
	for _, b := range before.Batches {
		if !b.State.HasEnded() {
			ids[b.ID] = true
		}
	}
	reached, err := p.settleAndList(ctx, slices.Collect(maps.Keys(ids)))
	if err != nil || !abandon {
		return reached, err
	}
	for _, b := range reached {
		if !b.State.HasEnded() && (b.Unreachable || b.Error != "") {
			err = errors.Join(err, ledger.AbandonProviderBatch(ctx, b.ID))
		}
	}
	if err != nil {
		return nil, err
	}
	return p.settleAndList(ctx, slices.Collect(maps.Keys(ids)))
}

func (p *providerBatches) settleAndList(ctx context.Context, ids []int64) (reached []ReachedBatch, err error) {
	p.settle(ctx)
	batches, err := p.ledger.ProviderBatches(ctx, ids)
	for _, b := range batches {
		reached = append(reached, ReachedBatch{b, p.modelOf(b) == nil})
	}
	return reached, cmp.Or(context.Cause(ctx), err)
}
