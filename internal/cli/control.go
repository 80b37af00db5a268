package cli

import (
	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/display"
)

// batchCommand makes a command that acts on one batch, and then shows it.
func (inv *invocation) batchCommand(use, short string, act func(app.Address) (app.ControlResult, error)) *cobra.Command {
	return &cobra.Command{
		Use:   use + " TASK",
		Short: short,
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			address := inv.address(args[0])
			done, err := act(address)
			inv.console.Show("")
			inv.sayControlResult(done)
			if err != nil {
				return err
			}
			return inv.printStatus(inv.console, address)
		},
	}
}

func (inv *invocation) sayControlResult(done app.ControlResult) {
	if done.Resent > 0 {
		inv.sayf("%s whose calls brought no answer may be sent again.", display.Count(done.Resent, "document"))
	}
	if done.LeftToWorker {
		inv.sayf("The batch is cancelled. Its documents are marked so as a worker reaches them.")
	}
	for _, note := range done.ProviderBatches {
		inv.sayf("%s", display.Line(note))
	}
}

func (inv *invocation) pauseCommand() *cobra.Command {
	return inv.batchCommand("pause", "Start no more calls for a batch, and cancel its provider batches unless that loses replies",
		func(address app.Address) (app.ControlResult, error) { return inv.project.Pause(inv.stop, address) })
}

func (inv *invocation) resumeCommand() *cobra.Command {
	var budget dollars
	command := inv.batchCommand("resume", "Let a batch go on that is paused, out of budget or cancelled, or whose calls brought no answer",
		func(address app.Address) (app.ControlResult, error) {
			return inv.project.Resume(inv.stop, address, budget.NullDecimal)
		})
	command.Flags().Var(&budget, "budget", "a new budget for the whole batch (default: the config's, if that has changed)")
	return command
}

func (inv *invocation) cancelCommand() *cobra.Command {
	var abandon bool
	command := inv.batchCommand("cancel", "End a batch's unfinished documents as cancelled, and cancel its provider batches",
		func(address app.Address) (app.ControlResult, error) {
			return inv.project.Cancel(inv.stop, address, abandon, inv.newMeter(address.String()).update)
		})
	command.Flags().BoolVar(&abandon, "abandon", false, "give up on the provider batches that cannot be reached, and book them as perhaps billed")
	return command
}
