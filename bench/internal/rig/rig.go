// Package rig is what the benchmarks share: NATS and Postgres in a folder of
// their own, real winnow processes, a stand-in model, and ways to measure them.
// Everything listens on loopback, and is stopped and deleted at the end.
package rig

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"winnow/internal/local"
)

// Rig is one pair of services, set up as `winnow run` sets up its own.
type Rig struct {
	// Root is the repository, and Dir the rig's own folder.
	Root, Dir string
	Services  *local.Services
	DB        *pgxpool.Pool
	JS        jetstream.JetStream

	settings
	mu       sync.Mutex
	cleanups []func()
}

type settings struct {
	winnow, parent string
	workerEnv      []string
	// bare leaves out the services.
	bare bool
}

// Main is the whole of a benchmark's main function, once its flags are defined.
func Main(run func(context.Context, *Rig) error) { settings{}.main(run) }

// MainBare is Main for a program that starts its own services. The rig has only its folder and winnow.
func MainBare(run func(context.Context, *Rig) error) { settings{bare: true}.main(run) }

// Bare is MainBare for a test, which names the winnow program and a folder for the data.
func Bare(ctx context.Context, winnow, parent string, use func(*Rig) error) error {
	return settings{winnow: winnow, parent: parent, bare: true}.with(ctx, use)
}

func (s settings) main(run func(context.Context, *Rig) error) {
	local.MaybeSupervise()
	flag.StringVar(&s.winnow, "winnow", "", "the `program` to measure (default: built from this checkout)")
	flag.StringVar(&s.parent, "dir", "", "where to keep the data, a `folder` on a real disk (default: your cache folder)")
	flag.Func("env", "set `NAME=VALUE` for the workers alone, which also inherit the environment", func(setting string) error {
		s.workerEnv = append(s.workerEnv, setting)
		return nil
	})
	flag.Parse()

	signal.Ignore(syscall.SIGPIPE) // a reader that has gone must not cut the cleaning up short
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := s.with(ctx, func(r *Rig) error {
		if flag.NArg() > 0 {
			return fmt.Errorf("unexpected argument %q; see -help", flag.Arg(0))
		}
		fmt.Printf("%s/%s, %d cores, %s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
		return run(ctx, r)
	})
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

// Fresh calls use with another rig, whose services are new and empty.
func (r *Rig) Fresh(ctx context.Context, use func(*Rig) error) error { return r.with(ctx, use) }

func (s settings) with(ctx context.Context, use func(*Rig) error) error {
	r := &Rig{settings: s}
	defer func() {
		for _, cleanup := range slices.Backward(r.cleanups) {
			cleanup()
		}
	}()
	for _, step := range []func(context.Context) error{r.makeDir, r.build, r.connect} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return use(r)
}

// Cleanup has a function called when the rig is taken down.
func (r *Rig) Cleanup(cleanup func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cleanups = append(r.cleanups, cleanup)
}

// makeDir avoids the temporary folder, which is often in memory, where fsync is free.
func (r *Rig) makeDir(context.Context) (err error) {
	if r.parent == "" {
		cache, err := os.UserCacheDir()
		if err != nil {
			return err
		}
		r.parent = filepath.Join(cache, "winnow")
	}
	if r.parent, err = filepath.Abs(r.parent); err != nil {
		return err
	}
	if err := os.MkdirAll(r.parent, 0o755); err != nil {
		return err
	}
	if r.Dir, err = os.MkdirTemp(r.parent, "bench-"); err != nil {
		return err
	}
	r.Cleanup(func() { warn(os.RemoveAll(r.Dir)) })
	return nil
}

func (r *Rig) build(ctx context.Context) error {
	module, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "winnow").Output()
	if err != nil {
		return fmt.Errorf("run this from inside the repository: %w", err)
	}
	r.Root = strings.TrimSpace(string(module))
	if r.winnow != "" {
		r.winnow, err = filepath.Abs(r.winnow)
		return err
	}
	return r.Build(ctx)
}

// Build compiles this checkout with some flags of `go build`, and makes the result the rig's winnow.
func (r *Rig) Build(ctx context.Context, flags ...string) error {
	r.winnow = filepath.Join(r.Dir, "winnow")
	build := exec.CommandContext(ctx, "go", slices.Concat([]string{"build", "-o", r.winnow}, flags, []string{"winnow/cmd/winnow"})...)
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return fmt.Errorf("building winnow: %w", err)
	}
	return nil
}

// Winnow is a winnow command with the rig's -env settings and some more variables.
func (r *Rig) Winnow(env []string, args ...string) Command {
	return Command{Path: r.winnow, Args: args, Env: slices.Concat(r.workerEnv, env)}
}

func (r *Rig) connect(ctx context.Context) (err error) {
	if r.bare {
		return nil
	}
	if r.Services, err = local.Open(ctx, filepath.Join(r.Dir, "services"), local.Need{NATS: true, Postgres: true}, nil); err != nil {
		return err
	}
	r.Cleanup(func() { warn(r.Services.Close()) })
	if r.DB, err = pgxpool.New(ctx, r.Services.DatabaseURL); err != nil {
		return err
	}
	r.Cleanup(r.DB.Close)
	var durable bool
	if err := r.DB.QueryRow(ctx, `SELECT current_setting('fsync') = 'on' AND current_setting('synchronous_commit') = 'on'`).Scan(&durable); err != nil {
		return err
	} else if !durable {
		return errors.New("the database does not wait for the disk, so no figure would mean anything")
	}

	conn, err := nats.Connect(r.Services.NATSURL)
	if err != nil {
		return err
	}
	r.Cleanup(conn.Close)
	r.JS, err = jetstream.New(conn)
	return err
}

// Flush writes out what earlier work has left in memory, so that the next
// measurement does not pay for it.
func (r *Rig) Flush(ctx context.Context) error {
	_, err := r.DB.Exec(ctx, "CHECKPOINT")
	return errors.Join(err, exec.CommandContext(ctx, "sync").Run())
}

func warn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "warning:", err)
	}
}
