package testenv

import (
	"bytes"
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Each transaction goes to the server connection that has been idle longest,
// so whatever relies on a session fails soon.
const pgbouncerConfig = `[databases]
* = host=%s port=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s
pool_mode = transaction
server_round_robin = 1
default_pool_size = 4
max_client_conn = 500
log_connections = 0
log_disconnections = 0
%s
`

// PgBouncer starts a pooler in transaction mode in front of a database, and returns the URL
// that goes through it. settings are further lines of its config. It stops when the test ends.
//
// The program is the one that WINNOW_TEST_PGBOUNCER names, or else pgbouncer on PATH.
func PgBouncer(t testing.TB, databaseURL string, settings ...string) string {
	t.Helper()
	program := findPgBouncer(t)
	target, err := url.Parse(databaseURL)
	must(t, "read the database's URL", err)
	dir := t.TempDir()
	config, users := filepath.Join(dir, "pgbouncer.ini"), filepath.Join(dir, "users")
	password, _ := target.User.Password()
	login := fmt.Appendf(nil, "%q %q\n", target.User.Username(), password)
	must(t, "write PgBouncer's users", os.WriteFile(users, login, 0o600))
	if os.Geteuid() == 0 {
		settings = append(settings, "user = nobody") // it refuses to stay root
	}

	for range 5 { // somebody may take the port before PgBouncer does
		port := freePort(t)
		text := fmt.Appendf(nil, pgbouncerConfig, target.Hostname(), target.Port(), port, users, strings.Join(settings, "\n"))
		must(t, "write PgBouncer's config", os.WriteFile(config, text, 0o600))
		if err = serve(t, exec.Command(program, config), "process up"); err == nil {
			target.Host = net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
			return target.String()
		}
	}
	t.Fatalf("start PgBouncer: %v", err)
	return ""
}

// PgBouncerPrepares reports whether PgBouncer has the setting max_prepared_statements, which came with 1.21.
func PgBouncerPrepares(t testing.TB) bool {
	t.Helper()
	var major, minor int
	output, err := exec.Command(findPgBouncer(t), "--version").Output()
	if err == nil {
		_, err = fmt.Sscanf(string(output), "PgBouncer %d.%d", &major, &minor)
	}
	must(t, "read PgBouncer's version", err)
	return major > 1 || minor >= 21
}

func findPgBouncer(t testing.TB) string {
	t.Helper()
	program, err := exec.LookPath(cmp.Or(os.Getenv("WINNOW_TEST_PGBOUNCER"), "pgbouncer"))
	if err != nil {
		skipForMissing(t, "pgbouncer on PATH, or in WINNOW_TEST_PGBOUNCER; `make test` gets Debian's")
	}
	return program
}

// serve starts a server that is killed when the test ends, and waits until it logs that it is ready.
func serve(t testing.TB, server *exec.Cmd, ready string) error {
	log := &watchedLog{awaited: []byte(ready), seen: make(chan struct{})}
	server.Stderr = log
	if err := server.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = server.Wait() // its log says more than its status
	}()
	t.Cleanup(func() {
		_ = server.Process.Kill() // it may have exited already
		if <-exited; t.Failed() {
			t.Logf("%s logged:\n%.3000s", server.Path, log.text)
		}
	})
	select {
	case <-log.seen:
		return nil
	case <-exited:
		return fmt.Errorf("it exited: %s", log.text)
	case <-time.After(time.Minute):
		return fmt.Errorf("it did not log %q", ready)
	}
}

// watchedLog closes seen once it holds the awaited text.
type watchedLog struct {
	text, awaited []byte
	seen          chan struct{}
}

func (l *watchedLog) Write(p []byte) (int, error) {
	l.text = append(l.text, p...)
	if l.awaited != nil && bytes.Contains(l.text, l.awaited) {
		l.awaited = nil
		close(l.seen)
	}
	return len(p), nil
}

func freePort(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, "find a free port", err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
