package cli

import (
	"github.com/shopspring/decimal"
	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/cost"
	"winnow/internal/display"
	"winnow/internal/jobs"
	"winnow/internal/local"
	"winnow/internal/source"
	"winnow/internal/store/report"
	"winnow/internal/worker"
)

// batchCommand makes a command that acts on one batch, and then shows it.
func (a *invocation) batchCommand(use, short string, act func(jobs.Address, report.BatchSummary) error) *cobra.Command {
	return &cobra.Command{
		Use:   use + " TASK",
		Short: short,
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			address, batch, err := a.openBatch(args[0])
			if err == nil {
				err = act(address, batch)
			}
			if err != nil {
				return err
			}
			a.console.Show("")
			return a.printStatus(a.console, address.Task, address.Batch)
		},
	}
}

// openBatch finds a batch that the ledger has, or that is so far only in the stream.
func (a *invocation) openBatch(task string) (address jobs.Address, batch report.BatchSummary, err error) {
	if address, err = a.address(task); err != nil {
		return address, batch, err
	}
	if err := a.connectToExisting(local.Need{NATS: a.hasQueue(), Postgres: true}); err != nil {
		return address, batch, err
	}
	var backlog map[jobs.Address]int64
	if a.queue != nil {
		if backlog, err = a.queue.Backlog(a.stop); err != nil {
			return address, batch, err
		}
	}
	batch, err = a.findBatch(address, backlog[address] > 0)
	return address, batch, err
}

func (a *invocation) pauseCommand() *cobra.Command {
	return a.batchCommand("pause", "Start no more calls for a batch; those in flight finish",
		func(_ jobs.Address, batch report.BatchSummary) error { return a.ledger.Pause(a.stop, batch.ID) })
}

func (a *invocation) resumeCommand() *cobra.Command {
	var budget dollars
	command := a.batchCommand("resume", "Let a batch go on that is paused, out of budget or cancelled, or whose calls brought no answer",
		func(address jobs.Address, batch report.BatchSummary) error {
			task, configured, err := a.taskIfConfigured(address.Task)
			if err != nil {
				return err
			}
			if configured {
				for _, name := range task.Policy.AllModelNames() {
					if budget.Valid && a.config.Models[name].Price == nil {
						return usagef("a budget needs a price for every model of the task, and %s has none", name)
					}
				}
				if err := a.ledger.SetLimits(a.stop, worker.BatchLimitsOf(task), batch.ID); err != nil {
					return err
				}
			}
			if err := a.ledger.Resume(a.stop, batch.ID, budget.NullDecimal); err != nil {
				return err
			}
			resent, err := a.ledger.ApproveResends(a.stop, batch.ID)
			if resent > 0 {
				a.sayf("%s whose calls brought no answer may be sent again.", display.Count(resent, "document"))
			}
			return err
		})
	command.Flags().Var(&budget, "budget", "a new budget for the whole batch (default: the config's, if that has changed)")
	return command
}

func (a *invocation) cancelCommand() *cobra.Command {
	return a.batchCommand("cancel", "End a batch's unfinished documents as cancelled, with no more calls",
		func(address jobs.Address, batch report.BatchSummary) error {
			if err := a.ledger.Cancel(a.stop, batch.ID); err != nil {
				return err
			}
			task, configured, err := a.taskIfConfigured(address.Task)
			if err != nil || !configured || a.queue == nil {
				a.sayf("The batch is cancelled. Its documents are marked so as a worker reaches them.")
				return nil //nolint:nilerr // a broken config does not undo the cancel
			}
			meter, total := a.newMeter(address.String()), int64(0)
			return worker.Canceller{
				Queue: a.queue, Ledger: a.ledger, Address: address, Task: task.Task, AckWait: defaultAckWait, MaxTextBytes: source.DefaultMaxTextBytes,
				Progress: func(left int64) {
					total = max(total, left)
					meter.update(app.Progress{Count: app.Count{Total: total, Complete: true}, Done: total - left, Spent: cost.Dollars(decimal.Zero)})
				},
			}.Run(a.stop, batch.ID)
		})
}
