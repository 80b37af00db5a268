//go:build unix

package local

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"winnow/internal/wait"
)

// A command sends one request and gets one reply. To release the services, it
// closes its half of the connection. The supervisor then sends a farewell and closes
// the other half: at once, or by exiting if this was its last client.
type (
	request struct {
		Need
		Binaries search // the command's environment decides, not the supervisor's
		Resume   bool   // the URLs are in use: change no port and create no database
	}
	reply struct {
		Granted  settings `json:",omitzero"`
		Error    string   `json:",omitempty"`
		Farewell bool     `json:",omitempty"`
	}
)

// releaseTimeout leaves room for each stage of stopping Postgres.
const releaseTimeout = 3 * stopGrace

var errHungUp = errors.New("the supervisor ended unexpectedly")

// A supervisorConn is one connection to a supervisor.
type supervisorConn struct {
	conn     *net.UnixConn
	granted  settings
	answered chan reply
	ended    chan struct{} // closed when the supervisor has closed its half
	farewell bool          // may be read once ended is closed
}

// connect returns a connection to the directory's supervisor, starting one if there
// is none, once the requested services are ready.
func connect(ctx context.Context, dir layout, req request) (*supervisorConn, error) {
	const maxDeaths = 3
	for deaths := 0; ; {
		conn, started, err := dialOrSpawn(dir)
		if err == nil {
			var c *supervisorConn
			if c, err = sendRequest(ctx, conn, req); !errors.Is(err, errHungUp) {
				return c, err
			}
			// A supervisor that is stopping hangs up too, so it is an
			// error only if one that we started has failed.
			if started != nil {
				if err := started.wait(ctx); err != nil {
					if deaths++; deaths == maxDeaths {
						return nil, fmt.Errorf("%w: %w", errHungUp, err)
					}
				}
			}
		} else if !errors.Is(err, errLocked) {
			return nil, err
		}
		if err := wait.For(ctx, pollEvery); err != nil {
			return nil, err
		}
	}
}

// dialOrSpawn dials the supervisor or starts one. It returns errLocked while another
// is starting or stopping.
func dialOrSpawn(dir layout) (conn *net.UnixConn, started *process, err error) {
	err = withShortPath(dir.socket(), func(socket *net.UnixAddr) (err error) {
		conn, err = net.DialUnix("unix", nil, socket)
		if isNobodyListening(err) {
			conn, started, err = spawn(dir, socket)
		}
		return err
	})
	return conn, started, err
}

// isNobodyListening reports whether a dial failed because nobody accepts connections just now.
func isNobodyListening(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.ENOTSOCK)
}

// withShortPath calls use with an address for the socket at path. An address
// holds about 100 bytes, so a longer path goes through a temporary symlink.
func withShortPath(path string, use func(*net.UnixAddr) error) error {
	const limit = 100
	if len(path) > limit {
		parent := os.TempDir()
		if len(parent) > limit/2 {
			parent = "/tmp"
		}
		temp, err := os.MkdirTemp(parent, "winnow")
		if err != nil {
			return err
		}
		defer os.RemoveAll(temp)
		if err := os.Symlink(filepath.Dir(path), filepath.Join(temp, "run")); err != nil {
			return err
		}
		path = filepath.Join(temp, "run", filepath.Base(path))
	}
	return use(&net.UnixAddr{Net: "unix", Name: path})
}

// sendRequest sends the request and waits for the reply. On failure it closes conn.
func sendRequest(ctx context.Context, conn *net.UnixConn, req request) (*supervisorConn, error) {
	c := &supervisorConn{conn: conn, answered: make(chan reply, 1), ended: make(chan struct{})}
	go c.listen()
	_ = json.NewEncoder(conn).Encode(req) // a broken connection shows as its end

	var err error
	select {
	case answer := <-c.answered:
		if answer.Error == "" {
			c.granted = answer.Granted
			return c, nil
		}
		err = errors.New(answer.Error)
	case <-c.ended:
		err = errHungUp
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	_ = c.release() // The first failure is the one to report.
	return nil, err
}

func (c *supervisorConn) listen() {
	defer close(c.ended)
	decoder := json.NewDecoder(c.conn)
	var first, last reply
	if decoder.Decode(&first) != nil {
		return
	}
	c.answered <- first
	c.farewell = decoder.Decode(&last) == nil && last.Farewell
	_, _ = io.Copy(io.Discard, c.conn)
}

// release tells the supervisor that we are done, and waits for it to act on that.
func (c *supervisorConn) release() error {
	defer c.conn.Close()
	_ = c.conn.CloseWrite() // fails only if the supervisor has gone, which is seen below
	select {
	case <-c.ended:
		if !c.farewell {
			return errHungUp
		}
		return nil
	case <-time.After(releaseTimeout):
		return fmt.Errorf("the local services were still stopping after %s", releaseTimeout)
	}
}
