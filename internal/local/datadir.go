//go:build unix

package local

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// prepare makes the data directory if it is missing. A folder that is already
// there keeps its permissions: everything put in it is private by itself.
func (l layout) prepare() error {
	if info, err := os.Stat(l.runtime()); err == nil && owner(info) != os.Geteuid() {
		// Root could go on, but would leave files that lock the owner out.
		return fmt.Errorf("it belongs to user id %d: run as that user, or choose another --data-dir", owner(info))
	}
	if err := os.MkdirAll(l.runtime(), 0o700); err != nil {
		return err
	}
	if err := os.Chmod(l.runtime(), 0o700); err != nil {
		return err
	}
	return l.hideFromGit()
}

// hideFromGit writes a .gitignore unless there is one. In a folder that also
// holds the user's files it names ours only.
func (l layout) hideFromGit() error {
	path := l.join(".gitignore")
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	entries, err := os.ReadDir(string(l))
	if err != nil {
		return err
	}
	ours := []string{
		path, l.runtime(), l.streams(), l.cluster(), l.newCluster(),
		l.settings() + "*", l.supervisorLog() + "*", l.postgresLog() + "*",
	}
	for i := range ours {
		ours[i] = filepath.Base(ours[i])
	}
	foreign := func(entry fs.DirEntry) bool {
		return !slices.ContainsFunc(ours, func(pattern string) bool {
			matched, _ := filepath.Match(pattern, entry.Name())
			return matched
		})
	}
	rules := "*\n"
	if slices.ContainsFunc(entries, foreign) {
		rules = "/" + strings.Join(ours, "\n/") + "\n"
	}
	if err := writeDurably(path, []byte(rules)); err != nil {
		_ = os.Remove(path) // an empty one would stay for good, and hide nothing
		return err
	}
	return nil
}

func owner(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

var errLocked = errors.New("locked by another process")

// tryLock takes the exclusive lock on a file, or returns errLocked. The lock
// lasts until every process that has inherited the file has closed it.
func tryLock(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errLocked
		}
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return file, nil
}

// A logMark is a place in a log file, from which a process began to write.
type logMark struct {
	path   string
	offset int64
}

// openLog opens a log for appending, after renaming it if it is large.
func openLog(path string) (*os.File, logMark, error) {
	const rotateAt = 8 << 20
	mark := logMark{path: path}
	if info, err := os.Stat(path); err == nil {
		if info.Size() < rotateAt || os.Rename(path, path+".old") != nil {
			mark.offset = info.Size()
		}
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	return file, mark, err
}

// explain adds the last lines written since the mark to a process's failure.
func (m logMark) explain(failure error) error {
	const maxBytes, maxLines = 4096, 8
	file, err := os.Open(m.path)
	if err != nil {
		return failure
	}
	defer file.Close()
	end, _ := file.Seek(0, io.SeekEnd)
	tail, _ := io.ReadAll(io.NewSectionReader(file, max(m.offset, end-maxBytes), maxBytes))
	if tail = bytes.TrimSpace(tail); len(tail) == 0 {
		return failure
	}
	lines := strings.Split(string(tail), "\n")
	lines = lines[max(0, len(lines)-maxLines):]
	return fmt.Errorf("%w; %s ends:\n  %s", failure, m.path, strings.Join(lines, "\n  "))
}
