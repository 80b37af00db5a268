package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// node is a JSON value that remembers its key order and where it was written.
type node struct {
	kind     Type
	text     string // a string's content, or the literal of any other scalar
	key      string // its name or index in the parent
	children []*node
	parent   *node

	file string
	line int
	ref  *node // where its $ref leads, once resolved
	// written has the author's key and text, where a pattern has been rewritten for the validator.
	written *node
}

func newString(text string) *node   { return &node{kind: String, text: text} }
func newObject() *node              { return &node{kind: Object} }
func newBoolean(value bool) *node   { return &node{kind: Boolean, text: strconv.FormatBool(value)} }
func (n *node) is(kind Type) bool   { return n != nil && n.kind == kind }
func (n *node) isTrue() bool        { return n.is(Boolean) && n.text == "true" }
func (n *node) isFalse() bool       { return n.is(Boolean) && n.text == "false" }
func (n *node) has(key string) bool { return n.get(key) != nil }

func newArray(items ...*node) *node {
	return &node{kind: Array, children: items}
}

// get returns a member of an object, or nil. Like list, it may be called on nil.
func (n *node) get(key string) *node {
	for _, child := range n.list() {
		if child.key == key {
			return child
		}
	}
	return nil
}

func (n *node) list() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

// str returns the member key if it is a string.
func (n *node) str(key string) string {
	if child := n.get(key); child.is(String) {
		return child.text
	}
	return ""
}

// set makes child the last member of n, and returns n.
func (n *node) set(key string, child *node) *node {
	n.remove(key)
	child.key, child.parent = key, n
	n.children = append(n.children, child)
	return n
}

func (n *node) remove(key string) {
	n.children = slices.DeleteFunc(n.children, func(child *node) bool { return child.key == key })
}

// pointer is n's JSON Pointer within the file that it came from.
func (n *node) pointer() string {
	if n.parent == nil || n.parent.file != n.file {
		return ""
	}
	return n.parent.pointer() + "/" + escapeToken(n.key)
}

// fragment is the $ref that reaches n from the root of the bundled schema.
func (n *node) fragment() string {
	if n.parent == nil {
		return "#"
	}
	return n.parent.fragment() + "/" + url.PathEscape(escapeToken(n.key))
}

// follow returns what a path of keys and indexes leads to, or nil.
func (n *node) follow(tokens []string) *node {
	for _, token := range tokens {
		n = n.get(token)
	}
	return n
}

func escapeToken(token string) string {
	return strings.ReplaceAll(strings.ReplaceAll(token, "~", "~0"), "/", "~1")
}

// splitPointer takes a percent-encoded JSON Pointer, alone or as a URL's fragment, apart.
func splitPointer(pointer string) []string {
	tokens := strings.Split(pointer[strings.IndexByte(pointer, '#')+1:], "/")[1:]
	for i, token := range tokens {
		if plain, err := url.PathUnescape(token); err == nil {
			token = plain
		}
		tokens[i] = strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~")
	}
	return tokens
}

// String gives n as compact JSON.
func (n *node) String() string {
	var out bytes.Buffer
	n.write(&out)
	return out.String()
}

// asWritten is a copy of n with the author's patterns, for messages.
func (n *node) asWritten() *node {
	own := cmp.Or(n.written, n)
	restored := &node{kind: n.kind, key: own.key, text: own.text}
	for _, child := range n.children {
		restored.children = append(restored.children, child.asWritten())
	}
	return restored
}

func (n *node) write(out *bytes.Buffer) {
	switch n.kind {
	case String:
		out.WriteString(quote(n.text))
	case Object, Array:
		brackets := "[]"
		if n.kind == Object {
			brackets = "{}"
		}
		out.WriteByte(brackets[0])
		for i, child := range n.children {
			if i > 0 {
				out.WriteByte(',')
			}
			if n.kind == Object {
				out.WriteString(quote(child.key) + ":")
			}
			child.write(out)
		}
		out.WriteByte(brackets[1])
	default:
		out.WriteString(n.text)
	}
}

// quote writes a JSON string without the HTML escapes that would reach the model as noise.
func quote(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // A string always encodes, and a Builder never fails.
	return strings.TrimSuffix(out.String(), "\n")
}

func (n *node) errorf(format string, args ...any) *Error {
	return &Error{File: n.file, Line: n.line, Pointer: n.pointer(), Cause: fmt.Sprintf(format, args...)}
}
