//go:build unix

package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"winnow/internal/wait"
)

var errForeignServer = errors.New("a Postgres server that Winnow did not start is using it")

// pidFile is what a Postgres server writes to postmaster.pid.
type pidFile struct {
	pid, port int
	dir       string
	ready     bool
}

// readPidFile returns the zero value for a file that is missing or only partly written.
func readPidFile(dir layout) pidFile {
	const pidLine, dirLine, portLine, statusLine = 0, 1, 3, 7
	data, _ := os.ReadFile(dir.pidFile())
	lines := strings.Split(string(data), "\n")
	if len(lines) <= statusLine {
		return pidFile{}
	}
	file := pidFile{dir: lines[dirLine], ready: strings.TrimSpace(lines[statusLine]) == "ready"}
	file.pid, _ = strconv.Atoi(lines[pidLine])
	file.port, _ = strconv.Atoi(lines[portLine])
	return file
}

// live reports whether both the process and a listener on its port are there.
// Either alone may be somebody else's by now.
func (f pidFile) live() bool {
	return f.pid > 0 && syscall.Kill(f.pid, 0) == nil && checkFree(f.port) != nil
}

// lockCluster returns the cluster's lock once none of its processes is left,
// stopping a server that has outlived its supervisor.
//
// Every Postgres process inherits this lock. So having it proves that
// postmaster.pid is stale, which Postgres cannot tell after a process id has
// been used again, or in a copy of a running directory.
func lockCluster(ctx context.Context, dir layout) (*os.File, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, stopGrace+10*time.Second,
		fmt.Errorf("processes of an earlier Postgres server still use %s: end them, or wait for their queries", dir.cluster()))
	defer cancel()
	signalled := 0
	for {
		lock, err := tryLock(dir.postgresLock())
		if err == nil {
			if err := removeStalePidFile(dir); err != nil {
				return nil, errors.Join(err, lock.Close())
			}
			return lock, nil
		}
		if !errors.Is(err, errLocked) {
			return nil, err
		}
		if orphan := readPidFile(dir); orphan.pid != signalled && orphan.live() {
			signalled = orphan.pid
			_ = syscall.Kill(orphan.pid, syscall.SIGINT) // it may just have exited
		}
		if err := wait.For(ctx, pollEvery); err != nil {
			return nil, err
		}
	}
}

func removeStalePidFile(dir layout) error {
	// A server started by hand, with pg_ctl, holds no lock of ours.
	if file := readPidFile(dir); os.SameFile(statOrNil(file.dir), statOrNil(dir.cluster())) && file.live() {
		return fmt.Errorf("%s: %w (process %d)", dir.cluster(), errForeignServer, file.pid)
	}
	if err := os.Remove(dir.pidFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
