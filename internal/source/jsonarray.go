package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// openJSON reads a .json file, which unlike JSON Lines is often one document.
func openJSON(f *file, content io.Reader, s *settings) (items, error) {
	if f.listed && !s.wantsRows && !s.WholeFiles {
		var start []byte
		content = peek(content, func(r io.Reader) { start, _ = readUpTo(r, maxWholeBytes+1, f.size) }) // an error is met again
		if _, err := openJSONRows(f, bytes.NewReader(start), s); s.mayBeWhole(err) && s.takesWhole(f, outline{bytes: len(start)}) {
			return openText(f, content, s)
		}
	}
	return openJSONRows(f, content, s)
}

// openJSONRows reads rows in any of the ways that JSON holds them.
func openJSONRows(f *file, content io.Reader, s *settings) (items, error) {
	if s.WholeFiles {
		return openText(f, content, s)
	}
	var head []byte
	content = peek(content, func(start io.Reader) { head = readHead(s.charset.NewReader(io.LimitReader(start, s.MaxFileBytes))) })
	if bytes.HasPrefix(head, []byte("[{")) || string(head) == "[]" {
		return openJSONValues(f, content, s)
	}
	// JSON Lines may have no lines, but JSON is never empty, and white space longer than the limit is not searched for rows.
	if len(head) == 0 && (strings.EqualFold(filepath.Ext(f.name), ".json") || f.size > s.MaxFileBytes) {
		return openText(f, content, s)
	}
	var open opener
	var err error
	content = peek(content, func(start io.Reader) { open, err = checkJSONLines(start, s) })
	if err != nil {
		return nil, err
	}
	return open(f, content, s)
}

// readHead returns the first two bytes that are not white space.
func readHead(text io.Reader) (head []byte) {
	for reader := bufio.NewReader(text); len(head) < 2; {
		b, err := reader.ReadByte()
		if err != nil {
			break
		} else if b > ' ' {
			head = append(head, b)
		}
	}
	return head
}

// openJSONValues reads an array of objects, or objects that are spread over several lines.
func openJSONValues(_ *file, content io.Reader, s *settings) (items, error) {
	columns := newColumnCheck(s)
	content = peek(content, func(start io.Reader) {
		values, size := newValueReader(start, s), 0
		var parser rowParser
		for !columns.satisfied() && values.number < checkedRows && size < checkedBytes && values.next() {
			size += len(values.value)
			if fields, err := parser.parse(values.value); err == nil {
				columns.add(fields)
			}
		}
	})
	if columns.rows > 0 && !columns.satisfied() {
		return nil, columns.err()
	}
	return func(yield func(item, error) bool) {
		values := newValueReader(buffered(content), s)
		var parser rowParser
		for values.next() {
			it := parser.item(values.value, s, error.Error)
			if it.line, it.unit, it.raw = values.number, "item", values.value; !yield(it, nil) {
				return
			}
		}
		if values.err != nil {
			yield(values.failure())
		}
	}, nil
}

// A valueReader yields the values at the top of some JSON, or those in the arrays there.
type valueReader struct {
	decoder *jsontext.Decoder
	source  *io.LimitedReader
	limit   int64

	number int
	value  jsontext.Value // valid until next
	err    error
}

func newValueReader(content io.Reader, s *settings) *valueReader {
	source := &io.LimitedReader{R: s.charset.NewReader(content)}
	decoder := jsontext.NewDecoder(source, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return &valueReader{decoder: decoder, source: source, limit: s.MaxFileBytes}
}

func (v *valueReader) next() bool {
	const slack = 4 << 10 // for the white space before a value
	v.source.N = v.limit + slack
	for v.err == nil {
		if kind, depth := v.decoder.PeekKind(), v.decoder.StackDepth(); kind == '[' && depth == 0 || kind == ']' {
			_, v.err = v.decoder.ReadToken()
		} else if v.value, v.err = v.decoder.ReadValue(); v.err == nil {
			v.number++
			return true
		}
	}
	if errors.Is(v.err, io.EOF) && v.source.N > 0 {
		v.err = nil
	}
	return false
}

// failure rejects the rest of the file as one item, because without lines the start of the next row cannot be found.
func (v *valueReader) failure() (item, error) {
	const lost = "; nothing after it was read"
	it := item{line: v.number + 1, unit: "item", raw: v.decoder.UnreadBuffer(), hidesRows: v.number > 0}
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](v.err)
	switch {
	case v.source.N == 0:
		it.problem = tooLong("the row", v.limit)
		it.problem.cause += lost
	case errors.Is(v.err, io.ErrUnexpectedEOF):
		it.problem = unreadable("the file ends before its JSON does")
	case isSyntax:
		it.problem = unreadable("the JSON is not valid at byte %d: %s"+lost, syntax.ByteOffset+1, syntaxCause(syntax, v.restFrom(syntax.ByteOffset)))
	default:
		return item{}, v.err
	}
	return it, nil
}

func (v *valueReader) restFrom(offset int64) []byte {
	unread := v.decoder.UnreadBuffer()
	return unread[min(max(offset-v.decoder.InputOffset(), 0), int64(len(unread))):]
}
