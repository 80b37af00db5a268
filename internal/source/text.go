package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"winnow/internal/charset"
	"winnow/internal/source/convert"
)

// openText reads a file as one document.
func openText(f *file, content io.Reader, s *settings) (items, error) {
	return wholeFile(f, content, s, func(raw []byte) item {
		text, problem := decodeText(raw, s)
		if mediaType := http.DetectContentType(raw); problem != nil && (mediaType == convert.PDF || strings.HasPrefix(mediaType, "image/")) {
			f.format.kind = kindOf(mediaType) // a pipe, or a download with no extension
			return convertFile(mediaType, raw, s)
		}
		return item{text: text, problem: problem}
	}), nil
}

// wholeFile yields the one item that read makes of a file's bytes.
func wholeFile(f *file, content io.Reader, s *settings, read func(raw []byte) item) items {
	return func(yield func(item, error) bool) {
		limit := s.MaxFileBytes + 1
		if f.size > s.MaxFileBytes {
			limit = f.keptBytes(s)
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
	if p := notText(text, raw); p != nil {
		return text, p
	}
	if invalid, ok := errors.AsType[*charset.Error](err); ok {
		return text, problemOf(fmt.Errorf("on line %d, %w", invalid.Line, err))
	} else if err != nil {
		return text, problemOf(err)
	}
	if int64(len(text)) > s.MaxTextBytes {
		return text, tooLong("the text", s.MaxTextBytes)
	}
	return text, nil
}

// openTextOrRows reads content whose name does not say which it is.
func openTextOrRows(f *file, content io.Reader, s *settings) (items, error) {
	const glance = 1 << 20
	var (
		found format
		inRow bool
	)
	content = peek(content, func(start io.Reader) { found, inRow = sniff(start, min(glance, s.MaxFileBytes), f.stream, s) })
	if inRow { // only what may be a long row is worth reading further
		content = peek(content, func(start io.Reader) { found, _ = sniff(start, s.MaxFileBytes, f.stream, s) })
	}
	f.format.kind = found.kind
	return found.open(f, content, s)
}

// sniff tells a format from no more than limit bytes. inRow says that they ended in a line that starts like a row.
func sniff(content io.Reader, limit int64, stream bool, s *settings) (found format, inRow bool) {
	start := &io.LimitedReader{R: content, N: limit}
	lines := newLineReader(s.charset.NewReader(start), limit)
	switch {
	case !lines.next():
	case isHeaderLine(lines.content, s):
		return formatOf(".csv"), false
	case startsWithRows(lines, stream, s):
		return formatOf(".json"), false
	}
	return format{kind: "text", open: openText}, start.N == 0 && bytes.HasPrefix(lines.content, []byte("{"))
}

// startsWithRows reports whether the lines from the current one are meant as
// JSON: they start with a row, or rows are most of the first few.
//
// A file's rows must have the text field, since a text file may well hold some
// JSON. A stream has no name to settle it, so there anything that starts like
// JSON counts, and gets a refusal if it is not rows after all.
func startsWithRows(lines *lineReader, stream bool, s *settings) bool {
	const enough = 10
	var parser rowParser
	var head []byte
	seen, rows := 0, 0
	for more := true; more; more = seen < enough && lines.next() {
		seen++
		if head = extendHead(head, lines.content); stream && startsLikeJSON(head) {
			return true
		}
		if lines.content[0] != '{' {
			continue
		}
		if fields, err := parser.parse(lines.content); err == nil && s.hasText(fields) {
			if rows++; seen == 1 {
				return true
			}
		}
	}
	return 2*rows > seen || stream && rows > 0 && 2*rows == seen
}
