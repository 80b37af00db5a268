//go:build unix

package local

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// stopGrace is how long a process gets to act on each signal. Postgres spends
// it on writing out its buffers.
const stopGrace = 30 * time.Second

// A process is a child that writes to a log file.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
	err    error // why it failed, with the end of its log; set before exited is closed
}

func startProcess(cmd *exec.Cmd, logPath string) (*process, error) {
	offset := rotateLog(logPath)
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &process{cmd: cmd, exited: make(chan struct{})}
	go func() {
		defer close(p.exited)
		if err := cmd.Wait(); err != nil {
			p.err = withLogTail(err, logPath, offset)
		}
	}()
	return p, nil
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func (p *process) wait(ctx context.Context) error {
	select {
	case <-p.exited:
		return p.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// stop ends the process. To Postgres the signals mean a fast shutdown, an
// immediate one, and a crash; none of them loses a commit.
func (p *process) stop() {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGKILL} {
		_ = p.cmd.Process.Signal(signal) // fails only if it has already exited
		select {
		case <-p.exited:
			return
		case <-time.After(stopGrace):
		}
	}
}

// rotateLog renames a log if it is large, and returns the offset of what is appended next.
func rotateLog(path string) int64 {
	const rotateAt = 8 << 20
	info, err := os.Stat(path)
	if err != nil || info.Size() >= rotateAt && os.Rename(path, path+".old") == nil {
		return 0
	}
	return info.Size()
}

// withLogTail adds to a process's failure the last lines of its log, from offset on.
func withLogTail(failure error, path string, offset int64) error {
	const maxBytes, maxLines = 4096, 8
	file, err := os.Open(path)
	if err != nil {
		return failure
	}
	defer file.Close()
	end, _ := file.Seek(0, io.SeekEnd)
	tail, _ := io.ReadAll(io.NewSectionReader(file, max(offset, end-maxBytes), maxBytes))
	if tail = bytes.TrimSpace(tail); len(tail) == 0 {
		return failure
	}
	lines := strings.Split(string(tail), "\n")
	lines = lines[max(0, len(lines)-maxLines):]
	return fmt.Errorf("%w; %s ends:\n  %s", failure, path, strings.Join(lines, "\n  "))
}
