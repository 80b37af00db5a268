// Package testenv gives tests real NATS and Postgres servers.
package testenv

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"go.uber.org/goleak"

	"winnow/internal/local"
)

// Main is the whole body of a TestMain. It runs the tests, stops the servers
// that they started, fails if a goroutine has leaked, and exits.
func Main(m *testing.M) {
	local.MaybeSupervise()
	os.Exit(Run(m))
}

// Run is Main for a TestMain that exits by itself, and has called local.MaybeSupervise.
func Run(m interface{ Run() int }) int {
	// Under the race detector every child would otherwise idle for a second before exiting.
	err := os.Setenv("GORACE", strings.TrimSpace("atexit_sleep_ms=0 "+os.Getenv("GORACE")))
	stopPostgres := sharePostgres()
	code := m.Run()
	err = errors.Join(err, stopPostgres())
	if code == 0 {
		err = errors.Join(err, goleak.Find())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "testenv:", err)
		return max(code, 1)
	}
	return code
}

// NATS returns the URL of a new JetStream server, which stops when the test ends.
func NATS(t testing.TB) string {
	t.Helper()
	srv, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT,
		JetStream: true, StoreDir: t.TempDir(),
		NoLog: true, NoSigs: true,
	})
	must(t, "configure NATS", err)
	srv.Start()
	t.Cleanup(func() {
		srv.Shutdown()
		srv.WaitForShutdown()
	})
	if !srv.ReadyForConnections(30 * time.Second) {
		t.Fatal("NATS did not become ready")
	}
	return srv.ClientURL()
}

// Shared returns the path of rel in the folder "shared" beside the repository,
// which holds data that is not ours to distribute. It skips the test if that is absent.
func Shared(t testing.TB, rel string) string {
	t.Helper()
	root, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	must(t, "find the repository", err)
	path := filepath.Join(strings.TrimSpace(string(root)), "..", "shared", filepath.FromSlash(rel))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("needs ../shared/%s beside the repository", rel)
	}
	return path
}

// must ends the test if a step of its set-up has failed.
func must(t testing.TB, step string, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v", step, err)
	}
}

// SharedLines decodes each line of a file that [Shared] finds.
func SharedLines[T any](t testing.TB, rel string) (rows []T) {
	t.Helper()
	content, err := os.ReadFile(Shared(t, rel))
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(content) {
		var row T
		if err := json.Unmarshal(line, &row); err != nil {
			t.Fatal(err)
		}
		rows = append(rows, row)
	}
	return rows
}
