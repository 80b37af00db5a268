package cli

import (
	"github.com/spf13/cobra"

	"winnow/internal/app"
)

func (inv *invocation) workerCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "worker",
		Short: "Work on every batch of the config's tasks, until stopped",
		Long: `Work on every batch of the config's tasks, until stopped.
The first SIGTERM or Ctrl-C lets the calls in flight finish; a second abandons them.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if inv.batch != "" {
				return app.Invalidf("a worker takes every batch; to work on one, use `winnow run`")
			}
			defer inv.announceStop()()
			return inv.project.Work(inv.stop, inv.abort, inv.newMeter("").update)
		},
	}
	inv.addWorkerFlags(command)
	inv.addTextSizeFlag(command)
	return command
}
