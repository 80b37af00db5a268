// Package jsonvalue handles JSON so that keys keep their order and numbers keep their digits.
//
// Most of its functions look inside valid JSON text without decoding it, and take nil for an
// absent value. [Node] is a tree, for a value that has to be built or changed.
package jsonvalue

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Kind is the type of a value.
type Kind = jsontext.Kind

// The kinds. An absent value is Null.
const (
	Null   Kind = 'n'
	True   Kind = 't'
	False  Kind = 'f'
	Number Kind = '0'
	String Kind = '"'
	Object Kind = '{'
	Array  Kind = '['
)

// KindOf returns a value's kind.
func KindOf(value json.RawMessage) Kind {
	if len(value) == 0 {
		return Null
	}
	return jsontext.Value(value).Kind()
}

// Member is one named value of an object.
type Member struct {
	Name  string
	Value json.RawMessage
}

// Members lists an object's members in order. Any other value has none.
func Members(value json.RawMessage) []Member {
	parts := inside(value, Object)
	members := make([]Member, len(parts)/2)
	for i := range members {
		members[i] = Member{Text(parts[2*i]), parts[2*i+1]}
	}
	return members
}

// Items lists an array's items. Any other value has none.
func Items(value json.RawMessage) []json.RawMessage { return inside(value, Array) }

func inside(value json.RawMessage, kind Kind) (parts []json.RawMessage) {
	if KindOf(value) != kind {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	_, _ = decoder.ReadToken() // the bracket that KindOf saw
	for next := decoder.PeekKind(); next != '}' && next != ']'; next = decoder.PeekKind() {
		part, err := decoder.ReadValue()
		if err != nil {
			break
		}
		end := int(decoder.InputOffset())
		parts = append(parts, value[end-len(part):end:end])
	}
	return parts
}

// Find returns the member of that name, or nil.
func Find(members []Member, name string) json.RawMessage {
	if i := slices.IndexFunc(members, func(m Member) bool { return m.Name == name }); i >= 0 {
		return members[i].Value
	}
	return nil
}

// Join makes an object.
func Join(members []Member) json.RawMessage {
	object := []byte{'{'}
	for i, m := range members {
		if i > 0 {
			object = append(object, ',')
		}
		object = append(append(append(object, Quote(m.Name)...), ':'), m.Value...)
	}
	return append(object, '}')
}

// JoinItems makes an array.
func JoinItems(items []json.RawMessage) json.RawMessage {
	array := []byte{'['}
	for i, item := range items {
		if i > 0 {
			array = append(array, ',')
		}
		array = append(array, item...)
	}
	return append(array, ']')
}

// Quote makes a string.
func Quote(text string) json.RawMessage {
	quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 becomes U+FFFD
	return quoted
}

// Text is a string's content, nothing for null, and any other value as it is written.
func Text(value json.RawMessage) string {
	switch KindOf(value) {
	case Null:
		return ""
	case String:
		text, _ := jsontext.AppendUnquote(nil, value) // half a surrogate pair becomes U+FFFD
		return string(text)
	default:
		return string(value)
	}
}

// Equal reports whether two values differ in nothing but spacing, the order of
// keys, and the spelling of strings and numbers.
func Equal(a, b json.RawMessage) bool {
	switch kind := KindOf(a); {
	case kind != KindOf(b):
		return false
	case bytes.Equal(a, b):
		return true
	case kind == Number:
		return SameNumber(string(a), string(b))
	case kind == Array:
		return slices.EqualFunc(Items(a), Items(b), Equal)
	case kind == Object:
		ours, theirs := Members(a), Members(b)
		return len(ours) == len(theirs) && !slices.ContainsFunc(ours, func(m Member) bool {
			other := Find(theirs, m.Name)
			return other == nil || !Equal(m.Value, other)
		})
	default:
		return Text(a) == Text(b)
	}
}

// IsEmpty reports whether a value holds nothing but nulls and empty strings, lists and objects, at any depth.
func IsEmpty(value json.RawMessage) bool {
	switch KindOf(value) {
	case Null:
		return true
	case String:
		return Text(value) == ""
	case Array:
		return !slices.ContainsFunc(Items(value), func(item json.RawMessage) bool { return !IsEmpty(item) })
	case Object:
		return !slices.ContainsFunc(Members(value), func(m Member) bool { return !IsEmpty(m.Value) })
	default:
		return false
	}
}

// Decode returns a value as map[string]any, []any, string, bool, json.Number and nil.
func Decode(value json.RawMessage) any {
	decoded, _ := DecodeAs[any](value) // the value is valid
	return decoded
}

// DecodeAs decodes a value into a T, with numbers as json.Number. An absent value gives the zero T.
func DecodeAs[T any](value json.RawMessage) (decoded T, err error) {
	if len(value) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(value))
		decoder.UseNumber()
		err = decoder.Decode(&decoded)
	}
	return decoded, err
}

// Encode writes a value that is made of JSON's types as encoding/json does, but without the HTML escapes,
// which would only be noise to a model. Task versions are hashes of this spelling, so it must not change.
func Encode(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // JSON's types always encode
	return bytes.TrimSpace(out.Bytes())
}
