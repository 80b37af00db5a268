package cli

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"winnow/internal/display"
	"winnow/internal/local"
	"winnow/internal/store"
	"winnow/internal/store/report"
	"winnow/internal/worker"
)

type pruneFlags struct {
	olderThan     age
	textOnly, yes bool
}

func (a *invocation) pruneCommand() *cobra.Command {
	var f pruneFlags
	command := &cobra.Command{
		Use:   "prune [TASK]",
		Short: "Remove finished batches, or only their documents, requests and replies",
		Example: `  winnow prune --older-than 30d --text
  winnow prune products --batch january`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return a.prune(optional(args), f) },
	}
	command.Flags().Var(&f.olderThan, "older-than", "only batches in which nothing has ended for this long, such as 30d or 12h")
	command.Flags().BoolVar(&f.textOnly, "text", false, "keep the records, the rejects' reasons and the costs")
	command.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	return command
}

func (a *invocation) prune(task string, f pruneFlags) error {
	if task == "" && a.batch == "" && !f.olderThan.isSet {
		return usagef("say what to prune: a task, --batch or --older-than")
	}
	if err := a.connectToExisting(local.Need{NATS: a.hasQueue(), Postgres: true}); err != nil {
		return err
	}
	batches, err := a.prunable(task, f.olderThan.value)
	if err != nil {
		return err
	}
	if len(batches) == 0 {
		a.sayf("There is nothing to prune.")
		return nil
	}

	what := "everything, records and costs included,"
	if f.textOnly {
		what = "the documents, requests and replies"
	}
	a.sayf("This removes %s of:", what)
	for _, b := range batches {
		a.sayf("  %s/%s: %s, cost %s", b.Task, b.Batch, display.Count(b.Succeeded+b.Rejected+b.Cancelled, "document"), b.Cost)
	}
	if !f.yes {
		if yes, err := a.confirm("Remove them?"); errors.Is(err, errNoAnswer) {
			return usagef("nothing was removed; give --yes to go ahead")
		} else if err != nil || !yes {
			return err
		}
	}
	var errs []error
	for _, b := range batches {
		if err := a.pruneBatch(b, f.textOnly); err != nil {
			errs = append(errs, fmt.Errorf("%s/%s: %w", b.Task, b.Batch, err))
		}
	}
	if errs == nil {
		a.sayf("Done.")
	}
	return errors.Join(errs...)
}

// finishedBatch is a batch as it was shown to the person who agreed to prune it.
type finishedBatch struct {
	report.BatchSummary
	lastActive time.Time
}

// pruneBatch removes only what was shown, and keeps runs off the batch meanwhile.
func (a *invocation) pruneBatch(shown finishedBatch, textOnly bool) error {
	held, release, err := worker.HoldLease(a.stop, a.ledger, store.Lease{Batch: shown.ID, Length: defaultAckWait, Command: "prune", Setup: "prune"})
	if err != nil {
		return fmt.Errorf("nothing was removed: %w", err)
	}
	defer release()
	now, err := a.ledger.Reports.Batch(held, shown.Task, shown.Batch)
	switch {
	case err != nil:
		return err
	case now.Open > 0 || now.Ended != shown.Ended || now.Calls != shown.Calls:
		return errors.New("nothing was removed: work on the batch has gone on meanwhile")
	case textOnly:
		return a.ledger.PruneText(held, shown.ID, shown.lastActive)
	default:
		return a.ledger.Prune(held, shown.ID, shown.lastActive)
	}
}

func (a *invocation) prunable(task string, olderThan time.Duration) ([]finishedBatch, error) {
	batches, err := a.batches(task, a.batch)
	if err != nil {
		return nil, err
	}
	leases, err := worker.LiveLeases(a.stop, a.ledger)
	if err != nil {
		return nil, err
	}
	var chosen []finishedBatch
	for _, b := range batches {
		if b.Queued+b.Open+b.Waiting > 0 {
			a.sayf("%s/%s is not finished, so it stays.", b.Task, b.Batch)
			continue
		}
		if i := slices.IndexFunc(leases, func(l store.Lease) bool { return l.Batch == b.ID }); i >= 0 {
			a.sayf("%s/%s is not finished, so it stays: a `winnow %s` is at work on it.", b.Task, b.Batch, leases[i].Command)
			continue
		}
		active, err := a.ledger.Reports.LastActive(a.stop, b.ID)
		if err != nil {
			return nil, err
		}
		if olderThan == 0 || time.Since(active) >= olderThan {
			chosen = append(chosen, finishedBatch{b, active})
		}
	}
	return chosen, nil
}
