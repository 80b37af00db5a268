package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"winnow/internal/accuracy"
	"winnow/internal/accuracy/routes"
	"winnow/internal/app"
)

type evalFlags struct {
	gold            goldFlags
	against         string
	mistakes, short bool
	target          targetShare
}

// routesReport has a name of its own, so that it can be embedded beside an [accuracy.Report].
type routesReport = routes.Report

func (inv *invocation) evalCommand() *cobra.Command {
	var f evalFlags
	command := &cobra.Command{
		Use:   "eval TASK --gold FILE",
		Short: "Score a batch against records that are known to be right",
		Long: `Score a batch against records that are known to be right: one {"id": ..., "record": ...} on each line.
It gives precision, recall and F1 over values, and calls no model.
Where a person has corrected or reviewed a document, it scores what the model had answered by itself.
With --target, it also compares the routes that the stored readings allow, and names the cheapest that reaches it.`,
		Example: `  winnow eval products --gold gold.jsonl --mistakes
  winnow eval products --gold gold.jsonl --batch new-prompt --against default
  winnow eval products --gold gold.jsonl --target 90%`,
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return inv.eval(args[0], f) },
	}
	f.gold.addTo(command, "the `file` of right records")
	flags := command.Flags()
	flags.StringVar(&f.against, "against", "", "compare with this `batch`, or TASK/BATCH, on the same documents")
	flags.Var(&f.target, "target", "find the cheapest route by which this share of the kept values is right, such as 90%")
	flags.BoolVar(&f.mistakes, "mistakes", false, "also list each value that is wrong, invented or missed")
	flags.BoolVar(&f.short, "short", false, "give only the main figures, in plain words")
	flags.BoolVar(&inv.asJSON, "json", false, "print JSON")
	return command
}

func (inv *invocation) eval(task string, f evalFlags) error {
	addresses, err := inv.addressesToScore(task, f.against)
	if err != nil {
		return err
	}
	if f.gold.path == "" {
		return app.Invalidf("give the file of right records with --gold")
	}
	gold, err := inv.readGold(f.gold)
	if err != nil {
		return err
	}
	report, warnings, err := inv.project.Evaluate(inv.stop, gold.Records, gold.Matching, addresses...)
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		inv.sayf("warning: %s", warning)
	}
	if report.Scored == 0 {
		return app.Invalidf("there is nothing to score.\n%s", strings.Join(evalNotes(report), "\n"))
	}
	if !f.mistakes {
		for i := range report.Batches {
			report.Batches[i].Mistakes = nil
		}
	}
	return inv.printEvaluation(report, gold, f, addresses)
}

// printEvaluation adds the routes to a report, if a target is given.
func (inv *invocation) printEvaluation(report accuracy.Report, gold *app.GoldFile, f evalFlags, addresses []app.Address) (err error) {
	var compared *routes.Report
	if f.target.isSet {
		compared, err = interruptible(inv.stop, func() (*routes.Report, error) {
			return inv.project.CompareRoutes(inv.stop, gold.Records, gold.Matching, f.target.value, addresses...)
		})
		if err != nil {
			return err
		}
	}
	if inv.asJSON {
		return inv.printJSON(struct {
			accuracy.Report
			*routesReport
		}{report, compared})
	}
	if f.short {
		return inv.newPrintout().shortEvaluation(report).routes(compared, len(gold.Records)).flush()
	}
	return inv.newPrintout().evaluation(report).routes(compared, len(gold.Records)).flush()
}

func (inv *invocation) addressesToScore(task, against string) ([]app.Address, error) {
	first := inv.address(task)
	if err := first.Validate(); err != nil || against == "" {
		return []app.Address{first}, app.Invalid(err)
	}
	second := app.Address{Task: task, Batch: against}
	if otherTask, batch, ok := strings.Cut(against, "/"); ok {
		second = app.Address{Task: otherTask, Batch: batch}
	}
	if second == first {
		return nil, app.Invalidf("--against names the batch that is scored, %s; name the other with --batch", first)
	}
	return []app.Address{first, second}, app.Invalid(second.Validate())
}
