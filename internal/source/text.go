package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"winnow/internal/charset"
	"winnow/internal/source/convert"
)

// openText reads a file as one document.
func openText(f *file, content io.Reader, s *settings) (items, error) {
	return wholeFile(f, content, s, func(raw []byte) item {
		if mediaType := convert.TypeOfContent(raw); mediaType != "" {
			f.format.kind = kindOf(mediaType) // a pipe, or a download with no extension
			return original(mediaType, raw, s)
		}
		text, problem := decodeText(raw, s)
		if !f.isNamedAsText(s) && convert.TypeOfNameless(raw) == convert.Email {
			f.format.kind = kindOf(convert.Email)
			it := original(convert.Email, raw, s)
			if it.formerText = text; problem == nil {
				it.hash = contentID(text, nil) // the id that it had on standard input when it was read as text
			}
			return it
		}
		return item{text: text, problem: problem}
	}), nil
}

func (f *file) isNamedAsText(s *settings) bool {
	name := f.name
	if s.Format != "" && !f.listed {
		name = "." + s.Format
	}
	return slices.Contains([]string{".txt", ".md", ".markdown"}, filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz")))
}

// wholeFile yields the one item that read makes of a file's bytes.
func wholeFile(f *file, content io.Reader, s *settings, read func(raw []byte) item) items {
	return func(yield func(item, error) bool) {
		limit := s.MaxFileBytes + 1
		if f.size > s.MaxFileBytes {
			limit = f.rejectBytes(s)
		}
		raw, err := readUpTo(content, limit, f.size)
		switch {
		case err != nil && (f.stream || errors.As(err, new(*problem))):
			yield(item{}, err)
		case err != nil:
			yield(item{raw: raw, problem: unreadable("%v", withoutPath(err))}, nil)
		case max(f.size, int64(len(raw))) > s.MaxFileBytes:
			yield(item{raw: raw, problem: tooLong("the file", s.MaxFileBytes)}, nil)
		default:
			// An empty pipe is a filter that matched nothing, not an empty document.
			if !f.stream || len(bytes.Trim(raw, padding)) > 0 {
				it := read(raw)
				it.raw = raw
				yield(it, nil)
			}
		}
	}
}

func decodeText(raw []byte, s *settings) ([]byte, *problem) {
	text, err := s.charset.Decode(raw)
	if blank(text) {
		return text, unreadable("the file holds no text")
	}
	if invalid, ok := errors.AsType[*charset.Error](err); ok {
		err = fmt.Errorf("on line %d, %w", invalid.Line, err)
	}
	p := cmp.Or(notText(text, raw), problemOf(err))
	if p == nil && int64(len(text)) > s.MaxTextBytes {
		p = tooLong("the text", s.MaxTextBytes)
	}
	return text, p
}
