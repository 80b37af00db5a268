package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/display"
	"winnow/internal/llm/simulate"
	"winnow/internal/llm/simulate/apis"
	"winnow/internal/task"
)

func (inv *invocation) simulateCommand() *cobra.Command {
	var (
		options   simulate.Options
		malformed share
		listen    string
	)
	command := &cobra.Command{
		Use:   "simulate [TASK]",
		Short: "Serve a stand-in model that makes records up, for load tests",
		Long: `Serve a stand-in for a model, until stopped. It is not a model: its records fit the
schema of TASK, or of each task in the config, and their values are made up.
It speaks the APIs of OpenAI, Anthropic and Gemini, live and in provider batches.
Its base URL goes to standard output, and its counters follow as JSON when it stops.`,
		Example: `  winnow simulate products --latency 800ms --rpm 3000 --malformed 10%
  winnow simulate products --batch-takes never --cancel-takes 30s`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			options.Malformed = malformed.value
			return inv.simulate(optional(args), listen, options)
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
	flags.Var((*timeOrNever)(&options.Batches.Takes), "batch-takes", "how long a provider batch takes, such as 5m, or never")
	flags.Var((*timeOrNever)(&options.Batches.CancelTakes), "cancel-takes", "how long a provider batch takes to end once it is cancelled, or never")
	flags.DurationVar(&options.Batches.Expiry, "batch-expires", 0, "end an unfinished provider batch after this long (default as each provider does)")
	flags.IntVar(&options.Batches.QueuedTokens, "queued-tokens", 0, "refuse a provider batch beyond `N` tokens in unfinished ones")
	flags.Uint64Var(&options.Seed, "seed", 1, "the `number` that decides the values, and which replies are malformed")
	return command
}

// timeOrNever is a flag's value.
type timeOrNever time.Duration

func (*timeOrNever) Type() string { return "duration" }

func (t *timeOrNever) String() string {
	if time.Duration(*t) == apis.Never {
		return "never"
	}
	return time.Duration(*t).String()
}

func (t *timeOrNever) Set(text string) error {
	d, err := time.ParseDuration(text)
	if text == "never" {
		d = apis.Never
	} else if err != nil {
		return errors.New("give a time such as 90s or 5m, or never")
	}
	*t = timeOrNever(d)
	return nil
}

func (inv *invocation) simulate(taskName, listen string, options simulate.Options) error {
	tasks, err := inv.project.Tasks(taskName)
	if err != nil {
		return err
	}
	versions := map[string]*task.Version{}
	for _, t := range tasks {
		versions[t.Name] = t.Version
	}
	standIn, err := simulate.New(versions, options)
	if err != nil {
		return app.Invalid(err)
	}
	defer standIn.Close()
	listener, err := net.Listen("tcp", listen)
	if err != nil {
		return app.Invalidf("%w; choose another address with --listen", err)
	}

	inv.sayf("This is a STAND-IN, not a model: every record that it gives is made up.")
	inv.sayf("Give the commands that call it a --namespace or --data-dir of their own, to keep those records apart from real ones.")
	for _, warning := range standIn.Warnings() {
		inv.sayf("warning: %s", warning)
	}
	inv.sayf("For the provider gemini, write /v1beta in place of /v1.")
	inv.sayf("Its counters are at http://%s%s. Ctrl-C stops it. Its base_url is:", listener.Addr(), simulate.CountersPath)
	fmt.Fprintf(inv.stdout, "http://%s/v1\n", listener.Addr())

	debug.SetGCPercent(400) // the stand-in should leave the CPU to the workers that it tests
	server := &http.Server{Handler: standIn}
	defer context.AfterFunc(inv.stop, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	counters := standIn.Counters()
	inv.sayf("The stand-in had %s.", display.Count(counters.Calls, "call"))
	return inv.printJSON(counters)
}
