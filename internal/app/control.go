package app

import (
	"context"

	"github.com/shopspring/decimal"

	"winnow/internal/cost"
	"winnow/internal/worker"
)

// Pause lets no more calls start for a batch. Those in flight finish.
func (p *Project) Pause(ctx context.Context, address Address) error {
	batch, err := p.batchToControl(ctx, address)
	if err != nil {
		return err
	}
	return p.ledger.Pause(ctx, batch.ID)
}

// Resume lets a batch go on, with a new budget if one is given. It returns how many
// documents may now be sent again, which had stopped because their calls brought no answer.
func (p *Project) Resume(ctx context.Context, address Address, budget decimal.NullDecimal) (resent int64, err error) {
	batch, err := p.batchToControl(ctx, address)
	if err != nil {
		return 0, err
	}
	cfg, t, err := p.loadTaskIfAny(address.Task)
	if err != nil {
		return 0, err
	}
	if t != nil {
		for _, name := range t.Policy.AllModelNames() {
			if budget.Valid && cfg.Models[name].Price == nil {
				return 0, Invalidf("a budget needs a price for every model of the task, and %s has none", name)
			}
		}
		if err := p.ledger.SetLimits(ctx, worker.BatchLimitsOf(*t), batch.ID); err != nil {
			return 0, err
		}
	}
	if err := p.ledger.Resume(ctx, batch.ID, budget); err != nil {
		return 0, err
	}
	return p.ledger.ApproveResends(ctx, batch.ID)
}

// Cancel ends a batch's unfinished documents as cancelled, with no more calls. Without
// the task or the queue it can only mark the batch, and leaves the documents to a worker.
func (p *Project) Cancel(ctx context.Context, address Address, progress func(Progress)) (leftToWorker bool, err error) {
	batch, err := p.batchToControl(ctx, address)
	if err != nil {
		return false, err
	}
	if err := p.ledger.Cancel(ctx, batch.ID); err != nil {
		return false, err
	}
	_, t, _ := p.loadTaskIfAny(address.Task) // a broken config does not undo the cancel
	if t == nil || p.queue == nil {
		return true, nil
	}
	var total int64
	return false, worker.Canceller{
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
