package jsonvalue

import (
	"encoding/json"
	"slices"
)

// Unquoted is the kind of a Node that is not JSON yet: text without quotes, whose type its
// reader still has to decide. A word in a model's reply is one, and so is a plain YAML scalar.
const Unquoted Kind = 'u'

// Node is a value as a tree that can be changed. Replies, schemas and the config file are all
// read into it. T is what the reader knows about each value, such as where it was written.
type Node[T any] struct {
	Kind Kind
	// Key is the node's name in its parent.
	Key string
	// Text is a string's content, or any other scalar as it is spelt.
	Text string
	// Children are an object's members or an array's items, in order.
	Children []*Node[T]
	Info     T
}

// Is reports whether n is of that kind. Like List, Get and Has, it may be called on nil.
func (n *Node[T]) Is(kind Kind) bool { return n != nil && n.Kind == kind }

// IsContainer reports whether n is an object or an array.
func (n *Node[T]) IsContainer() bool { return n.Is(Object) || n.Is(Array) }

// List returns the children.
func (n *Node[T]) List() []*Node[T] {
	if n == nil {
		return nil
	}
	return n.Children
}

// Get returns the first child with that key, or nil.
func (n *Node[T]) Get(key string) *Node[T] {
	for _, child := range n.List() {
		if child.Key == key {
			return child
		}
	}
	return nil
}

// Has reports whether a child has that key.
func (n *Node[T]) Has(key string) bool { return n.Get(key) != nil }

// Set makes child the last member, in place of any with that key, and returns n.
func (n *Node[T]) Set(key string, child *Node[T]) *Node[T] {
	n.Remove(key)
	child.Key = key
	n.Children = append(n.Children, child)
	return n
}

// SetLiteral makes n true, false or null, and returns it.
func (n *Node[T]) SetLiteral(literal string) *Node[T] {
	n.Kind, n.Text = Kind(literal[0]), literal
	return n
}

// Remove deletes the members with that key.
func (n *Node[T]) Remove(key string) {
	n.Children = slices.DeleteFunc(n.Children, func(child *Node[T]) bool { return child.Key == key })
}

// Map returns a deep copy of n. It calls edit on each node of the copy, children first.
func (n *Node[T]) Map(edit func(*Node[T])) *Node[T] {
	copied := *n
	copied.Children = slices.Clone(copied.Children)
	for i, child := range copied.Children {
		copied.Children[i] = child.Map(edit)
	}
	edit(&copied)
	return &copied
}

// Value returns n as [Decode] would.
func (n *Node[T]) Value() any {
	switch n.Kind {
	case True, False:
		return n.Kind == True
	case Number:
		return json.Number(n.Text)
	case String, Unquoted:
		return n.Text
	case Object:
		members := make(map[string]any, len(n.Children))
		for _, member := range n.Children {
			members[member.Key] = member.Value()
		}
		return members
	case Array:
		items := make([]any, len(n.Children))
		for i, item := range n.Children {
			items[i] = item.Value()
		}
		return items
	default:
		return nil
	}
}

// String returns n as compact JSON.
func (n *Node[T]) String() string { return string(n.AppendJSON(nil, AppendString)) }

// AppendJSON appends n as compact JSON. appendString writes each key and each string.
func (n *Node[T]) AppendJSON(out []byte, appendString func([]byte, string) []byte) []byte {
	switch n.Kind {
	case String, Unquoted:
		return appendString(out, n.Text)
	case Object, Array:
		brackets := "[]"
		if n.Kind == Object {
			brackets = "{}"
		}
		out = append(out, brackets[0])
		for i, child := range n.Children {
			if i > 0 {
				out = append(out, ',')
			}
			if n.Kind == Object {
				out = append(appendString(out, child.Key), ':')
			}
			out = child.AppendJSON(out, appendString)
		}
		return append(out, brackets[1])
	default:
		return append(out, n.Text...)
	}
}

// AppendString appends a string as [Encode] spells it.
func AppendString(out []byte, text string) []byte { return append(out, Encode(text)...) }
