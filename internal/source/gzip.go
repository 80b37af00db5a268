package source

import (
	"compress/gzip"
	"errors"
	"io"

	"winnow/internal/source/convert/archive"
)

// gzipped is a format whose files are compressed.
func gzipped(inner format) format {
	outer := inner
	outer.unpacked = &inner
	outer.open = func(f *file, content io.Reader, s *settings) (items, error) {
		u := &unpacker{packed: &trackedReader{source: content}, allowance: s.MaxFileBytes}
		var err error
		if u.unpacked, err = gzip.NewReader(u.packed); err != nil {
			return nil, u.classify(err)
		}
		if f.size <= s.MaxFileBytes { // else it is too large for one document even when packed
			f.size = 0 // not known until it is unpacked
		}
		return inner.open(f, u, s)
	}
	return outer
}

// An unpacker reports what is wrong with the file as a problem, and a failure of I/O as it is.
type unpacker struct {
	packed    *trackedReader
	unpacked  io.Reader
	size      int64
	allowance int64
}

func (u *unpacker) Read(p []byte) (int, error) {
	if u.size > max(u.allowance, archive.MaxRatio*u.packed.count) {
		return 0, tooLong("what the file unpacks to", u.allowance)
	}
	n, err := u.unpacked.Read(p)
	u.size += int64(n)
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	return n, u.classify(err)
}

func (u *unpacker) classify(err error) error {
	switch {
	case u.packed.err != nil && !errors.Is(u.packed.err, io.EOF):
		return u.packed.err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return unreadable("the compressed file is cut short")
	default:
		return unreadable("the compressed file is damaged, or is not gzip: %v", err)
	}
}
