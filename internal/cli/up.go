package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"winnow/internal/local"
)

func (a *app) upCommand() *cobra.Command {
	command := &cobra.Command{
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
	command.AddCommand(a.upNATSCommand())
	return command
}

const natsPasswordVariable = "WINNOW_NATS_PASSWORD"

func (a *app) upNATSCommand() *cobra.Command {
	var listen string
	var check bool
	command := &cobra.Command{
		Use:   "nats",
		Short: "Run the built-in NATS server alone, for commands that are given its URL",
		Long: `Run the built-in NATS server alone, for commands that are given its URL. It keeps its streams in the data directory.
Clients log in as the user winnow, with the password in ` + natsPasswordVariable + `. There is no TLS.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if check {
				return a.checkNATS()
			}
			return a.serveNATS(listen)
		},
	}
	command.Flags().StringVar(&listen, "listen", "127.0.0.1:4222", "the `address` to listen on")
	command.Flags().BoolVar(&check, "check", false, "start nothing, and exit with 0 if the server at --nats-url answers")
	return command
}

func (a *app) serveNATS(address string) error {
	password := os.Getenv(natsPasswordVariable)
	if password == "" {
		return usagef("set %s to the password that clients must give", natsPasswordVariable)
	}
	server, err := local.ServeNATS(a.dataDir, address, password, a.log)
	if err != nil {
		return err
	}
	defer server.Stop()
	a.sayf("NATS is listening on %s", server.Addr())
	<-a.stop.Done()
	return nil
}

func (a *app) checkNATS() error {
	if a.nats.URL == "" {
		return usagef("--check needs --nats-url or WINNOW_NATS_URL")
	}
	return a.connect(local.Need{NATS: true})
}
