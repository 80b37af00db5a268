package worker

import (
	"context"

	"golang.org/x/sync/semaphore"

	"winnow/internal/extract"
)

// wardSize is more than any number of ordinary calls.
const wardSize = 1 << 30

// quarantine gives a call the company that it asks for. An ordinary call takes next to
// no room in it, and one that must be alone takes all. Calls enter in order, so
// the others drain away for that one.
type quarantine struct{ room *semaphore.Weighted }

func newWard() quarantine { return quarantine{semaphore.NewWeighted(wardSize)} }

func (w quarantine) enter(ctx context.Context, company extract.Quarantine) (leave func(), err error) {
	weight := int64(1)
	switch company {
	case extract.WithFewOthers:
		weight = wardSize / 8
	case extract.Alone:
		weight = wardSize
	}
	if err := w.room.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	return func() { w.room.Release(weight) }, nil
}
