package app

import (
	"context"
	"errors"
	"slices"
)

// Handout is a reviewer's next piece of work.
type Handout struct {
	// Item is nil if nothing is free.
	Item *Item
	// Others are the people who then have some of what is left, and Skipped counts the items of it that she has passed over.
	Others  []string
	Skipped int64
}

// queueSource is where the items of a queue come from.
type queueSource struct {
	// list gives, in order, the items of at least some number of records. more says that the queue may go on after them.
	list func(records int) (items []Item, more bool, err error)
	// load reads an item that has been leased. It returns [ErrNotFound] if somebody has finished it since it was listed.
	load func(Item) error
}

// listedAtFirst is enough records for one to be free, unless as many people are at work.
const listedAtFirst = 32

// handOut leases to a reviewer the item of a queue that she has already, or else the first that is free.
func (p *Project) handOut(ctx context.Context, r Reviewer, queue queueSource) (Handout, error) {
	skipped, err := p.ledger.Reports.Skipped(ctx, r)
	if err != nil {
		return Handout{}, err
	}
	own, err := p.ledger.Reports.Leased(ctx, r)
	if err != nil {
		return Handout{}, err
	}
	for records := listedAtFirst; ; records *= 4 {
		listed, more, err := queue.list(records)
		if err != nil {
			return Handout{}, err
		}
		if more { // hers may be further on
			listed = slices.Concat(listed, own)
		}
		items := slices.DeleteFunc(slices.Clone(listed), func(item Item) bool { return slices.Contains(skipped, item) })
		passedOver := int64(len(listed) - len(items))
		h, err := p.leaseFirst(ctx, r, items, queue.load)
		if h.Skipped = passedOver; err != nil || h.Item != nil || !more {
			return h, err
		}
	}
}

func (p *Project) leaseFirst(ctx context.Context, r Reviewer, items []Item, load func(Item) error) (Handout, error) {
	for {
		i, others, err := p.ledger.LeaseFirst(ctx, r, items)
		if err != nil || i < 0 {
			return Handout{Others: others}, err
		}
		if err := load(items[i]); !errors.Is(err, ErrNotFound) {
			return Handout{Item: &items[i]}, err
		}
		items = slices.Delete(items, i, i+1)
	}
}

// NextToAudit hands a person a model's record that has no verdict, drawn at random. The story is nil if none is free.
func (p *Project) NextToAudit(ctx context.Context, batch BatchSummary, person string) (next *Story, h Handout, err error) {
	h, err = p.handOut(ctx, Reviewer{Batch: batch.ID, Queue: AuditQueue, Name: person}, queueSource{
		list: func(records int) ([]Item, bool, error) { return p.ledger.Reports.ToAudit(ctx, batch.ID, records) },
		load: func(item Item) error {
			story, err := p.Story(ctx, AddressOf(batch), item.ID, 0)
			if err != nil {
				return err
			} else if story.Job != item.Job || story.Record == nil || story.CorrectedBy != "" || story.WasJudged() {
				return ErrNotFound
			}
			next = story
			return p.ledger.NoteAuditDraw(ctx, item.Job)
		},
	})
	return next, h, err
}

// NextWaiting hands a person the oldest waiting job that is free.
func (p *Project) NextWaiting(ctx context.Context, batch BatchSummary, person string) (Handout, error) {
	return p.handOut(ctx, Reviewer{Batch: batch.ID, Queue: WaitingQueue, Name: person}, queueSource{
		list: func(records int) ([]Item, bool, error) { return p.ledger.Reports.WaitingJobs(ctx, batch.ID, records) },
		load: func(item Item) error {
			_, err := p.Questions(ctx, batch, []string{item.ID}, 1)
			return err
		},
	})
}
