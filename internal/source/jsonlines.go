package source

import (
	"bytes"
	"io"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
)

// openJSONLines reads a file with one JSON object on each line.
func openJSONLines(f *file, content io.Reader, s *settings) (items, error) {
	var shape jsonShape
	var err error
	content = peek(content, func(start io.Reader) { shape, err = checkJSONLines(start, s) })
	switch {
	case err != nil:
		return nil, err
	case shape == multiLine:
		return openJSONValues(content, s)
	case shape == notJSON:
		return openText(f, content, s) // This gives one reject that says why, and not one for each line.
	}
	return func(yield func(item, error) bool) {
		lines := newLineReader(s.charset.NewReader(buffered(content)), s.MaxFileBytes)
		var parser rowParser
		for lines.next() {
			if !yield(readRow(lines, &parser, s), nil) {
				return
			}
		}
		if lines.err != nil {
			yield(item{}, lines.err)
		}
	}, nil
}

func readRow(line *lineReader, parser *rowParser, s *settings) item {
	var it item
	if line.tooLong {
		it.problem = tooLong("the row", s.MaxFileBytes)
	} else {
		invalid := s.invalidText(line.content)
		fields, err := parser.parse(line.content)
		if err == nil {
			it = rowItem(fields, s)
		} else {
			it.problem = unreadable("%s", describeSyntax(line, err))
		}
		if invalid != nil {
			it.problem, it.others = invalid, nil
		}
	}
	it.line, it.raw = line.number, line.raw
	return it
}

type jsonShape int

const (
	onePerLine jsonShape = iota
	multiLine
	notJSON
)

// checkJSONLines reads rows until it has seen the fields that are needed, or
// enough to conclude that they are not there.
func checkJSONLines(start io.Reader, s *settings) (jsonShape, error) {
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
		return multiLine, nil
	case startOfArray.Match(unparsed):
		return notJSON, unreadable("the JSON comes after %q: remove titles, comments and fences", excerpt(unparsed))
	case columns.rows > 0:
		return onePerLine, columns.err()
	case notText(unparsed, nil) != nil:
		return notJSON, nil //nolint:nilerr // it is no text at all, which the reader of whole files reports
	}
	return onePerLine, lines.err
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
