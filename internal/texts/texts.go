// Package texts has the functions on strings that the standard library lacks.
package texts

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Truncate cuts text after so many characters, and marks the cut with an ellipsis.
func Truncate(text string, characters int) string {
	for i := range text {
		if characters--; characters < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

// TruncateBytes cuts text to at most size bytes, between characters, and then adds mark. Shorter text is left as it is.
func TruncateBytes(text string, size int, mark string) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + mark
}

// Capitalise puts the first character in upper case.
func Capitalise(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}
