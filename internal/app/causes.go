package app

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"winnow/internal/store/report"
)

// CauseCount is how many rejects have a cause.
type CauseCount struct {
	Cause
	Rejects int64
}

// Causes counts a batch's rejects by cause.
type Causes struct {
	// Counts has the largest first.
	Counts []CauseCount
	// Among is how many rejects were read, and Several how many of those have more than one cause.
	Among, Several int64
	// IsPartial says that only the oldest rejects have been read so far.
	IsPartial bool
	// IsOld says that the counts are from before the batch last changed, and new ones are on their way.
	IsOld bool
}

// causeCounter counts one batch's causes, over as many calls as that takes.
type causeCounter struct {
	mu sync.Mutex
	// basis is how the batch stood when the count began.
	basis batchMark
	scan
	counts  map[Cause]int64
	several int64
	// earlier is the last count that was finished, if any.
	earlier *Causes
}

// batchMark changes whenever a batch's rejects do.
type batchMark struct{ rejected, succeeded, ended, calls int64 }

// Causes counts for a moment, and the next call goes on from there. A finished count is kept until the batch changes.
func (f *Finder) Causes(ctx context.Context, batch BatchSummary) (Causes, error) {
	c := &causeCounter{}
	if kept, ok, _ := f.causes.PeekOrAdd(batch.ID, c); ok {
		c = kept
	}
	c.mu.Lock()
	defer c.mu.Unlock()

	now := batchMark{batch.Rejected, batch.Succeeded, batch.Ended, batch.Calls}
	if c.counts == nil || c.ended && c.basis != now {
		c.basis, c.scan, c.counts, c.several = now, scan{batch: batch.ID}, map[Cause]int64{}, 0
	}
	for deadline := time.Now().Add(f.patience); !c.ended; {
		if err := c.countOn(ctx, f.project.ledger.Reports); err != nil {
			return Causes{}, err
		}
		if time.Now().After(deadline) {
			break
		}
	}
	if c.ended {
		c.earlier = new(c.sum())
	}
	if c.earlier == nil {
		return c.sum(), nil
	}
	causes := *c.earlier
	causes.IsOld = !c.ended || c.basis != now
	return causes, nil
}

func (c *causeCounter) countOn(ctx context.Context, reports *report.Reader) error {
	return c.advance(ctx, reports, func(jobs []int64) error {
		byJob, err := reports.CausesOf(ctx, jobs)
		if err != nil {
			return err
		}
		for _, causes := range byJob {
			for _, cause := range causes {
				c.counts[cause]++
			}
			if len(causes) > 1 {
				c.several++
			}
		}
		return nil
	})
}

func (c *causeCounter) sum() Causes {
	causes := Causes{Among: c.read, Several: c.several, IsPartial: !c.ended}
	for cause, rejects := range c.counts {
		causes.Counts = append(causes.Counts, CauseCount{cause, rejects})
	}
	slices.SortFunc(causes.Counts, func(a, b CauseCount) int {
		return cmp.Or(cmp.Compare(b.Rejects, a.Rejects), cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Field, b.Field))
	})
	return causes
}
