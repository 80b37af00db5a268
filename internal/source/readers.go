package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
)

// buffered saves system calls, since the decoders of text ask for only 4 KiB at a time.
func buffered(r io.Reader) io.Reader { return bufio.NewReaderSize(r, 64<<10) }

// readUpTo reads to the end or the limit. expected, if known, saves growing the buffer.
func readUpTo(r io.Reader, limit, expected int64) ([]byte, error) {
	data := make([]byte, 0, min(expected+bytes.MinRead, limit))
	for int64(len(data)) < limit {
		data = grow(data, 1, limit)
		n, err := r.Read(data[len(data):cap(data)])
		if data = data[:len(data)+n]; errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return data, err
		}
	}
	return data, nil
}

// grow makes room for more bytes in a buffer that need never hold more than limit. It takes few
// steps, since the small ones of append would leave four times a large buffer behind as garbage.
func grow(buffer []byte, more int, limit int64) []byte {
	if len(buffer)+more <= cap(buffer) {
		return buffer
	}
	size := 2 * int64(len(buffer)+more)
	if size > limit/8 {
		size = limit
	}
	return append(make([]byte, 0, size), buffer...)
}

// peek lets look read the start of r, and returns a reader of all of r.
func peek(r io.Reader, look func(start io.Reader)) io.Reader {
	if file, ok := r.(*io.SectionReader); ok {
		start := *file // a file can be read again, so nothing need be kept
		look(&start)
		return file
	}
	recorded := &recorder{source: r}
	look(recorded)
	return io.MultiReader(&recorded.seen, &stickyErrReader{source: r, err: recorded.err})
}

// A recorder remembers what is read through it, and how that ended.
type recorder struct {
	source io.Reader
	seen   net.Buffers // in pieces, which are never copied to grow, and are freed as they are read
	err    error
}

func (r *recorder) Read(p []byte) (n int, err error) {
	n, r.err = r.source.Read(p)
	r.seen = append(r.seen, bytes.Clone(p[:n]))
	return n, r.err
}

// A stickyErrReader repeats the error that its source has already given, if any: a
// terminal reports its end only once, and a failure may not recur.
type stickyErrReader struct {
	source io.Reader
	err    error
}

func (e *stickyErrReader) Read(p []byte) (int, error) {
	if e.err != nil {
		return 0, e.err
	}
	return e.source.Read(p)
}
