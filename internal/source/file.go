package source

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"sync"
	"time"

	"winnow/internal/source/convert/archive"
)

// A file holds one document, or rows.
type file struct {
	name     string // for messages; unless it is a stream or an entry, also its path
	id       string // its path from the input's parent folder; "" for a stream
	input    *input
	format   format
	size     int64          // 0 if unknown
	modified time.Time      // zero if unknown
	err      error          // why it could not be listed, or a stream could not be opened
	listed   bool           // it was found in a folder or an archive, and not named by the user
	entry    *archive.Entry // set if it is in an archive
	object   *object        // set if it is in a bucket, and not in an archive

	stream  bool
	opened  items // a stream's items
	closers []io.Closer
	closing sync.Mutex // Reader.Close may come while a stream is being read
}

// open returns the file's items. Whatever it returns, the file is to be closed.
func (f *file) open(s *settings) (items, error) {
	if f.stream || f.err != nil {
		return f.opened, f.err
	}
	content, err := f.content(s)
	if err != nil {
		return nil, err
	}
	return f.format.open(f, content, s)
}

// content returns the file's bytes from the start, until the file is closed.
func (f *file) content(s *settings) (io.Reader, error) {
	if f.object != nil {
		return f.openObject(s)
	}
	if f.entry != nil {
		return f.openEntry()
	}
	content, err := os.Open(f.name)
	if err != nil {
		return nil, err
	}
	f.closers = append(f.closers, content)
	return io.NewSectionReader(content, 0, math.MaxInt64), nil
}

func (f *file) close() {
	f.closing.Lock()
	defer f.closing.Unlock()
	for _, closer := range slices.Backward(f.closers) {
		_ = closer.Close() // it was only read
	}
	f.closers = nil
}

func (f *file) check(s *settings) error {
	defer f.close()
	_, err := f.open(s)
	return f.commandError(err)
}

// checkListed is check for a file in a folder. It returns only an error that a flag would fix, such as
// rows that lack a field. Anything else that is wrong with one file is that file's fault alone.
func (f *file) checkListed(s *settings) error {
	if f.err == nil && f.format.rows {
		if err := f.check(s); errors.As(err, new(flagError)) && !isOwnOutput(err) {
			return err
		}
	}
	return nil
}

// commandError returns the error from opening the file if it must stop the command. A *problem only rejects the file.
func (f *file) commandError(err error) error {
	if err == nil || errors.As(err, new(*problem)) {
		return nil
	}
	return fmt.Errorf("%s: %w", f.name, withoutPath(err))
}

// items reads the file. One that cannot be opened, or read to its end, has an item that says so.
func (f *file) items(s *settings) items {
	return func(yield func(item, error) bool) {
		defer f.close()
		all, err := f.open(s)
		switch {
		case isOwnOutput(err):
			s.countSkipped()
			return
		case errors.As(err, new(outage)):
			yield(item{}, err)
			return
		case err != nil:
			all = failing(asProblem(err))
		}
		count := 0
		for it, err := range all {
			if p, ok := errors.AsType[*problem](err); ok {
				// A file of another format that has given no row may be one document.
				it, err = item{raw: f.readForReject(s), problem: p, hidesRows: count > 0 || f.format.kind == parquetKind}, nil
			} else if err != nil {
				err = fmt.Errorf("read %s: %w", f.name, withoutPath(err))
			}
			if it.hidesRows {
				s.omissions.add("read " + f.name + ": " + it.problem.cause)
			}
			if count++; !yield(it, err) {
				return
			}
		}
		if count == 0 && !f.stream {
			s.note("%s holds no rows.", f.name)
		}
	}
}

func asProblem(err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	return unreadable("%v", withoutPath(err))
}

// readForReject returns the bytes that are stored with a rejected file, as far as they can be read.
func (f *file) readForReject(s *settings) []byte {
	if f.stream {
		return nil
	}
	content, err := f.content(s)
	if err != nil {
		return nil
	}
	raw, _ := readUpTo(content, f.rejectBytes(s), f.size)
	return raw
}

// rejectBytes is how much of a rejected file is stored. For one that is too large, it is only enough to recognise it.
func (f *file) rejectBytes(s *settings) int64 {
	if f.size > s.MaxFileBytes {
		return min(4<<10, s.MaxTextBytes)
	}
	return s.MaxTextBytes
}
