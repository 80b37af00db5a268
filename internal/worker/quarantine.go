package worker

import (
	"context"

	"golang.org/x/sync/semaphore"

	"winnow/internal/extract"
)

// quarantineSize is more than any number of ordinary calls.
const quarantineSize = 1 << 30

// quarantine limits the calls that run beside one which may be crashing workers. An ordinary
// call takes one unit of the semaphore, and one that must be alone takes all. Calls enter
// in order, so those before it finish and those after it wait.
type quarantine struct{ room *semaphore.Weighted }

func newQuarantine() quarantine { return quarantine{semaphore.NewWeighted(quarantineSize)} }

func (q quarantine) enter(ctx context.Context, level extract.Quarantine) (leave func(), err error) {
	weight := int64(1)
	switch level {
	case extract.WithFewOthers:
		weight = quarantineSize / 8
	case extract.Alone:
		weight = quarantineSize
	}
	if err := q.room.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	return func() { q.room.Release(weight) }, nil
}
