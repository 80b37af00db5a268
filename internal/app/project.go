// Package app has Winnow's use cases, each once: run, replay, correct, answer, status and the rest.
// The command line and the review page are thin front ends to it.
//
// A use case is a method of [Project]. It checks what it is given, and only then connects to
// the services that it needs. An error that the user can fix is an [InputError].
//
// Some use cases take two contexts. When stop ends, no new call starts. When abort ends,
// the calls in flight are abandoned too.
package app

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"winnow/internal/config"
	"winnow/internal/jobs"
	"winnow/internal/local"
	"winnow/internal/redact"
	"winnow/internal/source"
	"winnow/internal/source/convert"
	"winnow/internal/store"
)

// Settings say where a project's config and services are, and how its workers run.
type Settings struct {
	ConfigPath string
	// DataDir holds the services that have no URL, which are started locally.
	DataDir     string
	DatabaseURL string
	NATS        jobs.Options

	// AckWait is how soon the jobs of a worker that has died move to another.
	AckWait time.Duration
	// MaxTextBytes bounds the text of one document, and MaxHeldBytes all the text that a worker holds.
	MaxTextBytes, MaxHeldBytes int64
	// Listen is where a worker serves its health and metrics, or is empty.
	Listen string

	ProgramVersion string
	Log            *slog.Logger
}

// DefaultSettings have all but a Log.
func DefaultSettings() Settings {
	return Settings{
		ConfigPath: "winnow.yaml", DataDir: ".winnow", NATS: jobs.Options{Namespace: "winnow"},
		AckWait: 30 * time.Second, MaxTextBytes: source.DefaultMaxTextBytes, MaxHeldBytes: 512 << 20,
	}
}

// Project is a config file with its queue and its ledger. It is safe for concurrent use.
type Project struct {
	*services
	viewer *convert.Viewer

	secretsMu sync.Mutex
	secrets   map[string]bool
}

// New checks the settings. It reads no config and connects to nothing.
func New(settings Settings) (*Project, error) {
	p := &Project{services: newServices(settings), viewer: convert.NewViewer(), secrets: map[string]bool{}}
	for _, address := range append(strings.Split(settings.NATS.URL, ","), settings.DatabaseURL) {
		if u, err := url.Parse(address); err != nil {
			p.secrets[address] = true // the parser's error would quote it whole
		} else if password, ok := u.User.Password(); ok {
			p.secrets[password] = true
		}
	}
	if settings.AckWait < time.Second {
		return nil, Invalidf("--ack-wait must be at least %s", time.Second)
	}
	return p, Invalid(store.CheckNamespace(settings.NATS.Namespace))
}

// Close announces what has changed, ends the connections, and lets the local services stop.
func (p *Project) Close() {
	if p.finishAnnouncing != nil {
		p.finishAnnouncing()
	}
	p.viewer.Close()
	for _, closeOne := range slices.Backward(p.closers) {
		closeOne()
	}
}

// Connect opens the ledger, and the queue if there is one. It is an error if nothing has run yet.
func (p *Project) Connect(ctx context.Context) error {
	return p.openExisting(ctx, local.Need{Postgres: true, NATS: p.HasRun() && p.hasQueue})
}

// StartLocal starts the services that have no URL, and returns their URLs. That of any other service is empty.
func (p *Project) StartLocal(ctx context.Context) (natsURL, databaseURL string, err error) {
	if p.settings.NATS.URL != "" && p.settings.DatabaseURL != "" {
		return "", "", Invalidf("both services have a URL, so there is nothing to run locally")
	}
	if err = p.open(ctx, ledgerAndQueue); err == nil && p.settings.NATS.URL == "" {
		err = p.queue.PrepareObjects(ctx) // other clients may come before any worker
	}
	return p.natsURL, p.databaseURL, err
}

// Redact removes from a text the passwords of the settings, and the keys of any config that was read.
func (p *Project) Redact(text string) string {
	p.secretsMu.Lock()
	defer p.secretsMu.Unlock()
	return redact.New(slices.Collect(maps.Keys(p.secrets))...).String(text)
}

// loadConfig reads the file each time, since people change a task while the review page is up.
func (p *Project) loadConfig() (*config.Config, error) {
	cfg, err := config.Load(p.settings.ConfigPath, os.LookupEnv)
	if err != nil {
		return nil, Invalid(ConfigError{err})
	}
	p.secretsMu.Lock()
	defer p.secretsMu.Unlock()
	for _, secret := range cfg.Secrets() {
		p.secrets[secret] = true
	}
	return cfg, nil
}

func (p *Project) hasConfig() bool {
	_, err := os.Stat(p.settings.ConfigPath)
	return !errors.Is(err, os.ErrNotExist)
}

func (p *Project) loadTask(name string) (*config.Config, config.Task, error) {
	cfg, err := p.loadConfig()
	if err != nil {
		return nil, config.Task{}, err
	}
	t, err := cfg.Task(name)
	return cfg, t, Invalid(err)
}

// loadTasks returns one task or, for an empty name, all of them in order.
func (p *Project) loadTasks(name string) (*config.Config, []config.Task, error) {
	if name != "" {
		cfg, t, err := p.loadTask(name)
		return cfg, []config.Task{t}, err
	}
	cfg, err := p.loadConfig()
	if err != nil {
		return nil, nil, err
	}
	return cfg, slices.SortedFunc(maps.Values(cfg.Tasks), func(a, b config.Task) int { return strings.Compare(a.Name, b.Name) }), nil
}

// Tasks returns one of the config's tasks or, for an empty name, all of them.
func (p *Project) Tasks(name string) ([]config.Task, error) {
	_, tasks, err := p.loadTasks(name)
	return tasks, err
}

// loadTaskIfAny is for a use case that can do without the task. The task is nil if there is no config, or it is not in it.
func (p *Project) loadTaskIfAny(name string) (*config.Config, *config.Task, error) {
	if !p.hasConfig() {
		return nil, nil, nil
	}
	cfg, err := p.loadConfig()
	if err != nil {
		return nil, nil, err
	}
	if t, ok := cfg.Tasks[name]; ok {
		return cfg, &t, nil
	}
	return cfg, nil, nil
}

// requireKeys reports the models of some tasks whose keys are not in the environment.
func requireKeys(cfg *config.Config, tasks ...config.Task) error {
	var missing []error
	for _, name := range modelsOf(tasks...) {
		missing = append(missing, cfg.Models[name].MissingKey)
	}
	return Invalid(errors.Join(missing...))
}

func modelsOf(tasks ...config.Task) []string {
	var names []string
	for _, t := range tasks {
		names = append(names, t.Policy.AllModelNames()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
