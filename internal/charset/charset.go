// Package charset turns bytes into UTF-8 text, by the same rules for every file that Winnow reads.
// It never guesses: a byte-order mark decides, or else the encoding that the caller names.
package charset

import (
	"bytes"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A Charset is the encoding of text that has no byte-order mark.
type Charset struct {
	name     string
	encoding encoding.Encoding
}

// UTF8 leaves the bytes as they are, because the library's decoder would hide invalid ones behind U+FFFD.
var UTF8 = Charset{"UTF-8", encoding.Nop}

// Named looks up a name that browsers know. The empty name means UTF-8.
func Named(name string) (Charset, error) {
	found, err := htmlindex.Get(name)
	switch {
	case name == "", found == unicode.UTF8:
		return UTF8, nil
	case err != nil, found == encoding.Replacement:
		return Charset{}, fmt.Errorf("the encoding %q is unknown", name)
	default:
		return Charset{name, found}, nil
	}
}

// NewReader decodes a stream. What is read from it has to pass Check.
func (c Charset) NewReader(r io.Reader) io.Reader { return transform.NewReader(r, c.decoder()) }

// Decode decodes and checks a whole file. The text is returned even if it fails the check.
func (c Charset) Decode(data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(c.decoder(), data)
	if err != nil {
		return data, err
	}
	return text, c.Check(text)
}

func (c Charset) decoder() transform.Transformer { return unicode.BOMOverride(c.encoding.NewDecoder()) }

// Check returns an *Error if decoded text was not valid in this encoding.
func (c Charset) Check(text []byte) error {
	if c == UTF8 && utf8.Valid(text) {
		return nil
	}
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRune(text[at:])
		// The decoders of other encodings write U+FFFD in place of invalid bytes.
		if r == utf8.RuneError && (size == 1 || c != UTF8) {
			return &Error{Charset: c, Line: 1 + bytes.Count(text[:at], []byte("\n")), first: text[at]}
		}
		at += size
	}
	return nil
}

// An Error says where text is not valid in its encoding.
type Error struct {
	Charset Charset
	Line    int
	first   byte
}

func (e *Error) Error() string {
	if e.Charset == UTF8 {
		return fmt.Sprintf("the text is not valid UTF-8 (byte 0x%02X)", e.first)
	}
	return "the text is not valid " + e.Charset.name
}

// IsBinary reports whether decoded bytes have too many control codes to be text. About half of the
// bytes of unmarked UTF-16 are control codes, and a tenth of compressed data. The usual libraries
// call a file binary for a single NUL, which would reject documents that are perfectly readable.
func IsBinary(text []byte) bool {
	controls := 0
	for _, b := range text {
		if b < '\t' || b > '\r' && b < ' ' && b != '\x1b' {
			controls++
		}
	}
	const stray = 3
	return controls > stray && controls >= len(text)/50 && (controls >= len(text)/5 || !utf8.Valid(text))
}
