//go:build unix

package local

import (
	"errors"
	"fmt"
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
