// Package tempfile makes temporary files that not even a crash leaves behind.
package tempfile

import "os"

// A File can be read only by its owner, and is gone once it is closed.
type File struct {
	*os.File
	// named is set on a system that cannot remove a file while it is open.
	named bool
}

// New makes an empty file in TMPDIR, and removes its name.
func New() (*File, error) {
	file, err := os.CreateTemp("", "winnow-")
	if err != nil {
		return nil, err
	}
	return &File{File: file, named: os.Remove(file.Name()) != nil}, nil
}

// Close frees the file's space.
func (f *File) Close() error {
	if err := f.File.Close(); err != nil || !f.named {
		return err
	}
	return os.Remove(f.Name())
}
