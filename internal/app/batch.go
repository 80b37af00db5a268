package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"winnow/internal/display"
)

// Batch finds a batch in the ledger. The task can be left out where only one task has a batch of that name.
func (p *Project) Batch(ctx context.Context, address Address) (BatchSummary, error) {
	if err := (Address{Task: cmp.Or(address.Task, "any"), Batch: address.Batch}).Validate(); err != nil {
		return BatchSummary{}, Invalid(err)
	}
	if err := p.openExisting(ctx, ledgerOnly); err != nil {
		return BatchSummary{}, err
	}
	if address.Task != "" {
		return p.findBatch(ctx, address)
	}
	batches, err := p.ledger.Reports.Batches(ctx, "", address.Batch)
	if err != nil {
		return BatchSummary{}, err
	} else if len(batches) != 1 {
		return BatchSummary{}, Invalidf("%s have a batch %q: name the task; `winnow status` lists the batches", display.Count(len(batches), "task"), address.Batch)
	}
	return batches[0], nil
}

// BatchOrQueued is [Project.Batch], but also finds a batch that is so far only in the stream, and so has no ID.
func (p *Project) BatchOrQueued(ctx context.Context, address Address) (BatchSummary, error) {
	if !p.HasRun() {
		return BatchSummary{}, noSuchBatch(address)
	}
	if err := p.Connect(ctx); err != nil {
		return BatchSummary{}, err
	}
	batch, err := p.Batch(ctx, address)
	if !errors.Is(err, ErrNoBatch) {
		return batch, err
	}
	queued, err := p.Status(ctx, address)
	if len(queued) == 0 {
		return BatchSummary{}, cmp.Or(err, noSuchBatch(address))
	}
	return queued[0], nil
}

// Batches lists the ledger's batches that match an address, in which an empty part matches all. It is an error if none does.
func (p *Project) Batches(ctx context.Context, match Address) ([]BatchSummary, error) {
	if err := p.openExisting(ctx, ledgerOnly); err != nil {
		return nil, err
	}
	batches, err := p.ledger.Reports.Batches(ctx, match.Task, match.Batch)
	if err == nil && len(batches) == 0 {
		err = notFoundf("the ledger has no such batch; `winnow status` lists those that it has")
	}
	return batches, err
}

func (s *services) findBatch(ctx context.Context, address Address) (BatchSummary, error) {
	batch, err := s.ledger.Reports.Batch(ctx, address.Task, address.Batch)
	if errors.Is(err, ErrNotFound) {
		return batch, noSuchBatch(address)
	}
	return batch, err
}

func noSuchBatch(address Address) error {
	return Invalid(notFoundError{fmt.Sprintf("there is no batch %s; `winnow status` lists those there are", address), ErrNoBatch})
}

// ensureBatch adds a batch to the ledger if it is new.
func (s *services) ensureBatch(ctx context.Context, address Address) (BatchSummary, error) {
	if _, err := s.ledger.EnsureBatch(ctx, address.Task, address.Batch); err != nil {
		return BatchSummary{}, err
	}
	return s.findBatch(ctx, address)
}
