package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/display"
)

type pruneFlags struct {
	olderThan     age
	textOnly, yes bool
}

func (inv *invocation) pruneCommand() *cobra.Command {
	var f pruneFlags
	command := &cobra.Command{
		Use:   "prune [TASK]",
		Short: "Remove finished batches, or only their documents, requests and replies",
		Example: `  winnow prune --older-than 30d --text
  winnow prune products --batch january`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return inv.prune(inv.matching(args), f) },
	}
	command.Flags().Var(&f.olderThan, "older-than", "only batches in which nothing has ended for this long, such as 30d or 12h")
	command.Flags().BoolVar(&f.textOnly, "text", false, "keep the records, the rejects' reasons and the costs")
	command.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	return command
}

func (inv *invocation) prune(match app.Address, f pruneFlags) error {
	if match == (app.Address{}) && !f.olderThan.isSet {
		return app.Invalidf("say what to prune: a task, --batch or --older-than")
	}
	plan, err := inv.project.PlanPrune(inv.stop, match, f.olderThan.value)
	if err != nil {
		return err
	}
	for _, why := range plan.Skipped {
		inv.sayf("%s", why)
	}
	if len(plan.Finished) == 0 {
		inv.sayf("There is nothing to prune.")
		return nil
	}

	what := "everything, records and costs included,"
	if f.textOnly {
		what = "the documents, requests and replies"
	}
	inv.sayf("This removes %s of:", what)
	for _, b := range plan.Finished {
		inv.sayf("  %s: %s, cost %s", app.AddressOf(b.BatchSummary), display.Count(b.Succeeded+b.Rejected+b.Cancelled, "document"), b.Cost)
	}
	if !f.yes {
		if yes, err := inv.confirm("Remove them?"); errors.Is(err, errNoAnswer) {
			return app.Invalidf("nothing was removed; give --yes to go ahead")
		} else if err != nil || !yes {
			return err
		}
	}
	if err := inv.project.Prune(inv.stop, plan, f.textOnly); err != nil {
		return err
	}
	inv.sayf("Done.")
	return nil
}
