// Package jsonbody writes the body of a request, and reads that of a response.
package jsonbody

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// Object is a JSON object that is written one member at a time. Unlike a struct, it
// can take the user's extra fields, and its start can be encoded once for many calls.
type Object struct {
	text []byte // without the closing brace
	err  error
}

// Add writes a member. If the value cannot be encoded, Finish says so.
func (o *Object) Add(name string, value any) {
	separator := byte(',')
	if o.text == nil {
		separator = '{'
	}
	quoted, _ := json.Marshal(name) // a string always encodes
	encoded, err := json.Marshal(value)
	if err != nil {
		o.err = fmt.Errorf("encode the request: %w", err)
	}
	if size := len(quoted) + len(encoded) + len(",:}"); size > cap(o.text)-len(o.text) {
		const spare = 32 // for a short member after the messages, which would have them copied again
		o.text = slices.Grow(o.text, size+spare)
	}
	o.text = append(o.text, separator)
	o.text = append(append(append(o.text, quoted...), ':'), encoded...)
}

// AddAll writes members in the order of their names, except those that are listed.
func (o *Object) AddAll(members map[string]json.RawMessage, except ...string) {
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if !slices.Contains(except, name) {
			o.Add(name, members[name])
		}
	}
}

// Failed returns an Object for which Finish gives err.
func Failed(err error) Object { return Object{err: err} }

// Finish returns the JSON of an object that has at least one member.
func (o *Object) Finish() ([]byte, error) { return append(o.text, '}'), o.err }
