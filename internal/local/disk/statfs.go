//go:build linux || darwin

package disk

import "syscall"

func isFull(path string) (bool, error) {
	var stat syscall.Statfs_t
	if err := syscall.Statfs(path, &stat); err != nil {
		return false, err
	}
	// A file system with no fixed number of blocks or of files gives that total as 0.
	return stat.Blocks > 0 && stat.Bavail*uint64(stat.Bsize) < reserve || stat.Files > 0 && stat.Ffree == 0, nil
}
