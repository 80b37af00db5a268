package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

func (a *invocation) upCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "up",
		Short: "Hold the local services open and print their URLs, for psql, DBeaver or nats",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			localNATS, localDatabase := a.nats.URL == "", a.databaseURL == ""
			if !localNATS && !localDatabase {
				return usagef("both services have a URL, so there is nothing to run locally")
			}
			if err := a.connectBoth(); err != nil {
				return err
			}
			if localNATS {
				fmt.Fprintf(a.stdout, "WINNOW_NATS_URL=%s\n", a.nats.URL)
			}
			if localDatabase {
				fmt.Fprintf(a.stdout, "WINNOW_DATABASE_URL=%s\n", a.databaseURL)
			}
			a.sayf("The services are up, on the same ports as next time. Ctrl-C lets them stop.")
			<-a.stop.Done()
			return nil
		},
	}
}
