package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/charset"
	"winnow/internal/display"
)

func (inv *invocation) replayCommand() *cobra.Command {
	var (
		f            app.Replay
		noField      bool
		finishWithin time.Duration
	)
	command := &cobra.Command{
		Use:   "replay TASK [ID... | -]",
		Short: "Do a batch's rejects again, under the task as it is now",
		Long: `Do a batch's rejects again, under the task as it is now, and print one JSON line for each.
Their stored replies are read first, so a relaxed schema or rule recovers them for free. Only the rest go to a model.
Given ids, or - for ids on standard input, it takes those documents, rejected or not.
Every attempt is kept, no file is needed, and a person's correction is never replaced.`,
		Example: `  winnow replay products --dry-run
  winnow replay products --field weight_kg --model large
  winnow replay products --fallbacks
  winnow replay products --outdated --dry-run`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if noField {
				f.Field = app.NoField
			}
			return inv.explainStop(inv.replay(inv.address(args[0]), args[1:], f, finishWithin))
		},
	}
	flags := command.Flags()
	flags.StringSliceVar(&f.Reasons, "reason", nil, "only the rejects with this `reason`")
	flags.StringVar(&f.Field, "field", "", "only the rejects with a problem in this `field`")
	flags.BoolVar(&noField, "no-field", false, "only the rejects with a problem that is in no single field, such as broken JSON")
	command.MarkFlagsMutuallyExclusive("field", "no-field")
	flags.StringVar(&f.Kind, "kind", "", "only the rejects with a problem of this `kind`, such as syntax, schema or rule")
	flags.StringVar(&f.Search, "search", "", "only the rejects with this `text` in their id, error or document, whatever its case and accents")
	flags.StringArrayVar(&f.IDs, "id", nil, "the same as giving the `ID` as an argument")
	flags.BoolVar(&f.Fallbacks, "fallbacks", false, "take the records that came from a fallback model, in place of the rejects")
	flags.BoolVar(&f.Unread, "unread", false, "take the documents whose model was not shown all of the file, rejected or not")
	flags.BoolVar(&f.Outdated, "outdated", false, "take the outcomes of other versions of the task, and ask records only for the fields that are new")
	flags.StringVar(&f.Model, "model", "", "ask the model of this `name` in the config, in place of the task's")
	flags.BoolVar(&f.FreeOnly, "free-only", false, "only read the stored replies again, and call no model")
	flags.BoolVar(&f.Fresh, "fresh", false, "do not read the stored replies: ask again for every one")
	flags.BoolVar(&f.DryRun, "dry-run", false, "say how many would be free and what the rest would cost, and change nothing")
	flags.BoolVar(&inv.asJSON, "json", false, "with --dry-run, print JSON")
	flags.BoolVar(&f.NoWait, "no-wait", false, "leave the calls to the workers that are running")
	addFinishWithinFlag(command, &finishWithin)
	inv.addWorkerFlags(command)
	return command
}

func (inv *invocation) replay(address app.Address, ids []string, f app.Replay, finishWithin time.Duration) (err error) {
	if f.IDs, err = inv.readIDs(append(ids, f.IDs...)); err != nil {
		return err
	}
	run, err := inv.project.OpenRun(inv.stop, address, f)
	if err != nil {
		return err
	}
	inv.setFinishWithin(run, finishWithin)
	if !f.DryRun {
		return inv.finishRun(run, address, func() (app.RunSummary, error) {
			return run.Replay(inv.stop, inv.abort, func(plan app.ReplayPlan) { inv.sayf("%s", replayText(plan, f)) })
		})
	}
	plan, err := run.PlanReplay(inv.stop)
	if err != nil {
		return err
	} else if inv.asJSON {
		return inv.printJSON(plan)
	}
	_, err = fmt.Fprintln(inv.stdout, replayText(plan, f))
	return err
}

// finishRun prints the progress, the outcomes and the summary of work that has no input files.
func (inv *invocation) finishRun(run *app.Run, address app.Address, work func() (app.RunSummary, error)) error {
	run.Progress = inv.newMeter(address.String()).update
	summary, err := inv.printingOutcomes(run, work)
	if err != nil {
		return err
	}
	if summary.Documents > 0 {
		inv.sayf("%s", summaryText(address, summary))
	}
	if summary.Unfinished != nil {
		return fmt.Errorf("%w\nNothing is lost: `winnow worker` goes on with the rest", summary.Unfinished)
	}
	return nil
}

// readIDs puts the lines of standard input in the place of a dash.
func (inv *invocation) readIDs(args []string) ([]string, error) {
	dash := slices.Index(args, "-")
	if dash < 0 {
		return args, nil
	}
	text, err := inv.readStdin()
	if err != nil {
		return nil, err
	}
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	if len(lines) == 0 {
		return nil, app.Invalidf("standard input has no ids; give one on each line")
	}
	return slices.Replace(args, dash, dash+1, lines...), nil
}

func (inv *invocation) readStdin() (string, error) {
	return interruptible(inv.stop, func() (string, error) {
		data, err := io.ReadAll(inv.stdin)
		if err != nil {
			return "", err
		}
		text, err := charset.UTF8.Decode(data)
		if err != nil {
			return "", app.Invalidf("standard input: %w", err)
		}
		return string(text), nil
	})
}

func replayText(plan app.ReplayPlan, f app.Replay) string {
	lines := []string{display.Count(plan.Selected, "document") + " selected."}
	add := func(n int64, what string) {
		if n > 0 {
			lines = append(lines, fmt.Sprintf("  %s %s", display.Number(n), what))
		}
	}
	add(plan.Free, "recovered from stored replies, for free")
	if f.FreeOnly {
		add(plan.ToCheck, "left alone, with a stored reply that would still need the checker or a review")
		add(plan.Paid, "left alone; asking again would cost "+likelyCost(plan.LikelyCost))
	} else {
		add(plan.ToCheck, "recovered from stored replies, and to go to the checker or a review")
		add(plan.Paid, "to be asked again, for "+likelyCost(plan.LikelyCost))
	}
	add(plan.Corrected, "left alone, with a person's correction")
	add(plan.NoDocument, "left alone, with no readable document in the ledger: mend the input and run it again, under another --batch if it was pruned")
	if details := changeLines(plan.Changes); len(details) > 0 {
		lines = append(append(lines, "In detail:"), details...)
	}
	if asked := int64(len(slices.Compact(slices.Sorted(slices.Values(f.IDs))))); asked > plan.Selected {
		lines = append(lines, fmt.Sprintf("Of the %s given, %s had not ended, or did not match the flags.",
			display.Count(asked, "id"), display.Number(asked-plan.Selected)))
	}
	if f.DryRun {
		lines = append(lines, "This is a dry run: nothing has changed.")
	}
	return strings.Join(lines, "\n")
}
