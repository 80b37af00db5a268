package app

import (
	"bufio"
	"encoding/gob"
	"fmt"
	"io"
	"iter"
	"math"

	"winnow/internal/tempfile"
)

// spool is a list kept in a temporary file, so that memory stays flat however long the input. Its zero value is empty.
type spool[T any] struct {
	file    *tempfile.File
	buffer  *bufio.Writer
	encoder *gob.Encoder
	length  int

	// taker has decoded the first taken items.
	taker *gob.Decoder
	taken int
}

func (s *spool[T]) add(item T) (err error) {
	if s.file == nil {
		if s.file, err = tempfile.New(); err != nil {
			return fmt.Errorf("making a temporary file: %w", err)
		}
		s.buffer = bufio.NewWriter(s.file)
		s.encoder = gob.NewEncoder(s.buffer)
	}
	s.length++
	if err := s.encoder.Encode(item); err != nil {
		return fmt.Errorf("writing a temporary file: %w", err)
	}
	return nil
}

func (s *spool[T]) all() iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		if s.length == 0 {
			return
		}
		err := s.buffer.Flush()
		decoder := gob.NewDecoder(io.NewSectionReader(s.file, 0, math.MaxInt64))
		for range s.length {
			var item T
			if err == nil {
				err = decoder.Decode(&item)
			}
			if !yield(item, err) || err != nil {
				return
			}
		}
	}
}

// take returns up to n of the items that it has not returned yet. More may be added between calls.
func (s *spool[T]) take(n int) ([]T, error) {
	if n = min(n, s.length-s.taken); n <= 0 {
		return nil, nil
	}
	if err := s.buffer.Flush(); err != nil {
		return nil, fmt.Errorf("writing a temporary file: %w", err)
	}
	if s.taker == nil {
		s.taker = gob.NewDecoder(growingFile{io.NewSectionReader(s.file, 0, math.MaxInt64)})
	}
	items := make([]T, n)
	for i := range items {
		if err := s.taker.Decode(&items[i]); err != nil {
			return nil, fmt.Errorf("reading a temporary file: %w", err)
		}
	}
	s.taken += n
	return items, nil
}

// growingFile does not report the end of a file together with its last bytes, since a buffer would remember it.
type growingFile struct{ io.Reader }

func (f growingFile) Read(p []byte) (int, error) {
	n, err := f.Reader.Read(p)
	if n > 0 {
		return n, nil
	}
	return 0, err
}

// eachChunk calls use with the items in order, a chunk at a time.
func (s *spool[T]) eachChunk(use func([]T) error) error {
	chunk := make([]T, 0, chunkSize)
	for item, err := range s.all() {
		if err != nil {
			return fmt.Errorf("reading a temporary file: %w", err)
		}
		if chunk = append(chunk, item); len(chunk) == chunkSize {
			if err := use(chunk); err != nil {
				return err
			}
			chunk = chunk[:0]
		}
	}
	if len(chunk) == 0 {
		return nil
	}
	return use(chunk)
}

func (s *spool[T]) close() {
	if s.file != nil {
		_ = s.file.Close()
	}
}
