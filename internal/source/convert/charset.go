package convert

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrEncoding is wrapped by the error for text that is not in the encoding that it is said to be in.
var ErrEncoding = errors.New("the text is not valid")

// decode returns text in UTF-8. A byte-order mark overrides charset, and "" means UTF-8.
func decode(data []byte, charset string) ([]byte, error) {
	charset = cmp.Or(charset, "UTF-8")
	found, err := htmlindex.Get(charset)
	if err != nil {
		return nil, fmt.Errorf("%w: its encoding %q is unknown", ErrEncoding, charset)
	}
	if found == unicode.UTF8 {
		found = encoding.Nop // its decoder would hide invalid bytes behind U+FFFD
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(found.NewDecoder()), data)
	if err != nil || !utf8.Valid(text) || found != encoding.Nop && bytes.ContainsRune(text, utf8.RuneError) {
		return nil, fmt.Errorf("%w %s", ErrEncoding, charset)
	}
	// UTF-16 with no mark passes for UTF-8, with a NUL beside each letter.
	if bytes.Count(text, []byte{0}) > len(text)/10 {
		return nil, fmt.Errorf("%w %s", ErrEncoding, charset)
	}
	return text, nil
}
