package app

import (
	"context"

	"github.com/shopspring/decimal"

	"winnow/internal/cost"
	"winnow/internal/worker"
)

// ControlResult is what a pause, a resume or a cancel has done, beyond changing the batch's state.
type ControlResult struct {
	// ProviderBatches says, in sentences, what became of those that had not ended.
	ProviderBatches []string
	// Resent counts the documents that may now be sent again, which had stopped because their calls brought no answer.
	Resent int64
	// LeftToWorker says that a worker has yet to mark the documents as cancelled.
	LeftToWorker bool
}

// Pause lets no more calls start for a batch. Those in flight finish. Its provider batches
// are cancelled where that loses no reply.
func (p *Project) Pause(ctx context.Context, address Address) (done ControlResult, err error) {
	batch, err := p.batchToControl(ctx, address)
	if err != nil {
		return done, err
	}
	if err := p.ledger.Pause(ctx, batch.ID); err != nil {
		return done, err
	}
	done.ProviderBatches, err = p.reachProviders(ctx, address, false)
	return done, err
}

// Resume lets a batch go on, with a new budget if one is given, and collects the provider batches that have ended.
func (p *Project) Resume(ctx context.Context, address Address, budget decimal.NullDecimal) (done ControlResult, err error) {
	batch, err := p.batchToControl(ctx, address)
	if err != nil {
		return done, err
	}
	cfg, t, err := p.loadTaskIfAny(address.Task)
	if err != nil {
		return done, err
	}
	if t != nil {
		for _, name := range t.Policy.AllModelNames() {
			if budget.Valid && cfg.Models[name].Price == nil {
				return done, Invalidf("a budget needs a price for every model of the task, and %s has none", name)
			}
		}
		if err := p.ledger.SetLimits(ctx, worker.BatchLimitsOf(*t), batch.ID); err != nil {
			return done, err
		}
	}
	if err := p.ledger.Resume(ctx, batch.ID, budget); err != nil {
		return done, err
	}
	if done.Resent, err = p.ledger.ApproveResends(ctx, batch.ID); err != nil {
		return done, err
	}
	done.ProviderBatches, err = p.reachProviders(ctx, address, false)
	return done, err
}

// Cancel ends a batch's unfinished documents as cancelled, with no more calls. Without
// the task or the queue it can only mark the batch, and leaves the documents to a worker.
// Its provider batches are cancelled too. With abandon, those that cannot be are given up.
func (p *Project) Cancel(ctx context.Context, address Address, abandon bool, progress func(Progress)) (done ControlResult, err error) {
	batch, err := p.batchToControl(ctx, address)
	if err != nil {
		return done, err
	}
	if err := p.ledger.Cancel(ctx, batch.ID); err != nil {
		return done, err
	}
	if done.ProviderBatches, err = p.reachProviders(ctx, address, abandon); err != nil {
		return done, err
	}
	_, t, _ := p.loadTaskIfAny(address.Task) // a broken config does not undo the cancel
	if done.LeftToWorker = t == nil || p.queue == nil; done.LeftToWorker {
		return done, nil
	}
	var total int64
	return done, worker.Canceller{
		Queue: p.queue, Ledger: p.ledger, Address: address, Task: t.Task, AckWait: p.settings.AckWait, MaxTextBytes: int(p.settings.MaxTextBytes),
		Progress: func(left int64) {
			total = max(total, left)
			progress(Progress{Count: Count{Total: total, Complete: true}, Done: total - left, Spent: cost.Zero})
		},
	}.Run(ctx, batch.ID)
}

// batchToControl finds a batch that the ledger has, or that is so far only in the stream.
func (p *Project) batchToControl(ctx context.Context, address Address) (BatchSummary, error) {
	if err := address.Validate(); err != nil {
		return BatchSummary{}, Invalid(err)
	}
	if err := p.Connect(ctx); err != nil {
		return BatchSummary{}, err
	}
	if p.queue != nil {
		if backlog, err := p.queue.Backlog(ctx); err != nil {
			return BatchSummary{}, err
		} else if backlog[address] > 0 {
			return p.ensureBatch(ctx, address)
		}
	}
	return p.findBatch(ctx, address)
}

// ClearCaches empties the caches of a task and a scope, of which an empty one matches all. It returns how many documents each cache held.
func (p *Project) ClearCaches(ctx context.Context, taskName, scope string) (exact, semantic int64, err error) {
	if err := p.openExisting(ctx, ledgerOnly); err != nil {
		return 0, 0, err
	}
	return p.ledger.ClearCaches(ctx, taskName, scope)
}
