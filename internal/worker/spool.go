package worker

import (
	"bufio"
	"io"

	"winnow/internal/tempfile"
)

// spool is a temporary file of lines.
type spool struct {
	file   *tempfile.File
	writer *bufio.Writer
	size   int64
}

func newSpool() (*spool, error) {
	file, err := tempfile.New()
	if err != nil {
		return nil, err
	}
	return &spool{file: file, writer: bufio.NewWriterSize(file, 64<<10)}, nil
}

// add writes a line and a line break. flush returns any error.
func (s *spool) add(line []byte) {
	_, _ = s.writer.Write(line)
	_ = s.writer.WriteByte('\n')
	s.size += int64(len(line)) + 1
}

func (s *spool) flush() error { return s.writer.Flush() }

func (s *spool) reader() *io.SectionReader { return io.NewSectionReader(s.file, 0, s.size) }

// close may be repeated, and may be called on nil.
func (s *spool) close() {
	if s != nil {
		_ = s.file.Close()
	}
}
