package natsd

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats-server/v2/server"

	"winnow/internal/local/disk"
)

// A stream's folder is jetstream/ACCOUNT/streams/NAME. Its messages are in msgs/*.blk.
const (
	streamDepth = 4
	blocksDir   = "msgs"
	blockExt    = ".blk"
	indexFile   = "index.db"
)

var errClosed = errors.New("the server has stopped")

// A syncer puts on disk what the server has written to its streams.
//
// The server adds to a file by appending. But to compact one it renames a new
// file over it, unsynced, and a power cut could then leave neither. So the
// syncer keeps a hard link to each file as it was last synced, and after a crash
// puts back those that were replaced. That can bring back messages that had been
// acknowledged, and loses none that was confirmed.
type syncer struct {
	dir   string
	links string // the folder of the hard links, which a clean stop removes

	begun atomic.Uint64 // counts rounds of syncing

	mu     sync.Mutex
	synced map[string]fs.FileInfo // files and folders, as they were when last synced
	err    error                  // final, since a sync that is tried again can succeed without writing
}

// openSyncer repairs what a crash has left in a store, and syncs it. The server must not be running.
func openSyncer(dir string) (*syncer, error) {
	s := &syncer{dir: dir, links: filepath.Join(dir, "synced"), synced: map[string]fs.FileInfo{}}
	if _, err := os.Stat(s.links); err == nil {
		if err := s.restore(); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(os.RemoveAll(s.links), os.Mkdir(s.links, 0o700), disk.Sync(dir)); err != nil {
		return nil, err
	}
	return s, s.sync()
}

func (s *syncer) restore() error {
	paths, err := s.list()
	if err != nil {
		return err
	}
	for _, path := range paths {
		// Renaming does nothing if both are the same file.
		if err := ignoreNotExist(os.Rename(s.linkTo(path), path)); err != nil {
			return err
		}
		// The index may describe what was lost or replaced. The server makes another.
		if filepath.Ext(path) == blockExt {
			if err := ignoreNotExist(os.Remove(filepath.Join(filepath.Dir(path), indexFile))); err != nil {
				return err
			}
		}
	}
	return nil
}

// sync returns nil once all that was written before the call is on disk. Callers that wait together share one round.
func (s *syncer) sync() error {
	before := s.begun.Load()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err == nil && s.begun.Load() == before {
		s.begun.Add(1)
		s.err = s.round()
	}
	return s.err
}

// close is called once the server has stopped. Unless that was clean, the next start restores the files.
func (s *syncer) close(clean bool) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if clean && s.err == nil {
		if err = s.round(); err == nil {
			err = os.RemoveAll(s.links)
		}
	}
	s.err = errClosed
	return err
}

func (s *syncer) round() error {
	paths, err := s.list()
	if err != nil {
		return err
	}
	// A listing can miss a file that is being replaced, and has none that was removed.
	paths = slices.AppendSeq(paths, maps.Keys(s.synced))
	slices.Sort(paths)

	changedFolders := map[string]bool{}
	for _, path := range slices.Compact(paths) {
		if err := s.update(path, changedFolders); errors.Is(err, fs.ErrNotExist) {
			delete(s.synced, path)
			if err := ignoreNotExist(os.Remove(s.linkTo(path))); err != nil {
				return err
			}
		} else if err != nil {
			return err
		}
	}
	for folder := range changedFolders {
		if err := ignoreNotExist(disk.Sync(folder)); err != nil {
			return err
		}
	}
	return nil
}

// update syncs a file if it has changed, and notes the folders in which a name is new.
func (s *syncer) update(path string, changedFolders map[string]bool) error {
	if filepath.Base(path) == server.JetStreamMetaFile {
		return nil // it goes with its checksum
	}
	now, err := os.Stat(path)
	if err != nil {
		return err
	}
	switch before, known := s.synced[path]; {
	case known && os.SameFile(before, now):
		if !now.IsDir() && (now.Size() != before.Size() || !now.ModTime().Equal(before.ModTime())) {
			err = disk.Sync(s.linkTo(path))
		}
	case now.IsDir():
		changedFolders[filepath.Dir(path)] = true
	default:
		changedFolders[filepath.Dir(path)], changedFolders[s.links] = true, true
		now, err = s.syncAndLink(path)
		// A stream's config is written before its checksum, and the two must match.
		if err == nil && filepath.Base(path) == server.JetStreamMetaFileSum {
			_, err = s.syncAndLink(filepath.Join(filepath.Dir(path), server.JetStreamMetaFile))
		}
	}
	if err == nil {
		s.synced[path] = now
	}
	return err
}

// syncAndLink syncs the file that is at path just now, and only then moves its link over to it.
func (s *syncer) syncAndLink(path string) (fs.FileInfo, error) {
	next := filepath.Join(s.links, "next")
	if err := ignoreNotExist(os.Remove(next)); err != nil {
		return nil, err
	}
	if err := os.Link(path, next); err != nil {
		return nil, err
	}
	info, err := os.Stat(next)
	if err != nil {
		return nil, err
	}
	if err := disk.Sync(next); err != nil {
		return nil, err
	}
	return info, os.Rename(next, s.linkTo(path))
}

func (s *syncer) linkTo(path string) string {
	name, _ := filepath.Rel(s.dir, path) // the store may have been moved since the crash
	return filepath.Join(s.links, fmt.Sprintf("%x", sha256.Sum256([]byte(name))))
}

// list returns the streams' configs and blocks, and the folders that lead to
// them. Consumers are left out: one that is lost is made again.
func (s *syncer) list() (paths []string, err error) {
	err = filepath.WalkDir(filepath.Join(s.dir, server.JetStreamStoreDir), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return ignoreNotExist(err)
		}
		switch name := entry.Name(); {
		case entry.IsDir() && s.depth(path) > streamDepth && name != blocksDir:
			return fs.SkipDir
		case entry.IsDir(), filepath.Ext(name) == blockExt, name == server.JetStreamMetaFile, name == server.JetStreamMetaFileSum:
			paths = append(paths, path)
		}
		return nil
	})
	return paths, err
}

func (s *syncer) depth(path string) int {
	name, _ := filepath.Rel(s.dir, path)
	return 1 + strings.Count(name, string(filepath.Separator))
}

// ignoreNotExist ignores a missing file, since the server removes files at any time.
func ignoreNotExist(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
