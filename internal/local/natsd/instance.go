package natsd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"winnow/internal/local/disk"
)

const (
	// watchEvery is how often free space is checked, and writes that no client waits for are synced.
	watchEvery = time.Second
	// noLimit replaces the default, which is a share of the free space at the start.
	noLimit = 1 << 50
)

// An instance is the NATS server from one start until its first fault.
type instance struct {
	dir    string
	log    *slog.Logger
	server *server.Server
	files  *syncer

	health context.Context // ends with the first fault
	fail   context.CancelCauseFunc
}

func launch(o Options) (*instance, error) {
	if err := disk.Check(o.Dir); err != nil {
		return nil, err
	}
	files, err := openSyncer(o.Dir)
	if err != nil {
		return nil, explain(o.Dir, err)
	}
	srv, err := server.NewServer(&server.Options{
		ServerName:        o.User,
		Username:          o.User,
		Password:          o.Password,
		DontListen:        true,
		NoSigs:            true,
		JetStream:         true,
		JetStreamMaxStore: noLimit,
		StoreDir:          o.Dir,
	})
	if err != nil {
		return nil, err
	}
	in := &instance{dir: o.Dir, log: o.Log, server: srv, files: files}
	in.health, in.fail = context.WithCancelCause(context.Background())
	srv.SetLogger(serverLog{o.Log, in.fail}, false, false)
	srv.Start() // returns once the streams are recovered, and reports failure only to the logger
	if in.fault() == nil && !srv.ReadyForConnections(10*time.Second) {
		in.fail(errors.New("the server did not become ready"))
	}
	if err := in.fault(); err != nil {
		in.stop()
		return nil, err
	}
	return in, nil
}

// sync returns nil once all that the server had written to its streams is on disk.
func (in *instance) sync() error {
	err := in.files.sync()
	if err != nil {
		in.fail(err)
	}
	return err
}

// watch returns the instance's fault, or nil when ctx ends. A disk that is
// nearly full is a fault, because the remaining space is needed to store replies in flight.
func (in *instance) watch(ctx context.Context) error {
	for tick := time.Tick(watchEvery); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-in.health.Done():
			return in.fault()
		case <-tick:
			if err := disk.Check(in.dir); err != nil {
				in.fail(err)
			} else {
				_ = in.sync() // its failure is a fault
			}
		}
	}
}

func (in *instance) fault() error {
	if in.health.Err() == nil {
		return nil
	}
	return explain(in.dir, context.Cause(in.health))
}

func (in *instance) stop() {
	in.server.Shutdown()
	in.server.WaitForShutdown()
	if err := in.files.close(in.fault() == nil); err != nil {
		in.log.Warn("the streams will be checked at the next start", "error", err)
	}
}

// explain names the folder, and the remedy if there is a plain one.
func explain(dir string, err error) error {
	if errors.Is(err, disk.ErrFull) || isDiskFullMessage(err.Error()) {
		return disk.Full(dir)
	}
	path, _ := filepath.Abs(dir)
	return fmt.Errorf("the streams in %s: %w", cmp.Or(path, dir), err)
}

// isDiskFullMessage goes by the text, which is all that the server keeps of most errors.
func isDiskFullMessage(message string) bool {
	return strings.Contains(message, syscall.ENOSPC.Error()) || strings.Contains(message, syscall.EDQUOT.Error())
}

// isFault reports whether a line of the server's log says that it could not write.
func isFault(line string) bool {
	if strings.Contains(line, " - cid:") { // The line is about a client, and may quote what it sent.
		return false
	}
	return isDiskFullMessage(line) || strings.Contains(strings.ToLower(line), "critical write error")
}

// serverLog passes on the server's warnings, and watches for its faults, which show only in the log.
type serverLog struct {
	log  *slog.Logger
	fail func(error)
}

func (l serverLog) Fatalf(format string, args ...any) {
	l.fail(fmt.Errorf(format, args...))
	l.Errorf(format, args...)
}

func (l serverLog) Errorf(format string, args ...any) { l.log.Error(l.inspect(format, args)) }
func (l serverLog) Warnf(format string, args ...any)  { l.log.Warn(l.inspect(format, args)) }
func (serverLog) Noticef(string, ...any)              {}
func (serverLog) Debugf(string, ...any)               {}
func (serverLog) Tracef(string, ...any)               {}

func (l serverLog) inspect(format string, args []any) string {
	line := fmt.Sprintf(format, args...)
	if isFault(line) {
		l.fail(errors.New(line))
	}
	return line
}
