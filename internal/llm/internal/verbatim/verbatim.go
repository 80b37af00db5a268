// Package verbatim decodes JSON strings without repairing them.
package verbatim

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// String is a JSON string decoded without repair, or the JSON of any other value:
// some servers send a call's arguments as an object.
type String string

// UnmarshalJSON implements json.Unmarshaler.
func (s *String) UnmarshalJSON(raw []byte) error {
	switch raw[0] {
	case 'n':
		*s = ""
	case '"':
		*s = String(unescape(raw[1 : len(raw)-1]))
	default:
		*s = String(raw)
	}
	return nil
}

// unescape decodes the inside of a well-formed JSON string. encoding/json would
// turn broken text into U+FFFD, which could then pass as part of a value. Here
// invalid bytes stay, and a lone surrogate becomes its three invalid bytes.
func unescape(s []byte) string {
	out := make([]byte, 0, len(s))
	for {
		plain, escape, found := bytes.Cut(s, []byte{'\\'})
		out = append(out, plain...)
		if !found {
			return string(out)
		}
		if escape[0] != 'u' {
			out, s = append(out, "\"\\/\b\f\n\r\t"[strings.IndexByte(`"\/bfnrt`, escape[0])]), escape[1:]
			continue
		}
		r := hexRune(escape[1:5])
		s = escape[5:]
		if bytes.HasPrefix(s, []byte(`\u`)) {
			if pair := utf16.DecodeRune(r, hexRune(s[2:6])); pair != utf8.RuneError {
				r, s = pair, s[6:]
			}
		}
		if utf16.IsSurrogate(r) {
			out = append(out, 0xED, 0x80|byte(r>>6&0x3F), 0x80|byte(r&0x3F))
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
}

func hexRune(digits []byte) rune {
	n, _ := strconv.ParseInt(string(digits), 16, 32) // the decoder has checked the syntax
	return rune(n)
}
