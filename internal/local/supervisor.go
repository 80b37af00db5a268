//go:build unix

package local

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"runtime"
	"sync"
	"time"

	"winnow/internal/wait"
)

var (
	errNoClients = errors.New("the last command has left")
	errDirGone   = errors.New("the data directory was moved or deleted")
)

// A supervisor runs the services of one data directory for its clients.
type supervisor struct {
	broker   *broker
	database *database
	log      *slog.Logger
	quit     context.CancelCauseFunc

	mu      sync.Mutex
	clients int
	last    net.Conn // the last client to leave
}

// supervise serves clients until none is left, then stops the services. The
// last client's connection is left for the process's exit to close.
func supervise(ctx context.Context, dir layout, listener net.Listener, log *slog.Logger) {
	ctx, quit := context.WithCancelCause(ctx)
	defer quit(nil)
	file := &settingsFile{path: dir.settings()}
	s := &supervisor{
		broker:   &broker{dir: dir, settings: file, log: log.With("service", "nats")},
		database: &database{dir: dir, settings: file, log: log.With("service", "postgres")},
		log:      log,
		quit:     quit,
	}
	log.Info("supervisor started", "pid", os.Getpid())
	ourLock := statOrNil(dir.supervisorLock())
	stillThere := func() bool { return os.SameFile(ourLock, statOrNil(dir.supervisorLock())) }
	go s.accept(ctx, listener)
	for wait.For(ctx, time.Second) == nil {
		if !stillThere() {
			quit(errDirGone)
		}
	}

	log.Info("stopping", "cause", context.Cause(ctx))
	_ = listener.Close()
	var stopping sync.WaitGroup
	stopping.Go(s.broker.stop)
	stopping.Go(s.database.stop)
	stopping.Wait()
	// The same path may by now lead to another supervisor's directory.
	if stillThere() {
		s.database.stopOrphans()
		_ = os.Remove(dir.socket())
	}
	log.Info("stopped")

	s.mu.Lock()
	defer s.mu.Unlock()
	runtime.KeepAlive(s.last)
}

func (s *supervisor) accept(ctx context.Context, listener net.Listener) {
	for {
		conn, err := listener.Accept()
		switch {
		case err != nil:
			// Running out of file descriptors is temporary, and must not cut off the clients.
			if wait.For(ctx, minRetryDelay) != nil {
				return
			}
			s.log.Warn("a command could not join", "error", err)
		case s.join(ctx):
			go s.serve(ctx, conn)
		default:
			_ = conn.Close() // The command will start a new supervisor.
		}
	}
}

// join counts a new client, unless it is too late.
func (s *supervisor) join(ctx context.Context) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil {
		return false
	}
	s.clients++
	return true
}

// leave forgets a client, and stops everything if it was the last.
func (s *supervisor) leave(conn net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.clients--; s.clients > 0 {
		_ = conn.Close()
		return
	}
	s.last = conn
	s.quit(errNoClients)
}

// serve answers one client. Failed writes are ignored: they mean that it has left.
func (s *supervisor) serve(ctx context.Context, conn net.Conn) {
	defer s.leave(conn)
	var req request
	if json.NewDecoder(conn).Decode(&req) != nil {
		return
	}
	// A client may leave without waiting for a slow start.
	answer, left := make(chan reply, 1), make(chan struct{})
	go func() { answer <- s.provide(ctx, req) }()
	go func() {
		defer close(left)
		_, _ = io.Copy(io.Discard, conn)
	}()
	encoder := json.NewEncoder(conn)
	select {
	case r := <-answer:
		if ctx.Err() != nil {
			return // Hang up, so that the command starts a new supervisor.
		}
		_ = encoder.Encode(r)
		<-left
	case <-left:
		_ = encoder.Encode(reply{Error: "withdrawn"})
	}
	_ = encoder.Encode(reply{Farewell: true})
}

func (s *supervisor) provide(ctx context.Context, req request) reply {
	var granted settings
	var err error
	if req.NATS {
		granted.NATS, err = s.broker.ensure(ctx, req)
	}
	if req.Postgres && err == nil {
		granted.Postgres, err = s.database.ensure(ctx, req)
	}
	if err != nil {
		s.log.Error("a service did not start", "error", err)
		return reply{Error: err.Error()}
	}
	return reply{Granted: granted}
}
