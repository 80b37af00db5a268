package app

import (
	"context"

	"winnow/internal/cost"
)

// Costs accounts for the calls of the batches that match an address, in which an empty part matches all. review may be nil.
func (p *Project) Costs(ctx context.Context, match Address, review *cost.Review) (_ cost.Report, err error) {
	if match == (Address{}) { // there may be calls that belong to no batch
		err = p.openExisting(ctx, ledgerOnly)
	} else {
		_, err = p.Batches(ctx, match)
	}
	if err != nil {
		return cost.Report{}, err
	}
	spending, yields, err := p.ledger.Reports.Spending(ctx, match.Task, match.Batch)
	return cost.NewReport(spending, yields, review), err
}
