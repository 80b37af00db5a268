package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"winnow/internal/display"
	"winnow/internal/llm/simulate"
	"winnow/internal/task"
)

func (a *invocation) simulateCommand() *cobra.Command {
	var (
		options   simulate.Options
		malformed share
		listen    string
	)
	command := &cobra.Command{
		Use:   "simulate [TASK]",
		Short: "Serve a stand-in model that makes records up, for load tests",
		Long: `Serve a stand-in for an OpenAI-compatible model, until stopped. It is not a model: its
records fit the schema of TASK, or of each task in the config, and their values are made up.
Its base URL goes to standard output, and its counters follow as JSON when it stops.`,
		Example: `  winnow simulate products --latency 800ms --rpm 3000 --malformed 10%`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			options.Malformed = malformed.value
			return a.simulate(optional(args), listen, options)
		},
	}
	flags := command.Flags()
	flags.StringVar(&listen, "listen", "127.0.0.1:8099", "the `address` to serve on; port 0 takes any that is free")
	flags.DurationVar(&options.Latency, "latency", 0, "how long each reply takes")
	flags.IntVar(&options.RPM, "rpm", 0, "answer 429 beyond `N` requests a minute")
	flags.IntVar(&options.TPM, "tpm", 0, "answer 429 beyond `N` tokens a minute")
	flags.DurationVar(&options.Burst, "burst", time.Second, "how much unused quota can be saved up")
	flags.BoolVar(&options.QuotaHeaders, "rate-limit-headers", false, "state the quota in x-ratelimit headers")
	flags.Var(&malformed, "malformed", "the share of replies that hold no record, such as 0.1 or 10%")
	flags.DurationVar(&options.OutageEvery, "outage-every", 0, "have an outage once in each such period")
	flags.DurationVar(&options.OutageFor, "outage-for", 0, "how long an outage lasts")
	flags.Uint64Var(&options.Seed, "seed", 1, "the `number` that decides the values, and which replies are malformed")
	return command
}

func (a *invocation) simulate(task, listen string, options simulate.Options) error {
	versions, err := a.loadVersions(task)
	if err != nil {
		return err
	}
	standIn, err := simulate.New(versions, options)
	if err != nil {
		return usage(err)
	}
	listener, err := net.Listen("tcp", listen)
	if err != nil {
		return usagef("%w; choose another address with --listen", err)
	}

	a.sayf("This is a STAND-IN, not a model: every record that it gives is made up.")
	a.sayf("Give the commands that call it a --namespace or --data-dir of their own, to keep those records apart from real ones.")
	for _, warning := range standIn.Warnings() {
		a.sayf("warning: %s", warning)
	}
	a.sayf("Its counters are at http://%s%s. Ctrl-C stops it. Its base_url is:", listener.Addr(), simulate.CountersPath)
	fmt.Fprintf(a.stdout, "http://%s/v1\n", listener.Addr())

	server := &http.Server{Handler: standIn}
	defer context.AfterFunc(a.stop, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	counters := standIn.Counters()
	a.sayf("The stand-in had %s.", display.Count(counters.Calls, "call"))
	return a.printJSON(counters)
}

// loadVersions loads the config, and returns one of its tasks or, for no name, all.
func (a *invocation) loadVersions(name string) (map[string]*task.Version, error) {
	if name != "" {
		found, err := a.loadTask(name)
		return map[string]*task.Version{name: found.Version}, err
	}
	if err := a.loadConfig(); err != nil {
		return nil, err
	}
	versions := map[string]*task.Version{}
	for name, task := range a.config.Tasks {
		versions[name] = task.Version
	}
	return versions, nil
}
