package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// A lineReader yields the lines that are not empty, ended by LF, CRLF or CR.
// Unlike a bufio.Scanner it goes on after a line that is too long.
type lineReader struct {
	source *bufio.Reader
	limit  int64

	number  int    // of the current line, from 1
	raw     []byte // the line, cut just past the limit; valid until next
	content []byte // raw without its padding; never empty
	tooLong bool
	err     error // the failure that ended the lines, if any

	afterCR  bool // an LF that comes next ends no line
	skipping bool // the rest of a long line is still to be passed
}

func newLineReader(r io.Reader, limit int64) *lineReader {
	return &lineReader{source: bufio.NewReader(r), limit: limit}
}

func (l *lineReader) next() bool {
	for l.read() {
		if l.content = bytes.Trim(l.raw, padding); len(l.content) > 0 {
			return true
		}
	}
	return false
}

// read gets the next line, empty or not. It never waits for input beyond the line's end.
func (l *lineReader) read() bool {
	l.raw, l.tooLong = l.raw[:0], false
	for {
		part, ended, err := l.readPart()
		switch {
		case errors.Is(err, io.EOF) && len(l.raw) > 0:
			ended = true
		case errors.Is(err, io.EOF):
			return false
		case err != nil:
			l.err = err
			return false
		case l.skipping:
			l.skipping = !ended
			continue
		}
		// The cut must not depend on how the input arrived, since it decides the id.
		part = part[:min(int64(len(part)), l.limit+1-int64(len(l.raw)))]
		l.raw = append(grow(l.raw, len(part), l.limit+1), part...)
		l.tooLong = int64(len(l.raw)) > l.limit
		l.skipping = l.tooLong && !ended
		if ended || l.tooLong {
			l.number++
			return true
		}
	}
}

// readPart takes what is buffered, up to the end of a line.
func (l *lineReader) readPart() (part []byte, ended bool, err error) {
	if _, err := l.source.Peek(1); err != nil {
		return nil, false, err
	}
	part, _ = l.source.Peek(l.source.Buffered())
	used := len(part)
	if lf := bytes.IndexByte(part, '\n'); lf == 0 && l.afterCR {
		part, used = nil, 1
	} else if lf >= 0 {
		part, used, ended = part[:lf], lf+1, true
	}
	cr := bytes.IndexByte(part, '\r')
	if l.afterCR = cr >= 0; l.afterCR {
		part, used, ended = part[:cr], cr+1, true
	}
	_, err = l.source.Discard(used)
	return part, ended, err
}
