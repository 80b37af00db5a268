// Package natsd runs a NATS server that confirms a message only once it is on
// disk, and that starts again by itself after its disk has been full.
//
// The server's own setting for this, sync_interval: always, pays one fsync for
// every message and another for every acknowledgement, one after the other. So
// that setting stays off, and clients reach the server through a relay, which
// holds each confirmation back until the streams' files have been synced. One
// sync serves all the messages that came before it, and an acknowledgement,
// whose loss costs nothing, waits for none.
package natsd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"winnow/internal/local/disk"
	"winnow/internal/wait"
)

// retryPause comes before another try at starting the server, or at accepting a client.
const retryPause = 500 * time.Millisecond

// Options say where a server keeps its streams and how it is reached.
type Options struct {
	// Dir is laid out as the store_dir of any NATS server.
	Dir string
	// Address is the host and port to listen on.
	Address        string
	User, Password string
	Log            *slog.Logger
}

// Server keeps one address served, by one instance of NATS after another.
type Server struct {
	options  Options
	lock     *flock.Flock
	listener net.Listener
	quit     context.CancelFunc
	running  sync.WaitGroup

	mu      sync.Mutex
	current *instance // nil during an outage
	outage  error
}

// Start returns once the streams are recovered and clients can connect.
func Start(o Options) (*Server, error) {
	if err := disk.Check(o.Dir); err != nil {
		return nil, err
	}
	lock, err := lockDir(o.Dir)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", o.Address)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	first, err := launch(o)
	if err != nil {
		return nil, errors.Join(err, listener.Close(), lock.Close())
	}
	ctx, quit := context.WithCancel(context.Background())
	s := &Server{options: o, lock: lock, listener: listener, quit: quit, current: first}
	s.running.Go(func() { s.keepRunning(ctx, first) })
	s.running.Go(func() { s.accept(ctx) })
	return s, nil
}

// lockDir makes the folder if it is missing, and locks other servers out of it.
func lockDir(dir string) (*flock.Flock, error) {
	if _, err := os.Stat(dir); err != nil {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
		// The folders above may be just as new. A folder that we may not read cannot be one that we made.
		for path, _ := filepath.Abs(dir); path != filepath.Dir(path); path = filepath.Dir(path) {
			_ = disk.Sync(filepath.Dir(path))
		}
	}
	lock := flock.New(filepath.Join(dir, "server.lock"))
	if ours, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !ours {
		return nil, fmt.Errorf("another server is using %s", dir)
	}
	return lock, nil
}

// Stop disconnects the clients, and returns once the files are closed.
func (s *Server) Stop() {
	s.quit()
	_ = s.listener.Close()
	s.running.Wait()
	_ = s.lock.Close()
}

// keepRunning replaces each instance that fails, since NATS never writes to a stream again after one write has failed.
func (s *Server) keepRunning(ctx context.Context, current *instance) {
	for current != nil {
		fault := current.watch(ctx)
		if fault != nil {
			s.options.Log.Error("NATS is stopping until it can write again", "error", fault)
			s.set(nil, fault)
		}
		current.stop()
		current = s.relaunch(ctx)
	}
}

// relaunch tries until an instance starts. It returns nil once ctx has ended.
func (s *Server) relaunch(ctx context.Context) *instance {
	for wait.For(ctx, retryPause) == nil {
		next, err := launch(s.options)
		if s.set(next, err); err == nil {
			s.options.Log.Info("NATS is running again")
			return next
		}
	}
	return nil
}

func (s *Server) set(current *instance, outage error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current, s.outage = current, outage
}

func (s *Server) accept(ctx context.Context) {
	for {
		client, err := s.listener.Accept()
		if err == nil {
			go s.serve(client)
		} else if wait.For(ctx, retryPause) != nil { // Running out of file descriptors is temporary.
			return
		}
	}
}

func (s *Server) serve(client net.Conn) {
	defer client.Close()
	s.mu.Lock()
	current, outage := s.current, s.outage
	s.mu.Unlock()
	if current == nil {
		refuse(client, outage)
	} else if server, err := current.server.InProcessConn(); err == nil {
		relay(client, server, current.sync)
	}
}
