package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

var (
	errNotObject = errors.New("the row is not a JSON object")
	errTrailing  = errors.New("more follows the row's object: put one object on each line, with no comma after it")
)

// A rowParser splits JSON objects into fields, reusing its memory.
type rowParser struct {
	decoder jsontext.Decoder
	input   bytes.Buffer
	fields  []field
}

// item makes an item of a row. describe gives the cause if the row does not parse.
func (p *rowParser) item(row []byte, s *settings, describe func(error) string) (it item) {
	if fields, err := p.parse(row); err != nil {
		it.problem = unreadable("%s", describe(err))
	} else {
		it = rowItem(fields, s)
	}
	if invalid := s.invalidText(row); invalid != nil {
		it.problem, it.others = invalid, nil
	}
	return it
}

// parse returns fields that point into row, and are valid until the next call.
func (p *rowParser) parse(row []byte) ([]field, error) {
	if row[0] != '{' {
		return nil, errNotObject
	}
	p.input = *bytes.NewBuffer(row)
	// Both are checked later, when the row's id is known and the message can be better.
	p.decoder.Reset(&p.input, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	p.fields = p.fields[:0]
	_, _ = p.decoder.ReadToken() // the brace that was seen above
	for p.decoder.PeekKind() != '}' {
		name, err := p.readValue(row)
		if err != nil {
			return nil, err
		}
		value, err := p.readValue(row)
		if err != nil {
			return nil, err
		}
		p.fields = append(p.fields, field{name: string(unquote(name)), value: value})
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return nil, err
	}
	if p.decoder.InputOffset() < int64(len(row)) {
		return nil, errTrailing
	}
	return p.fields, nil
}

// readValue returns the next value as a part of row, which outlives the decoder's view of it.
func (p *rowParser) readValue(row []byte) (jsontext.Value, error) {
	value, err := p.decoder.ReadValue()
	end := int(p.decoder.InputOffset())
	return row[end-len(value) : end], err
}

// describeSyntax says why the current line is not JSON, naming the usual causes.
func (l *lineReader) describeSyntax(err error) string {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, errNotObject):
		return fmt.Sprintf("%v: it starts with %q; JSON Lines has no titles, comments or fences", err, excerpt(l.content))
	case errors.Is(err, io.ErrUnexpectedEOF):
		return `the row ends before its JSON does; a line break inside a string must be written as \n`
	case !ok:
		return err.Error()
	}
	indent := len(l.raw) - len(bytes.TrimLeft(l.raw, padding))
	at := min(indent+int(syntax.ByteOffset), len(l.raw))
	return fmt.Sprintf("the row is not valid JSON at column %d: %s", utf8.RuneCount(l.raw[:at])+1, syntaxCause(syntax, l.raw[at:]))
}

// syntaxCause takes the text from the place of the error on.
func syntaxCause(syntax *jsontext.SyntacticError, rest []byte) string {
	switch {
	case bytes.HasPrefix(rest, []byte("NaN")), bytes.HasPrefix(rest, []byte("Infinity")):
		return "JSON has no NaN or Infinity; write null"
	case bytes.HasPrefix(rest, []byte("'")):
		return "JSON strings take double quotes"
	case trailingComma.Match(rest):
		return "JSON allows no comma after the last value"
	default:
		return syntax.Err.Error()
	}
}

var trailingComma = regexp.MustCompile(`^,\s*[]}]`)

func excerpt(text []byte) string {
	const size = 20
	return string(bytes.ToValidUTF8(text[:min(len(text), size)], nil))
}
