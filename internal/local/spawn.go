//go:build unix

package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"runtime/debug"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// superviseFlag makes a program the supervisor. A program that does not call
// MaybeSupervise refuses it as unknown, rather than running its job twice.
const superviseFlag = "--supervise-local-services"

// The files that a supervisor is started with, after the standard three.
const (
	lockFD = 3 + iota
	listenerFD
)

// spawn starts a supervisor, unless one has the lock, and returns a connection to it.
//
// The lock and the listening socket are made here and inherited. So commands
// that start together make only one supervisor, and it starts with a client already
// waiting: if we die now, it sees that client leave and stops.
func spawn(dir layout, socket *net.UnixAddr) (*net.UnixConn, *process, error) {
	lock, err := tryLock(dir.supervisorLock())
	if err != nil {
		return nil, nil, err
	}
	defer lock.Close()
	listener, err := listenOnNewSocket(socket)
	if err != nil {
		return nil, nil, err
	}
	defer listener.Close()
	conn, err := net.DialUnix("unix", nil, socket)
	if err != nil {
		return nil, nil, err
	}

	cmd := exec.Command(executable(), superviseFlag, string(dir))
	cmd.Dir = string(dir)
	cmd.Env = serviceEnv("GORACE", "GOCOVERDIR", "GOMAXPROCS", "GOMEMLIMIT")
	cmd.ExtraFiles = []*os.File{lock, listener}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	started, err := startProcess(cmd, dir.supervisorLog())
	if err != nil {
		_ = conn.Close()
		return nil, nil, fmt.Errorf("start the supervisor: %w", err)
	}
	return conn, started, nil
}

// listenOnNewSocket replaces whatever socket a dead supervisor left.
func listenOnNewSocket(socket *net.UnixAddr) (*os.File, error) {
	if err := os.Remove(socket.Name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	listener, err := net.ListenUnix("unix", socket)
	if err != nil {
		return nil, fmt.Errorf("%w: the data directory must be on a local disk (see --data-dir)", err)
	}
	defer listener.Close()
	listener.SetUnlinkOnClose(false)
	if err := os.Chmod(socket.Name, 0o600); err != nil {
		return nil, err
	}
	return listener.File()
}

// executable is this program, even after its file has been deleted where the system allows.
func executable() string {
	path, err := os.Executable()
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		return "/proc/self/exe"
	}
	return path
}

// serviceEnv is the environment for a service: what any program needs, and the
// named variables. It leaves out API keys, and PG* settings meant for other servers.
func serviceEnv(names ...string) []string {
	env := []string{"LC_ALL=C"}
	for _, name := range append(names, "PATH", "TZ", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH") {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// MaybeSupervise must be the first call of main, and of TestMain, in a program
// that calls Open. If this process was started as a supervisor, it does that
// job and exits. Otherwise it returns at once.
func MaybeSupervise() {
	if len(os.Args) != 3 || os.Args[1] != superviseFlag {
		return
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, nil))
	if err := runSupervisor(layout(os.Args[2]), log); err != nil {
		log.Error("the supervisor failed", "error", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func runSupervisor(dir layout, log *slog.Logger) error {
	syscall.Umask(0o077)
	closeInheritedFiles()
	debug.SetGCPercent(300) // the NATS server keeps little, and allocates for every message

	// The lock stays a bare descriptor, so that only our exit releases it.
	syscall.CloseOnExec(lockFD)
	inherited := os.NewFile(listenerFD, "listener")
	listener, err := net.FileListener(inherited)
	if err := errors.Join(err, inherited.Close()); err != nil {
		return fmt.Errorf("%s is for Winnow's own use: %w", superviseFlag, err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	supervise(ctx, dir, listener, log)
	return nil
}

// closeInheritedFiles closes what the command's own parent left open in it, such
// as a shell's pipe or lock, which would stay held for as long as we live.
// Every file that Go opens is close-on-exec, so the others were inherited.
func closeInheritedFiles() {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		fd, err := strconv.Atoi(entry.Name())
		if err != nil || fd <= listenerFD {
			continue
		}
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			_ = unix.Close(fd)
		}
	}
}
