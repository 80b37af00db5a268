// Package disk tells whether the disk under a folder is full, and syncs files to it.
package disk

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// reserve is the room below which a disk counts as full. Postgres grows its
// log 16 MiB at a time, so it fails well before the last byte is used.
const reserve = 32 << 20

// ErrFull says that a disk has no room. Its text is also how the NATS server tells its clients.
var ErrFull = errors.New("the disk is full")

// Full is ErrFull with the folder's name and the remedy.
func Full(dir string) error {
	if path, err := filepath.Abs(dir); err == nil {
		dir = path
	}
	return fmt.Errorf("%w: make room for %s, which needs %d MiB free at the least", ErrFull, dir, reserve>>20)
}

// Check returns [Full] if the disk that holds dir, or would hold it, is known to be full.
func Check(dir string) error {
	for path := dir; ; path = filepath.Dir(path) {
		full, err := isFull(path)
		if full {
			return Full(dir)
		}
		if !errors.Is(err, os.ErrNotExist) || path == filepath.Dir(path) {
			return nil
		}
	}
}

// Sync waits until a file's content, or a folder's list of names, is on disk.
func Sync(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
