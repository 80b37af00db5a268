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
	tracked, seen := &trackedReader{source: r}, &recording{}
	look(io.TeeReader(tracked, seen))
	return io.MultiReader(seen, tracked)
}

// A recording keeps what is written to it in pieces, which are never copied to grow, and are freed as they are read.
type recording struct{ net.Buffers }

func (r *recording) Write(p []byte) (int, error) {
	r.Buffers = append(r.Buffers, bytes.Clone(p))
	return len(p), nil
}

// A trackedReader counts the bytes of its source, and repeats the first error: a
// terminal reports its end only once, and a failure may not recur.
type trackedReader struct {
	source io.Reader
	count  int64
	err    error
}

func (t *trackedReader) Read(p []byte) (n int, _ error) {
	if t.err == nil {
		n, t.err = t.source.Read(p)
		t.count += int64(n)
	}
	return n, t.err
}
