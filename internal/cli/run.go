package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/display"
	"winnow/internal/source"
)

type runFlags struct {
	input             inputFlags
	redo, keep, fresh bool
	trial             int
	deadline          time.Duration
	finishWithin      time.Duration
	maxRejectRate     share
}

func (inv *invocation) runCommand() *cobra.Command {
	var f runFlags
	command := &cobra.Command{
		Use:   "run TASK INPUT...",
		Short: "Enqueue documents, work until they have ended, and print them",
		Long: `Enqueue documents, work until they have ended, and print one JSON line for each as they end, in input order.
An input is a file, a folder, s3://BUCKET/PREFIX, or - for standard input.
In place of inputs, --query reads rows from your own Postgres.
The same command can always be run again: it calls no model for finished documents.`,
		Example: `  winnow run products listings.jsonl --trial 100
  winnow run products listings.jsonl > records.jsonl
  winnow run products listings.jsonl --finish-within 8h > records.jsonl   # with "batch: true" on the model`,
		Args: taskAndInputs,
		RunE: func(_ *cobra.Command, args []string) error {
			return inv.explainStop(inv.runTask(inv.address(args[0]), args[1:], f))
		},
	}
	inv.addInputFlags(command, &f.input)
	inv.addWorkerFlags(command)
	flags := command.Flags()
	flags.BoolVar(&f.redo, "redo", false, "ask again for outcomes of another version of the task or of other models, and replace documents whose content has changed")
	flags.BoolVar(&f.keep, "keep", false, "keep such outcomes as they are")
	flags.BoolVar(&f.fresh, "fresh", false, "read such documents again whole, where their records could keep the values that they have")
	flags.IntVar(&f.trial, "trial", 0, "work on a random sample of `N` documents, and forecast the whole input")
	flags.DurationVar(&f.deadline, "deadline", 0, "stop after this long, such as 8h, and keep the rest for the next run; to have it all done by then, see --finish-within")
	addFinishWithinFlag(command, &f.finishWithin)
	flags.Var(&f.maxRejectRate, "max-reject-rate", "exit with status 3 if a greater share is rejected, such as 0.05 or 5%")
	return command
}

func (f runFlags) check() error {
	switch {
	case f.redo && f.keep:
		return app.Invalidf("give --redo or --keep, not both")
	case f.trial < 0:
		return app.Invalidf("--trial takes a number of documents")
	case f.deadline < 0:
		return app.Invalidf("--deadline takes a length of time, such as 8h")
	default:
		return nil
	}
}

func (inv *invocation) runTask(address app.Address, paths []string, f runFlags) error {
	if err := f.check(); err != nil {
		return err
	}
	if f.deadline > 0 {
		defer inv.setDeadline(f.deadline)()
	}
	run, err := inv.newRun(address, f)
	if err != nil {
		return err
	}
	reader, err := inv.openInputs(paths, f.input, run.ConfigFiles())
	if err != nil {
		return err
	}
	defer reader.Close()
	run.Reader = reader
	summary, err := inv.printingOutcomes(run, func() (app.RunSummary, error) { return run.Do(inv.stop, inv.abort, reader.Documents()) })
	if err != nil {
		return err
	}

	inv.reportSkips(reader)
	inv.sayf("%s", summaryText(address, summary))
	if summary.Unfinished != nil {
		return unfinished(summary.Unfinished)
	}
	if run.UsesBatches() && f.trial == 0 && summary.CallsNow > 0 && summary.ByBatch == 0 {
		inv.sayf("No reply came from a provider batch. Calls go live, at the full price, to try a new task (`batch.sample`) and to meet a deadline.")
	}
	inv.reportKept(summary.Stale)
	if f.trial > 0 {
		if err := inv.printForecast(run); err != nil {
			return err
		}
	}
	if err := requireWhole(reader); err != nil {
		return err
	}
	if rate := summary.RejectRate(); f.maxRejectRate.isSet && rate > f.maxRejectRate.value {
		return belowStandardError{fmt.Errorf("%s were rejected, which is above --max-reject-rate", display.Percent(rate))}
	}
	return nil
}

// printingOutcomes does a run's work, and prints each of its outcomes as a line of JSON.
func (inv *invocation) printingOutcomes(run *app.Run, work func() (app.RunSummary, error)) (app.RunSummary, error) {
	defer inv.announceStop()()
	var lines bytes.Buffer // one write of whole lines, so that no log message lands inside one
	encoder := newEncoder(&lines)
	run.Print = func(outcomes []app.Outcome) error {
		for _, o := range outcomes {
			if err := encoder.Encode(o); err != nil {
				return err
			}
		}
		defer inv.console.MakeRoomFor(inv.stdout)()
		_, err := lines.WriteTo(inv.stdout)
		return err
	}
	summary, err := work()
	inv.console.Show("")
	return summary, err
}

func unfinished(why error) error {
	if errors.As(why, new(source.UsageError)) {
		return why
	}
	if _, halted := errors.AsType[app.HaltedError](why); halted { // the same command alone would stop again
		return fmt.Errorf("%w\nNothing is lost: do that, and then run the same command again", why)
	}
	return fmt.Errorf("%w\nNothing is lost: run the same command again to go on", why)
}

// explainStop names the signal or the deadline behind a step that only knows that its context has ended.
func (inv *invocation) explainStop(err error) error {
	cause := context.Cause(inv.stop)
	if isStop(cause) && (errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)) {
		return unfinished(cause)
	}
	return err
}

func (inv *invocation) newRun(address app.Address, f runFlags) (*app.Run, error) {
	run, err := inv.project.NewRun(inv.stop, address)
	if err != nil {
		return nil, err
	}
	inv.setFinishWithin(run, f.finishWithin)
	run.NoCache, run.TrialSize, run.RedoOutdatedText, run.Fresh = f.input.noCache, f.trial, f.redo, f.fresh
	// The question may come while work goes on, and the progress line would wipe it out.
	var asking sync.Mutex
	meter := inv.newMeter(address.String())
	explainWait := sync.OnceFunc(func() { inv.sayf("%s", run.WaitNote()) })
	run.Progress = func(p app.Progress) {
		if asking.TryLock() {
			defer asking.Unlock()
			if p.WithProvider != nil && meter.live {
				explainWait()
			}
			meter.update(p)
		}
	}
	run.Confirm = func(stale app.Stale) (bool, error) {
		asking.Lock()
		defer asking.Unlock()
		return inv.confirmRedo(stale, f)
	}
	return run, nil
}
