package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

func (inv *invocation) upCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "up",
		Short: "Hold the local services open and print their URLs, for psql, DBeaver or nats",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			natsURL, databaseURL, err := inv.project.StartLocal(inv.stop)
			if err != nil {
				return err
			}
			if natsURL != "" {
				fmt.Fprintf(inv.stdout, "WINNOW_NATS_URL=%s\n", natsURL)
			}
			if databaseURL != "" {
				fmt.Fprintf(inv.stdout, "WINNOW_DATABASE_URL=%s\n", databaseURL)
			}
			inv.sayf("The services are up, on the same ports as next time. Ctrl-C lets them stop.")
			<-inv.stop.Done()
			return nil
		},
	}
}
