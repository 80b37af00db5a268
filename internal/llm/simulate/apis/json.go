package apis

import (
	"crypto/rand"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// object is a JSON object that is only written.
type object = map[string]any

func newID(prefix string) string { return prefix + strings.ToLower(rand.Text()) }

// encode is for values of this package's own making, which cannot fail.
func encode(value any) []byte {
	text, _ := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return text
}

// orNull is nil in place of a zero value.
func orNull[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

// value is a response's body as part of other JSON.
func (r *response) value() any {
	if body := jsontext.Value(r.body); body.IsValid() {
		return body
	}
	return string(r.body)
}

func appendLine(lines []byte, value any) []byte { return append(append(lines, encode(value)...), '\n') }
