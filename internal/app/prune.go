package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"winnow/internal/store"
	"winnow/internal/worker"
)

// PrunePlan is the batches that can be pruned, as they stood when it was made.
type PrunePlan struct {
	Finished []FinishedBatch
	// Skipped says, for each batch that is not finished, why it stays.
	Skipped []string
}

// FinishedBatch is a batch in which there is nothing more to do.
type FinishedBatch struct {
	BatchSummary
	lastActive time.Time
}

// PlanPrune lists the finished batches that match an address, and in which nothing has ended for some time.
func (p *Project) PlanPrune(ctx context.Context, match Address, idleFor time.Duration) (plan PrunePlan, err error) {
	if err := p.Connect(ctx); err != nil {
		return plan, err
	}
	batches, err := p.Status(ctx, match)
	if err != nil {
		return plan, err
	}
	leases, err := worker.LiveLeases(ctx, p.ledger)
	if err != nil {
		return plan, err
	}
	for _, b := range batches {
		if b.Queued+b.Open+b.Waiting > 0 {
			plan.Skipped = append(plan.Skipped, fmt.Sprintf("%s is not finished, so it stays.", AddressOf(b)))
			continue
		}
		if i := slices.IndexFunc(leases, func(l store.Lease) bool { return l.Batch == b.ID }); i >= 0 {
			plan.Skipped = append(plan.Skipped, fmt.Sprintf("%s is not finished, so it stays: a `winnow %s` is at work on it.", AddressOf(b), leases[i].Command))
			continue
		}
		if why, err := p.whyUnsettled(ctx, AddressOf(b)); err != nil {
			return plan, err
		} else if why != "" {
			plan.Skipped = append(plan.Skipped, fmt.Sprintf("%s is not settled, so it stays. %s", AddressOf(b), why))
			continue
		}
		active, err := p.ledger.Reports.LastActive(ctx, b.ID)
		if err != nil {
			return plan, err
		}
		if idleFor == 0 || time.Since(active) >= idleFor {
			plan.Finished = append(plan.Finished, FinishedBatch{b, active})
		}
	}
	return plan, nil
}

// Prune removes a plan's batches and their announced results or, with textOnly, just their documents, requests and replies.
// A batch that has changed since the plan was made stays, with an error.
func (p *Project) Prune(ctx context.Context, plan PrunePlan, textOnly bool) error {
	var errs []error
	for _, b := range plan.Finished {
		if err := p.pruneBatch(ctx, b, textOnly); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", AddressOf(b.BatchSummary), err))
		}
	}
	p.ledger.UpdateAllRecordViews(ctx)
	return errors.Join(append(errs, p.purgeResults(ctx))...)
}

func (p *Project) pruneBatch(ctx context.Context, planned FinishedBatch, textOnly bool) error {
	// The lease keeps runs off the batch meanwhile.
	held, release, err := worker.HoldLease(ctx, p.ledger, store.Lease{Batch: planned.ID, Length: p.settings.AckWait, Command: "prune", Setup: "prune"})
	if err != nil {
		return fmt.Errorf("nothing was removed: %w", err)
	}
	defer release()
	now, err := p.ledger.Reports.Batch(held, planned.Task, planned.Batch)
	switch {
	case err != nil:
		return err
	case now.Open > 0 || now.Ended != planned.Ended || now.Calls != planned.Calls:
		return errors.New("nothing was removed: work on the batch has gone on meanwhile")
	case textOnly:
		return p.ledger.PruneText(held, planned.ID, planned.lastActive)
	default:
		return p.ledger.Prune(held, planned.ID, planned.lastActive)
	}
}
