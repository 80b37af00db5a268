package app

import (
	"context"

	"winnow/internal/store"
)

// Queue is a kind of work that people are handed. A person has one lease in each of a batch's queues.
//
// A lease keeps others from being handed the same record. It refuses no write: the stamp does that.
type Queue = store.Queue

// The queues.
const (
	SampleQueue  Queue = "sample"
	HeldQueue    Queue = "held"
	WrongQueue   Queue = "wrong"
	AuditQueue   Queue = "audit"
	WaitingQueue Queue = "waiting"
	// RecordQueue is the rejects, and any record that is opened by a link.
	RecordQueue Queue = "record"
)

// Item is what a person is handed: a job's record or question or, with a path, one of its values.
type Item = store.Item

// Reviewer is a person at work on one of a batch's queues.
type Reviewer = store.Reviewer

// TakeLease leases to a reviewer an item that she has chosen herself, unless others have its record. It then names them.
func (p *Project) TakeLease(ctx context.Context, r Reviewer, item Item) (others []string, err error) {
	_, others, err = p.ledger.LeaseFirst(ctx, r, []Item{item})
	return others, err
}

// RenewLease keeps an item with a reviewer who is still at work on it. If others have its record, it names them.
func (p *Project) RenewLease(ctx context.Context, r Reviewer, item Item) (others []string, err error) {
	return p.ledger.RenewLease(ctx, r, item)
}

// EndLease gives up a person's lease on a document.
func (p *Project) EndLease(ctx context.Context, batch BatchSummary, person, id string) error {
	return p.ledger.EndLeasesOn(ctx, batch.ID, person, id)
}

// EndLeases gives up all that a person has open, as when she signs out.
func (p *Project) EndLeases(ctx context.Context, person string) error {
	return p.ledger.EndLeasesOf(ctx, person)
}

// Skip keeps an item out of a reviewer's queue, and leaves it to others. What was drawn at random
// cannot be skipped, since hard cases are more often wrong.
func (p *Project) Skip(ctx context.Context, r Reviewer, id, path string) error {
	if r.Queue == SampleQueue || r.Queue == AuditQueue {
		return Invalidf("what was drawn at random cannot be skipped")
	}
	if err := p.ledger.Skip(ctx, r, id, path); err != nil {
		return err
	}
	return p.ledger.EndLeasesOn(ctx, r.Batch, r.Name, id)
}

// ForgetSkips puts all that a reviewer has skipped back in her queue.
func (p *Project) ForgetSkips(ctx context.Context, r Reviewer) error {
	return p.ledger.ForgetSkips(ctx, r)
}
