package cli

import (
	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/display"
)

// batchCommand makes a command that acts on one batch, and then shows it.
func (inv *invocation) batchCommand(use, short string, act func(app.Address) error) *cobra.Command {
	return &cobra.Command{
		Use:   use + " TASK",
		Short: short,
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			address := inv.address(args[0])
			if err := act(address); err != nil {
				return err
			}
			inv.console.Show("")
			return inv.printStatus(inv.console, address)
		},
	}
}

func (inv *invocation) pauseCommand() *cobra.Command {
	return inv.batchCommand("pause", "Start no more calls for a batch; those in flight finish",
		func(address app.Address) error { return inv.project.Pause(inv.stop, address) })
}

func (inv *invocation) resumeCommand() *cobra.Command {
	var budget dollars
	command := inv.batchCommand("resume", "Let a batch go on that is paused, out of budget or cancelled, or whose calls brought no answer",
		func(address app.Address) error {
			resent, err := inv.project.Resume(inv.stop, address, budget.NullDecimal)
			if resent > 0 {
				inv.sayf("%s whose calls brought no answer may be sent again.", display.Count(resent, "document"))
			}
			return err
		})
	command.Flags().Var(&budget, "budget", "a new budget for the whole batch (default: the config's, if that has changed)")
	return command
}

func (inv *invocation) cancelCommand() *cobra.Command {
	return inv.batchCommand("cancel", "End a batch's unfinished documents as cancelled, with no more calls",
		func(address app.Address) error {
			leftToWorker, err := inv.project.Cancel(inv.stop, address, inv.newMeter(address.String()).update)
			if leftToWorker {
				inv.sayf("The batch is cancelled. Its documents are marked so as a worker reaches them.")
			}
			return err
		})
}
