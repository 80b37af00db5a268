package cli

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"winnow/internal/app"
)

// writeOutput writes to standard output, or to a file that takes its name only
// once it is whole, so that a failure leaves an earlier file as it was.
func (inv *invocation) writeOutput(path string, write func(io.Writer) error) error {
	if path == "" {
		return write(inv.stdout)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	draft, flags, mode := path+"."+rand.Text()[:8]+".part", os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(0o666)
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		mode = info.Mode().Perm()
	} else if err == nil { // a pipe or a device must not be replaced
		draft, flags = path, os.O_WRONLY
	}
	file, err := os.OpenFile(draft, flags, mode)
	if err != nil {
		return app.Invalidf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	if err = errors.Join(write(file), syncRegular(file), file.Close()); draft == path {
		return err
	}
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_ = folder.Sync() // not every file system can
		return folder.Close()
	}
	return nil
}

// syncRegular waits until a file is on disk, unless it is a pipe or a device.
func syncRegular(file *os.File) error {
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return err
	}
	return file.Sync()
}
