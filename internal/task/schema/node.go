package schema

import (
	"fmt"
	"net/url"
	"strings"

	"winnow/internal/jsonvalue"
)

// node is a part of a schema's JSON. The key of an array's item is its index.
type node = jsonvalue.Node[nodeInfo]

type nodeInfo struct {
	parent *node
	file   string
	line   int
	ref    *node // where its $ref leads, once resolved
	// written has the author's key and text, where a pattern has been rewritten for the validator.
	written *node
}

func newString(text string) *node   { return &node{Kind: jsonvalue.String, Text: text} }
func newObject() *node              { return &node{Kind: jsonvalue.Object} }
func newArray(items ...*node) *node { return &node{Kind: jsonvalue.Array, Children: items} }

func newLiteral(text string) *node { return new(node).SetLiteral(text) }

func isBoolean(n *node) bool { return n.Is(jsonvalue.True) || n.Is(jsonvalue.False) }

// oneOrMany lists the items of an array, or any other value alone.
func oneOrMany(n *node) []*node {
	if n.Is(jsonvalue.Array) {
		return n.Children
	}
	return []*node{n}
}

// stringAt returns a member's text if it is a string, and otherwise "".
func stringAt(n *node, key string) string {
	if child := n.Get(key); child.Is(jsonvalue.String) {
		return child.Text
	}
	return ""
}

// asWritten returns n as JSON with the author's patterns, for messages.
func asWritten(n *node) string {
	return n.Map(func(part *node) {
		if own := part.Info.written; own != nil {
			part.Key, part.Text = own.Key, own.Text
		}
	}).String()
}

func quote(text string) string { return string(jsonvalue.Encode(text)) }

func errorAt(n *node, format string, args ...any) *Error {
	return &Error{File: n.Info.file, Line: n.Info.line, Pointer: pointerTo(n), Cause: fmt.Sprintf(format, args...)}
}

// pointerTo is n's JSON Pointer within the file that it came from.
func pointerTo(n *node) string {
	if n.Info.parent == nil || n.Info.parent.Info.file != n.Info.file {
		return ""
	}
	return pointerTo(n.Info.parent) + "/" + escapeToken(n.Key)
}

// refTo is the $ref that reaches n from the root of the bundled schema.
func refTo(n *node) string {
	if n.Info.parent == nil {
		return "#"
	}
	return refTo(n.Info.parent) + "/" + url.PathEscape(escapeToken(n.Key))
}

// follow returns what a path of keys and indexes leads to, or nil.
func follow(n *node, tokens []string) *node {
	for _, token := range tokens {
		n = n.Get(token)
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
