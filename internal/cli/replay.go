package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/charset"
	"winnow/internal/config"
	"winnow/internal/display"
	"winnow/internal/extract"
	"winnow/internal/jobs"
	"winnow/internal/local"
	"winnow/internal/source"
	"winnow/internal/store/report"
)

type replayFlags struct {
	app.Replay
	worker                 workerFlags
	dryRun, noWait, asJSON bool
}

func (a *invocation) replayCommand() *cobra.Command {
	var f replayFlags
	command := &cobra.Command{
		Use:   "replay TASK [ID... | -]",
		Short: "Do a batch's rejects again, under the task as it is now",
		Long: `Do a batch's rejects again, under the task as it is now, and print one JSON line for each.
Their stored replies are read first, so a relaxed schema or rule recovers them for free. Only the rest go to a model.
Given ids, or - for ids on standard input, it takes those documents, rejected or not.
Every attempt is kept, no file is needed, and a person's correction is never replaced.`,
		Example: `  winnow replay products --dry-run
  winnow replay products --field weight_kg --model large
  winnow replay products --fallbacks`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return a.explainStop(a.replay(args[0], args[1:], f)) },
	}
	flags := command.Flags()
	flags.StringSliceVar(&f.Reasons, "reason", nil, "only the rejects with this `reason`")
	flags.StringVar(&f.Field, "field", "", "only the rejects with a problem in this `field`")
	flags.StringVar(&f.Kind, "kind", "", "only the rejects with a problem of this `kind`, such as syntax, schema or rule")
	flags.StringArrayVar(&f.IDs, "id", nil, "the same as giving the `ID` as an argument")
	flags.BoolVar(&f.Fallbacks, "fallbacks", false, "take the records that came from a fallback model, in place of the rejects")
	flags.StringVar(&f.Model, "model", "", "ask the model of this `name` in the config, in place of the task's")
	flags.BoolVar(&f.FreeOnly, "free-only", false, "only read the stored replies again, and call no model")
	flags.BoolVar(&f.Fresh, "fresh", false, "do not read the stored replies: ask again for every one")
	flags.BoolVar(&f.dryRun, "dry-run", false, "say how many would be free and what the rest would cost, and change nothing")
	flags.BoolVar(&f.asJSON, "json", false, "with --dry-run, print JSON")
	flags.BoolVar(&f.noWait, "no-wait", false, "leave the calls to the workers that are running")
	f.worker.addTo(command)
	return command
}

func (f replayFlags) check() error {
	for _, reason := range f.Reasons {
		if !slices.Contains(extract.Reasons, extract.Reason(reason)) {
			return usagef("--reason %q is none of %v", reason, extract.Reasons)
		}
	}
	switch {
	case f.Fresh && f.FreeOnly:
		return usagef("give --fresh or --free-only, not both")
	case f.Fallbacks && (f.Reasons != nil || f.Field != "" || f.Kind != ""):
		return usagef("--fallbacks takes records, while --reason, --field and --kind take rejects")
	default:
		return nil
	}
}

func (a *invocation) replay(name string, ids []string, f replayFlags) error {
	run, err := a.planReplay(name, f)
	if err != nil {
		return err
	}
	if f.IDs, err = a.readIDs(append(ids, f.IDs...)); err != nil {
		return err
	}
	if err := a.connectToExisting(local.Need{NATS: !f.dryRun, Postgres: true}); err != nil {
		return err
	}
	if _, err := a.findBatch(run.Address, false); err != nil {
		return err
	}
	run.Queue, run.Ledger = a.queue, a.ledger

	if f.dryRun {
		plan, err := run.PlanReplay(a.stop, f.Replay)
		if err != nil {
			return err
		} else if f.asJSON {
			return a.printJSON(plan)
		}
		_, err = fmt.Fprintln(a.stdout, replayText(plan, f))
		return err
	}

	return a.workOnLedger(run.Address, func(emit func(report.Outcome) error) (app.Statement, error) {
		run.Print = emit
		return run.Replay(a.stop, a.abort, f.Replay, !f.noWait, func(plan app.ReplayPlan) { a.sayf("%s", replayText(plan, f)) })
	})
}

// workOnLedger prints the outcomes and the statement of work that has no input files.
func (a *invocation) workOnLedger(address jobs.Address, work func(emit func(report.Outcome) error) (app.Statement, error)) error {
	statement, err := a.printingOutcomes(work)
	if err != nil {
		return err
	}
	if statement.Documents > 0 {
		a.printStatement(address, statement)
	}
	if statement.Unfinished != nil {
		return fmt.Errorf("%w\nNothing is lost: `winnow worker` goes on with the rest", statement.Unfinished)
	}
	return nil
}

// planReplay checks all of a replay that can be checked without the ledger.
func (a *invocation) planReplay(name string, f replayFlags) (run app.Run, err error) {
	if err := f.check(); err != nil {
		return run, err
	}
	if run, err = a.newRun(name, f.worker, source.DefaultMaxTextBytes); err != nil {
		return run, err
	}
	var model config.Model
	if f.Model != "" {
		model, err = a.config.Model(f.Model)
	}
	switch {
	case err != nil:
		return run, usage(err)
	case f.Model != "" && run.Task.Budget.Valid && model.Price == nil:
		return run, usagef("the task has a budget, so models.%s needs a price, which may be 0", f.Model)
	case f.dryRun, f.FreeOnly, f.noWait:
		return run, nil
	default:
		return run, errors.Join(usage(model.MissingKey), a.requireKeys(run.Task))
	}
}

// readIDs puts the lines of standard input in the place of a dash.
func (a *invocation) readIDs(args []string) ([]string, error) {
	dash := slices.Index(args, "-")
	if dash < 0 {
		return args, nil
	}
	text, err := a.readStdin()
	if err != nil {
		return nil, err
	}
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
	if len(lines) == 0 {
		return nil, usagef("standard input has no ids; give one on each line")
	}
	return slices.Replace(args, dash, dash+1, lines...), nil
}

func (a *invocation) readStdin() (string, error) {
	return interruptible(a.stop, func() (string, error) {
		text, err := io.ReadAll(charset.UTF8.NewReader(a.stdin))
		return string(text), err
	})
}

func replayText(plan app.ReplayPlan, f replayFlags) string {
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
	add(plan.Unaskable, "left alone, with no readable document in the ledger: mend the input and run it again")
	if asked := int64(len(slices.Compact(slices.Sorted(slices.Values(f.IDs))))); asked > plan.Selected {
		lines = append(lines, fmt.Sprintf("Of the %s given, %s matched no ended document of this batch.",
			display.Count(asked, "id"), display.Number(asked-plan.Selected)))
	}
	if f.dryRun {
		lines = append(lines, "This is a dry run: nothing has changed.")
	}
	return strings.Join(lines, "\n")
}
