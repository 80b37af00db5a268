package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"os"
	"os/user"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"winnow/internal/config"
	"winnow/internal/display"
	"winnow/internal/jobs"
	"winnow/internal/redact"
	"winnow/internal/store"
)

// invocation is one run of a command: its streams, its common flags, and what it has opened.
type invocation struct {
	stdin   io.Reader
	stdout  io.Writer
	console *display.Console
	log     *slog.Logger

	// stop ends at the first signal, and abort at the second.
	stop, abort context.Context

	configPath, dataDir, batch string
	databaseURL                string
	nats                       jobs.Options
	logFormat                  string
	verbose                    bool

	config  *config.Config
	queue   *jobs.Queue
	ledger  *store.Store
	closers []func()
}

const (
	defaultConfig    = "winnow.yaml"
	defaultDataDir   = ".winnow"
	defaultNamespace = "winnow"
)

func (a *invocation) addCommonFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&a.configPath, "config", defaultConfig, "the config `file`")
	flags.StringVar(&a.batch, "batch", "", "the batch's `name` (default \"default\"; status, show, rejects, cost and review look at all)")
	flags.StringVar(&a.dataDir, "data-dir", defaultDataDir, "the `folder` of the services that run locally")
	flags.StringVar(&a.databaseURL, "database-url", "", "use the Postgres at this `URL`, not a local one (WINNOW_DATABASE_URL)")
	flags.StringVar(&a.nats.URL, "nats-url", "", "use the NATS at this `URL`, not a local one (WINNOW_NATS_URL)")
	flags.StringVar(&a.nats.Credentials, "nats-creds", "", "a NATS credentials `file` (WINNOW_NATS_CREDS)")
	flags.StringVar(&a.nats.CA, "nats-ca", "", "a PEM `file` with the authority that signed the NATS server's certificate (WINNOW_NATS_CA)")
	flags.StringVar(&a.nats.Cert, "nats-cert", "", "a PEM `file` with a client certificate for NATS (WINNOW_NATS_CERT)")
	flags.StringVar(&a.nats.Key, "nats-key", "", "a PEM `file` with that certificate's key (WINNOW_NATS_KEY)")
	flags.IntVar(&a.nats.Replicas, "nats-replicas", 1, "copies of the stream in a NATS cluster, if this command makes it")
	flags.StringVar(&a.nats.Namespace, "namespace", "", "a `name` for a separate stream, subjects and schema (WINNOW_NAMESPACE; default \"winnow\")")
	flags.StringVar(&a.logFormat, "log-format", "text", "text or json")
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "log more")
}

// applyCommonFlags reads the environment only now, so that --help shows no password as a default.
func (a *invocation) applyCommonFlags() error {
	for variable, value := range map[string]*string{
		"WINNOW_DATABASE_URL": &a.databaseURL,
		"WINNOW_NATS_URL":     &a.nats.URL,
		"WINNOW_NATS_CREDS":   &a.nats.Credentials,
		"WINNOW_NATS_CA":      &a.nats.CA,
		"WINNOW_NATS_CERT":    &a.nats.Cert,
		"WINNOW_NATS_KEY":     &a.nats.Key,
		"WINNOW_NAMESPACE":    &a.nats.Namespace,
	} {
		*value = cmp.Or(*value, os.Getenv(variable))
	}
	a.nats.Namespace = cmp.Or(a.nats.Namespace, defaultNamespace)

	options := &slog.HandlerOptions{}
	if a.verbose {
		options.Level = slog.LevelDebug
	}
	switch {
	case a.logFormat == "json":
		a.log = slog.New(slog.NewJSONHandler(a.console, options))
	case a.logFormat != "text":
		return fmt.Errorf("--log-format is text or json, not %q", a.logFormat)
	case a.console.IsLive():
		a.log = slog.New(display.NewLogHandler(a.console, options.Level))
	default:
		a.log = slog.New(slog.NewTextHandler(a.console, options))
	}
	return store.CheckNamespace(a.nats.Namespace)
}

// redactor knows every secret that the invocation has been given.
func (a *invocation) redactor() *redact.Redactor {
	var secrets []string
	if a.config != nil {
		secrets = a.config.Secrets()
	}
	for _, address := range append(strings.Split(a.nats.URL, ","), a.databaseURL) {
		u, err := url.Parse(address)
		if err != nil {
			secrets = append(secrets, address) // the parser's error would quote it whole
		} else if password, ok := u.User.Password(); ok {
			secrets = append(secrets, password)
		}
	}
	return redact.New(secrets...)
}

func (a *invocation) loadConfig() (err error) {
	a.config, err = config.Load(a.configPath, os.LookupEnv)
	return usage(err)
}

// loadTask loads the config and finds a task in it.
func (a *invocation) loadTask(name string) (config.Task, error) {
	if err := a.loadConfig(); err != nil {
		return config.Task{}, err
	}
	task, err := a.config.Task(name)
	return task, usage(err)
}

// requireKeys reports the models of some tasks whose keys are not in the environment.
func (a *invocation) requireKeys(tasks ...config.Task) error {
	var missing []error
	for _, name := range modelsOf(tasks) {
		missing = append(missing, a.config.Models[name].MissingKey)
	}
	return usage(errors.Join(missing...))
}

func modelsOf(tasks []config.Task) []string {
	var names []string
	for _, task := range tasks {
		names = append(names, task.Policy.AllModelNames()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// address is the batch that a command works on.
func (a *invocation) address(task string) (jobs.Address, error) {
	address := jobs.Address{Task: task, Batch: cmp.Or(a.batch, jobs.DefaultBatch)}
	return address, usage(address.Validate())
}

// sayf prints a message for a person.
func (a *invocation) sayf(format string, args ...any) {
	fmt.Fprintln(a.console, display.Block(fmt.Sprintf(format, args...)))
}

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

func (a *invocation) printJSON(value any) error {
	encoder := newEncoder(a.stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// whoIs is the name that a person's act is stored under: the one given, or else their user name.
func whoIs(given string) string {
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
