// Package local runs NATS and Postgres out of a data directory, for commands
// that were given no URL for them.
//
// The services belong to a supervisor: this same program, started again in a
// session of its own by the first command that needs it. A command holds the
// services by keeping a connection open to the supervisor's Unix socket. The
// kernel closes that connection however either side ends, so the supervisor
// knows when the last command has gone, and a command knows when it has to
// start another supervisor.
package local

import (
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
)

// Need says which services a command uses. The others are not started for it.
type Need struct{ NATS, Postgres bool }

// Services is one command's use of the services of a data directory. The URLs
// carry the generated credentials, stay valid until Close, and are empty for a
// service that was not needed.
type Services struct {
	NATSURL     string
	DatabaseURL string
	DatabaseDir string // where Postgres keeps its files
	DataDir     string // the data directory, as an absolute path

	release func() error
}

// Close releases the services. For the last client it returns once every service
// has stopped. It may be called more than once.
func (s *Services) Close() error { return s.release() }

// Exists reports whether a service has ever run out of dataDir.
func Exists(dataDir string) bool { return statOrNil(layout(dataDir).settings()) != nil }

// HasDatabase reports whether Postgres has been initialised in dataDir.
func HasDatabase(dataDir string) bool { return statOrNil(layout(dataDir).cluster()) != nil }

// statOrNil returns nil for a file that cannot be reached, which to os.SameFile differs from every file.
func statOrNil(path string) fs.FileInfo {
	info, _ := os.Stat(path)
	return info
}

// layout is a data directory, and names what is in it.
type layout string

func (l layout) join(name ...string) string {
	return filepath.Join(append([]string{string(l)}, name...)...)
}

func (l layout) settings() string       { return l.join("services.json") }
func (l layout) streams() string        { return l.join("nats") }
func (l layout) cluster() string        { return l.join("postgres") }
func (l layout) pidFile() string        { return l.join("postgres", "postmaster.pid") }
func (l layout) newCluster() string     { return l.join("postgres.new") }
func (l layout) postgresLog() string    { return l.join("postgres.log") }
func (l layout) supervisorLog() string  { return l.join("supervisor.log") }
func (l layout) runtime() string        { return l.join("run") }
func (l layout) socket() string         { return l.join("run", "supervisor.sock") }
func (l layout) supervisorLock() string { return l.join("run", "supervisor.lock") }
func (l layout) postgresLock() string   { return l.join("run", "postgres.lock") }

const (
	loopback = "127.0.0.1"
	userName = "winnow" // in both services, and the name of the database
)

// endpoint is how one service is reached.
type endpoint struct {
	Port     int    `json:"port"`
	Password string `json:"password"`
}

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

func (e endpoint) natsURL() string {
	u := url.URL{Scheme: "nats", User: url.UserPassword(userName, e.Password), Host: address(e.Port)}
	return u.String()
}

func (e endpoint) databaseURL() string {
	u := url.URL{
		Scheme: "postgres", User: url.UserPassword(userName, e.Password), Host: address(e.Port),
		Path: userName, RawQuery: "sslmode=disable",
	}
	return u.String()
}
