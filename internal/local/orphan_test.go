//go:build unix

package local

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

// Where the kernel does not end Postgres with its supervisor, the next one must.
func TestClaimStopsAnOrphanButNotAForeignServer(t *testing.T) {
	t.Parallel()
	dir := layout(t.TempDir())
	if err := dir.prepare(); err != nil {
		t.Fatal(err)
	}
	c, err := openCluster(t.Context(), dir, searchFromEnvironment())
	if err != nil {
		t.Fatal(err)
	}
	var server *process
	if err = c.create(t.Context(), "secret"); err == nil {
		_, err = onPort(0, false, func(port int) (err error) {
			server, err = c.serve(t.Context(), port)
			return err
		})
	}
	if c.close(); err != nil {
		t.Fatal(err)
	}
	defer server.stop()

	// Seen from another directory, it is a live server that holds no lock of ours.
	other := layout(t.TempDir())
	pid, port := strconv.Itoa(server.cmd.Process.Pid), strconv.Itoa(readPidFile(dir).port)
	if err := errors.Join(other.prepare(), os.Mkdir(other.cluster(), 0o700), os.WriteFile(
		filepath.Join(other.cluster(), "postmaster.pid"), []byte(pid+"\n"+other.cluster()+"\n0\n"+port+"\n\n\n\nready\n"), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	if _, err := lockCluster(t.Context(), other); !errors.Is(err, errForeignServer) || server.cmd.Process.Signal(syscall.Signal(0)) != nil {
		t.Fatalf("claiming a foreign server's cluster: %v", err)
	}

	lock, err := lockCluster(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(server.wait(t.Context()), lock.Close()); err != nil {
		t.Errorf("the orphan did not shut down cleanly: %v", err)
	}
}
