package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/user"

	"github.com/spf13/cobra"

	"winnow/internal/app"
	"winnow/internal/display"
)

// invocation is one run of a command: its streams, its common flags, and the project that they name.
type invocation struct {
	stdin   io.Reader
	stdout  io.Writer
	console *display.Console
	log     *slog.Logger

	// stop ends at the first signal, and abort at the second.
	stop, abort context.Context

	settings  app.Settings
	batch     string
	logFormat string
	verbose   bool
	// asJSON is --json, for the commands that have it.
	asJSON bool

	project *app.Project
}

func (inv *invocation) addCommonFlags(root *cobra.Command) {
	flags, s := root.PersistentFlags(), &inv.settings
	flags.StringVar(&s.ConfigPath, "config", s.ConfigPath, "the config `file`")
	flags.StringVar(&inv.batch, "batch", "", "the batch's `name` (default \"default\"; status, show, rejects, cost and review look at all)")
	flags.StringVar(&s.DataDir, "data-dir", s.DataDir, "the `folder` of the services that run locally")
	flags.StringVar(&s.DatabaseURL, "database-url", "", "use the Postgres at this `URL`, not a local one (WINNOW_DATABASE_URL)")
	flags.StringVar(&s.NATS.URL, "nats-url", "", "use the NATS at this `URL`, not a local one (WINNOW_NATS_URL)")
	flags.StringVar(&s.NATS.Credentials, "nats-creds", "", "a NATS credentials `file` (WINNOW_NATS_CREDS)")
	flags.StringVar(&s.NATS.CA, "nats-ca", "", "a PEM `file` with the authority that signed the NATS server's certificate (WINNOW_NATS_CA)")
	flags.StringVar(&s.NATS.Cert, "nats-cert", "", "a PEM `file` with a client certificate for NATS (WINNOW_NATS_CERT)")
	flags.StringVar(&s.NATS.Key, "nats-key", "", "a PEM `file` with that certificate's key (WINNOW_NATS_KEY)")
	flags.IntVar(&s.NATS.Replicas, "nats-replicas", 1, "copies of the stream in a NATS cluster, if this command makes it")
	flags.StringVar(&s.NATS.Namespace, "namespace", "", "a `name` for a separate stream, subjects and schema (WINNOW_NAMESPACE; default \"winnow\")")
	flags.StringVar(&inv.logFormat, "log-format", "text", "text or json")
	flags.BoolVarP(&inv.verbose, "verbose", "v", false, "log more")
}

// openProject reads the environment only now, so that --help shows no password as a default.
func (inv *invocation) openProject() (err error) {
	s := &inv.settings
	for variable, value := range map[string]*string{
		"WINNOW_DATABASE_URL": &s.DatabaseURL,
		"WINNOW_NATS_URL":     &s.NATS.URL,
		"WINNOW_NATS_CREDS":   &s.NATS.Credentials,
		"WINNOW_NATS_CA":      &s.NATS.CA,
		"WINNOW_NATS_CERT":    &s.NATS.Cert,
		"WINNOW_NATS_KEY":     &s.NATS.Key,
		"WINNOW_NAMESPACE":    &s.NATS.Namespace,
	} {
		*value = cmp.Or(*value, os.Getenv(variable))
	}
	s.NATS.Namespace = cmp.Or(s.NATS.Namespace, app.DefaultSettings().NATS.Namespace)

	options := &slog.HandlerOptions{}
	if inv.verbose {
		options.Level = slog.LevelDebug
	}
	switch {
	case inv.logFormat == "json":
		inv.log = slog.New(slog.NewJSONHandler(inv.console, options))
	case inv.logFormat != "text":
		return app.Invalidf("--log-format is text or json, not %q", inv.logFormat)
	case inv.console.IsLive():
		inv.log = slog.New(display.NewLogHandler(inv.console, options.Level))
	default:
		inv.log = slog.New(slog.NewTextHandler(inv.console, options))
	}
	s.Log, s.ProgramVersion = inv.log, programVersion()
	inv.project, err = app.New(*s)
	return err
}

// address is the batch that a command works on.
func (inv *invocation) address(task string) app.Address {
	return app.Address{Task: task, Batch: cmp.Or(inv.batch, app.DefaultBatch)}
}

// matching is the batches that a command reads: those of the task in its arguments, and of --batch, where these are given.
func (inv *invocation) matching(args []string) app.Address {
	return app.Address{Task: optional(args), Batch: inv.batch}
}

// sayf prints a message for a person.
func (inv *invocation) sayf(format string, args ...any) {
	fmt.Fprintln(inv.console, display.Block(fmt.Sprintf(format, args...)))
}

// sayFirst returns a function that prints one-line messages, but only the first few unless --verbose is given.
func (inv *invocation) sayFirst(most int, whenMore string) func(string) {
	count := 0
	return func(message string) {
		if count++; count <= most || inv.verbose {
			inv.sayf("%s", display.Line(message))
		} else if count == most+1 {
			inv.sayf("%s", whenMore)
		}
	}
}

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

func (inv *invocation) printJSON(value any) error {
	encoder := newEncoder(inv.stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// authorName is the name that a person's work is stored under: the one given, or else their user name.
func authorName(given string) string {
	if account, err := user.Current(); err == nil {
		given = cmp.Or(given, account.Username)
	}
	return cmp.Or(given, "unknown")
}

func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// addWorkerFlags is for any command that works on jobs.
func (inv *invocation) addWorkerFlags(command *cobra.Command) {
	flags, s := command.Flags(), &inv.settings
	flags.DurationVar(&s.AckWait, "ack-wait", s.AckWait, "how soon the jobs of a worker that has died move to another")
	flags.Var((*byteSize)(&s.MaxHeldBytes), "max-held-size", "the most document text to hold at once")
	flags.StringVar(&s.Listen, "listen", "", "serve /healthz, /readyz and /metrics at this `address`; a bare port is on loopback")
}

func (inv *invocation) addTextSizeFlag(command *cobra.Command) {
	command.Flags().Var((*byteSize)(&inv.settings.MaxTextBytes), "max-text-size", "the longest text of one document")
}
