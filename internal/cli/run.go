package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/display"
	"winnow/internal/store/report"
)

type runFlags struct {
	input         inputFlags
	worker        workerFlags
	redo, keep    bool
	trial         int
	deadline      time.Duration
	maxRejectRate share
}

func (a *invocation) runCommand() *cobra.Command {
	var f runFlags
	command := &cobra.Command{
		Use:   "run TASK INPUT...",
		Short: "Enqueue documents, work until they have ended, and print them",
		Long: `Enqueue documents, work until they have ended, and print one JSON line for each, in input order.
An input is a file, a folder, or - for standard input.
The same command can always be run again: it calls no model for finished documents.`,
		Example: `  winnow run products listings.jsonl --trial 100
  winnow run products listings.jsonl > records.jsonl`,
		Args: taskAndInputs,
		RunE: func(_ *cobra.Command, args []string) error {
			return a.explainStop(a.runTask(args[0], args[1:], f))
		},
	}
	f.input.addTo(command)
	f.worker.addTo(command)
	flags := command.Flags()
	flags.BoolVar(&f.redo, "redo", false, "ask again for outcomes of another version of the task or of other models, and replace documents whose content has changed")
	flags.BoolVar(&f.keep, "keep", false, "keep such outcomes as they are")
	flags.IntVar(&f.trial, "trial", 0, "work on a random sample of `N` documents, and forecast the whole input")
	flags.DurationVar(&f.deadline, "deadline", 0, "stop after this long, such as 8h, and keep the rest for the next run")
	flags.Var(&f.maxRejectRate, "max-reject-rate", "exit with status 3 if a greater share is rejected, such as 0.05 or 5%")
	return command
}

func (f runFlags) check() error {
	switch {
	case f.redo && f.keep:
		return usagef("give --redo or --keep, not both")
	case f.trial < 0:
		return usagef("--trial takes a number of documents")
	case f.deadline < 0:
		return usagef("--deadline takes a length of time, such as 8h")
	default:
		return nil
	}
}

func (a *invocation) runTask(name string, paths []string, f runFlags) error {
	if f.deadline > 0 {
		defer a.setDeadline(f.deadline)()
	}

	run, err := a.planRun(name, f)
	if err != nil {
		return err
	}
	reader, err := a.openInputs(paths, f.input)
	if err != nil {
		return err
	}
	if err := a.connectBoth(); err != nil {
		return err
	}
	run.Queue, run.Ledger = a.queue, a.ledger

	input := reader.Documents()
	var trial *app.Trial
	if f.trial > 0 {
		if trial, err = a.drawTrial(a.stop, run.Address, input, f.trial); err != nil {
			return err
		}
		input = trial.Documents()
	}

	statement, err := a.printingOutcomes(func(emit func(report.Outcome) error) (app.Statement, error) {
		run.Print = func(o report.Outcome) error {
			if trial != nil {
				trial.Note(o)
			}
			return emit(o)
		}
		return run.Do(a.stop, a.abort, input)
	})
	if err != nil {
		return err
	}

	a.console.Show("")
	a.reportSkips(reader)
	a.printStatement(run.Address, statement)
	if statement.Unfinished != nil {
		return unfinished(statement.Unfinished)
	}
	a.reportKept(statement.Stale)
	if trial != nil {
		if err := a.printForecast(trial, run.Task); err != nil {
			return err
		}
	}
	if rate := statement.RejectRate(); f.maxRejectRate.isSet && rate > f.maxRejectRate.value {
		return exitError{fmt.Errorf("%s were rejected, which is above --max-reject-rate", display.Percent(rate)), exitTooManyRejects}
	}
	return nil
}

// printingOutcomes lends work a function that prints an outcome as a line of JSON.
func (a *invocation) printingOutcomes(work func(emit func(report.Outcome) error) (app.Statement, error)) (app.Statement, error) {
	defer a.announceStop()()
	out := bufio.NewWriter(a.stdout)
	lines := newEncoder(out)
	statement, err := work(func(o report.Outcome) error {
		a.console.Show("")
		return lines.Encode(o)
	})
	return statement, cmp.Or(err, out.Flush())
}

func unfinished(why error) error {
	return fmt.Errorf("%w\nNothing is lost: run the same command again to go on", why)
}

// explainStop names the signal or the deadline behind a step that only knows that its context has ended.
func (a *invocation) explainStop(err error) error {
	cause := context.Cause(a.stop)
	if isStop(cause) && (errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)) {
		return unfinished(cause)
	}
	return err
}

// planRun checks all of a run that can be checked without its input.
func (a *invocation) planRun(name string, f runFlags) (run app.Run, err error) {
	if err := f.check(); err != nil {
		return run, err
	}
	if run, err = a.newRun(name, f.worker, f.input.maxText); err != nil {
		return run, err
	}
	run.NoCache = f.input.noCache
	// The question may come while work goes on, and the progress line would wipe it out.
	var asking sync.Mutex
	showProgress := run.Progress
	run.Progress = func(p app.Progress) {
		if asking.TryLock() {
			defer asking.Unlock()
			showProgress(p)
		}
	}
	run.Confirm = func(stale app.Stale) (bool, error) {
		asking.Lock()
		defer asking.Unlock()
		return a.settleStale(stale, f)
	}
	return run, a.requireKeys(run.Task)
}

// newRun prepares to work on one batch of a task.
func (a *invocation) newRun(name string, f workerFlags, maxText byteSize) (run app.Run, err error) {
	if run.Task, err = a.loadTask(name); err != nil {
		return run, err
	}
	if run.Address, err = a.address(name); err != nil {
		return run, err
	}
	if run.Worker, err = a.workerOptions(f, maxText); err != nil {
		return run, err
	}
	run.Progress = a.newMeter(run.Address.String()).update
	return run, nil
}
