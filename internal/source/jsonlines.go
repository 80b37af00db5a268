package source

import (
	"bytes"
	"io"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
)

// openJSONLines reads a file with one JSON object on each line.
func openJSONLines(_ *file, content io.Reader, s *settings) (items, error) {
	return func(yield func(item, error) bool) {
		lines := newLineReader(s.charset.NewReader(buffered(content)), s.MaxFileBytes)
		var parser rowParser
		for lines.next() {
			var it item
			if lines.tooLong {
				it.problem = tooLong("the row", s.MaxFileBytes)
			} else {
				it = parser.item(lines.content, s, lines.describeSyntax)
			}
			if it.line, it.raw = lines.number, lines.raw; !yield(it, nil) {
				return
			}
		}
		if lines.err != nil {
			yield(item{}, lines.err)
		}
	}, nil
}

// checkJSONLines reads rows until it has seen the fields that are needed, or
// enough to conclude that they are not there. It returns the opener that fits the lines.
func checkJSONLines(start io.Reader, s *settings) (opener, error) {
	lines := newLineReader(s.charset.NewReader(start), s.MaxFileBytes)
	columns := newColumnCheck(s)
	var parser rowParser
	var unparsed []byte
	for rows, size := 0, 0; rows < checkedRows && size < checkedBytes && (columns.rows == 0 || !columns.satisfied()) && lines.next(); rows++ {
		size += len(lines.raw)
		if fields, err := parser.parse(lines.content); err == nil {
			columns.add(fields)
		} else {
			unparsed = append(append(unparsed, lines.content[:min(len(lines.content), checkedBytes)]...), '\n')
		}
	}
	switch {
	case startsWithMultiLineObject(unparsed):
		return openJSONValues, nil
	case startOfArray.Match(unparsed):
		return nil, unreadable("the JSON comes after %q: remove titles, comments and fences", excerpt(unparsed))
	case columns.rows > 0:
		return openJSONLines, columns.err()
	case notText(unparsed, nil) != nil:
		return openText, nil //nolint:nilerr // This gives one reject that says why, and not one for each line.
	}
	return openJSONLines, lines.err
}

// startOfArray finds an array of objects below other text. Read line by line, it would be a reject for every line.
var startOfArray = regexp.MustCompile(`\n\[\s*(\{|$)`)

// startsWithMultiLineObject reports whether lines that are no rows by themselves join up into an object.
func startsWithMultiLineObject(lines []byte) bool {
	first, _, _ := bytes.Cut(lines, []byte("\n"))
	if string(first) == "{" && bytes.HasPrefix(lines, []byte("{\n\"")) {
		return true // as every pretty-printer starts; the end may lie beyond these lines
	}
	value, err := jsontext.NewDecoder(bytes.NewReader(lines)).ReadValue()
	return err == nil && value.Kind() == '{' && len(value) > len(first)
}
