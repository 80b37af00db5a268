package app

import (
	"context"
	"errors"
	"strings"

	"winnow/internal/display"
	"winnow/internal/store/report"
)

// FromStart takes the place of a cursor in a first increment, which holds every document.
const FromStart = "start"

// AllBatches stands for all of a task's batches in an export, those that are yet to come included.
// The task can be left out if the ledger has only one.
func (p *Project) AllBatches(ctx context.Context, task string) (BatchSummary, error) {
	batches, err := p.Batches(ctx, Address{Task: task})
	if errors.Is(err, ErrNotFound) && task != "" {
		return BatchSummary{Task: task}, nil // they may all be pruned, which the snapshot tells from a wrong name
	} else if err != nil {
		return BatchSummary{}, err
	}
	all := BatchSummary{Task: batches[0].Task}
	for _, b := range batches {
		if all.Queued += b.Queued; b.Task != all.Task {
			return BatchSummary{}, Invalidf("the ledger has several tasks: name one; `winnow status` lists them")
		}
	}
	return all, nil
}

// snapshot calls read with the documents to export. For an increment, it returns the next cursor.
func (p *Project) snapshot(ctx context.Context, batch BatchSummary, o ExportOptions, read func(report.Snapshot) error) (_ string, err error) {
	extent := report.Extent{Batch: batch.ID, Task: batch.Task, IsIncrement: o.Since != ""}
	if !extent.IsIncrement {
		return "", p.ledger.Reports.Snapshot(ctx, extent, o.Filter, read)
	}
	next := newCursor(p.ledger.ID(), batch, o)
	if o.Since != FromStart {
		if extent.Since, err = next.resume(o.Since); err != nil {
			return "", err
		}
	}
	if _, err := p.ledger.NumberChanges(ctx); err != nil {
		return "", err
	}
	err = p.ledger.Reports.Snapshot(ctx, extent, o.Filter, func(s report.Snapshot) error {
		if next.Position = s.Position; !o.SkipPruned {
			if err := checkNothingPruned(ctx, s); err != nil {
				return err
			}
		}
		return read(s)
	})
	if errors.Is(err, report.ErrUnknownPosition) {
		return "", Invalidf("the cursor is newer than the ledger, which must have been restored from a backup. "+
			"What you have loaded may no longer be in it: replace that with an export that has --since %s", FromStart)
	} else if err != nil {
		return "", err
	}
	return next.String(), nil
}

// checkNothingPruned keeps a reader from going on, unawares, with records that changed and were then pruned.
func checkNothingPruned(ctx context.Context, s report.Snapshot) error {
	batches, err := s.PrunedChanges(ctx)
	if err != nil || len(batches) == 0 {
		return err
	}
	return Invalidf("documents of the %s %s changed after this cursor, and were then pruned. What you have of them may be out of date or incomplete. "+
		"To go on without those changes, give --skip-pruned once", display.Plural(len(batches), "batch", "batches"), strings.Join(batches, ", "))
}
