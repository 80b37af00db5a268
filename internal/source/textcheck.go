package source

import (
	"bytes"
	"net/http"
	"strings"

	"winnow/internal/charset"
)

const encodingHint = "name the file's encoding with --encoding, such as gb18030, windows-1252 or utf-16le"

// invalidText says why decoded bytes were not valid in their encoding, or returns nil.
func (s *settings) invalidText(text []byte) *problem { return problemOf(s.charset.Check(text)) }

// notText says why decoded bytes are some other kind of file, or returns nil.
// The raw bytes may tell which kind.
func notText(text, raw []byte) *problem {
	switch {
	case bytes.HasPrefix(text, []byte("%PDF-")): // PDF and RTF can be all ASCII
		return unreadable("the content is PDF, not text")
	case bytes.HasPrefix(text, []byte(`{\rtf`)):
		return unreadable("the content is RTF, which is not supported: save it as plain text")
	case !charset.IsBinary(text):
		return nil
	}
	if kind := http.DetectContentType(raw); kind != "application/octet-stream" && !strings.HasPrefix(kind, "text/") {
		return unreadable("the content is %s, not text: give the file its usual extension, or name that with --format", kind)
	}
	return unreadable("the content is binary, not text; if it is text, %s", encodingHint)
}

// padding is what may surround content and mean nothing: white space, a
// byte-order mark where files were joined, and the end-of-file mark of DOS.
const padding = " \t\r\n\v\f\x1a\ufeff"

// blank reports whether text holds only white space and invisible characters.
func blank(text []byte) bool {
	return len(bytes.TrimSpace(bytes.TrimLeft(text, padding+"\x00\u00a0\u3000\u200b"))) == 0
}
