//go:build unix

package local

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"sync"

	"winnow/internal/local/disk"
)

// settings is what a data directory remembers between runs.
type settings struct {
	NATS     endpoint `json:"nats,omitzero"`
	Postgres endpoint `json:"postgres,omitzero"`
}

// settingsFile keeps the settings on disk. Only the supervisor writes to it.
type settingsFile struct {
	path string
	mu   sync.Mutex // orders updates
}

func (f *settingsFile) load() (settings, error) {
	var s settings
	data, err := os.ReadFile(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if err != nil {
		return s, err
	}
	if err := json.Unmarshal(data, &s); err != nil {
		return s, fmt.Errorf("%s is damaged (%w): delete it to get new ports and passwords; no data is lost", f.path, err)
	}
	return s, nil
}

// update applies a change, and replaces the file if that made a difference.
func (f *settingsFile) update(change func(*settings)) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	before, err := f.load()
	if err != nil {
		return err
	}
	after := before
	if change(&after); after == before {
		return nil
	}
	data, err := json.MarshalIndent(after, "", "  ")
	if err != nil {
		return err
	}
	next := f.path + ".new"
	if err := writeDurably(next, append(data, '\n')); err != nil {
		return err
	}
	return renameDurably(next, f.path)
}

func writeDurably(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

func renameDurably(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return disk.Sync(filepath.Dir(to))
}

// onPort calls start with the usual port or, when that is taken and need not
// be kept, with another. It returns the port on which start succeeded.
func onPort(usual int, keep bool, start func(port int) error) (int, error) {
	// Below the ranges that systems hand to outgoing connections, which
	// would otherwise take the port now and then while we are stopped.
	const lowest, span, tries = 20000, 12000, 100
	var err error
	port := usual
	for range tries {
		if port != 0 {
			if err = checkFree(port); err == nil {
				// Somebody may still take the port before start does.
				if err = start(port); err == nil || checkFree(port) == nil {
					return port, err
				}
			}
			if keep {
				return 0, fmt.Errorf("running commands expect port %d: %w", port, err)
			}
		}
		port = lowest + rand.IntN(span)
	}
	return 0, fmt.Errorf("find a free port: %w", err)
}

func checkFree(port int) error {
	listener, err := net.Listen("tcp", address(port))
	if err != nil {
		return err
	}
	return listener.Close()
}
