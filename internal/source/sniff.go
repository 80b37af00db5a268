package source

import (
	"bytes"
	"io"
	"slices"

	"winnow/internal/source/convert/ooxml"
)

// openTextOrRows reads content whose name does not say whether it is one document or rows.
func openTextOrRows(f *file, content io.Reader, s *settings) (items, error) {
	const firstLook, zipStart = 1 << 20, "PK\x03\x04"
	var start []byte
	content = peek(content, func(r io.Reader) { start, _ = readUpTo(r, int64(len(zipStart)), 0) }) // an error is met again
	if string(start) == zipStart {
		return openOffice(f, content, s)
	}
	isParquet, content := startsAsParquet(content)
	if isParquet {
		f.format.kind = parquetKind
		return openParquet(f, content, s)
	}
	var found format
	var inRow bool
	content = peek(content, func(start io.Reader) { found, inRow = sniff(start, min(firstLook, s.MaxFileBytes), f.stream, s) })
	if inRow { // only what may be a long row is worth reading further
		content = peek(content, func(start io.Reader) { found, _ = sniff(start, s.MaxFileBytes, f.stream, s) })
	}
	f.format.kind = found.kind
	return found.open(f, content, s)
}

// openOffice reads a zip archive whose name does not say which program it is from.
func openOffice(f *file, content io.Reader, s *settings) (items, error) {
	var data []byte
	if f.size <= s.MaxFileBytes {
		content = peek(content, func(r io.Reader) { data, _ = readUpTo(r, s.MaxFileBytes, f.size) }) // an error is met again
	}
	found := formatOf(ooxml.Extension(data))
	f.format.kind = found.kind
	return found.open(f, content, s)
}

// sniff guesses the format from no more than limit bytes. inRow says that they ended in a line that starts like a row.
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
// JSON. A stream has no extension to go by, so there anything that starts like
// JSON counts, and stops the command if it is not rows after all.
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

// extendHead collects the first few bytes of some lines, without white space.
func extendHead(head, line []byte) []byte {
	const size = 3
	for _, b := range line {
		if len(head) == size {
			break
		}
		if b != ' ' && b != '\t' {
			head = append(head, b)
		}
	}
	return head
}

func startsLikeJSON(head []byte) bool {
	return bytes.HasPrefix(head, []byte(`{"`)) || bytes.HasPrefix(head, []byte(`[{"`))
}

// isHeaderLine reports whether the first line of content with no known extension
// is surely that of a table, such as Excel saves under "Unicode Text".
func isHeaderLine(line []byte, s *settings) bool {
	return slices.ContainsFunc([]string{"\t", ",", ";"}, func(delimiter string) bool {
		row, _ := newCSVReader(bytes.NewReader(line), delimiter, s.MaxFileBytes).next()
		names := row.asFields()
		return len(names) > 1 && s.hasText(names) && (delimiter == "\t" || hasField(names, s.IDField))
	})
}
