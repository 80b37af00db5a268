package ooxml

import (
	"encoding/xml"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// A Node is an element of a part. Names have no namespace, so Strict and Transitional files read alike.
// A nil node is an absent element, and its methods return zero values.
type Node struct {
	name       string
	attributes []attribute
	children   []*Node
	text       string
}

type attribute struct{ name, value string }

// Name is the element's local name.
func (n *Node) Name() string {
	if n == nil {
		return ""
	}
	return n.name
}

// Text is the content of an element that has no children.
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	return n.text
}

// Children returns the elements directly inside.
func (n *Node) Children() []*Node {
	if n == nil {
		return nil
	}
	return n.children
}

// Child follows a path of names, taking the first match at each step.
func (n *Node) Child(path ...string) *Node {
	for _, name := range path {
		i := slices.IndexFunc(n.Children(), func(child *Node) bool { return child.name == name })
		if i < 0 {
			return nil
		}
		n = n.children[i]
	}
	return n
}

// All yields the outermost elements of the given names, at any depth inside.
func (n *Node) All(names ...string) iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.search(names, yield) }
}

func (n *Node) search(names []string, yield func(*Node) bool) bool {
	for _, child := range n.Children() {
		if slices.Contains(names, child.name) {
			if !yield(child) {
				return false
			}
		} else if !child.search(names, yield) {
			return false
		}
	}
	return true
}

// Find returns the first of [Node.All].
func (n *Node) Find(names ...string) *Node {
	for found := range n.All(names...) {
		return found
	}
	return nil
}

// Attr returns an attribute's value. The name of one that refers to another part starts with "r:".
func (n *Node) Attr(name string) string {
	if n != nil {
		for _, a := range n.attributes {
			if a.name == name {
				return a.value
			}
		}
	}
	return ""
}

// Val returns the attribute val of the element at a path.
func (n *Node) Val(path ...string) string { return n.Child(path...).Attr("val") }

// Int returns an attribute as a number, or else a default.
func (n *Node) Int(name string, otherwise int) int {
	if value, err := strconv.ParseInt(n.Attr(name), 10, 32); err == nil {
		return int(value)
	}
	return otherwise
}

// Is reports whether an attribute is there and true.
func (n *Node) Is(name string) bool {
	value := n.Attr(name)
	return value == "1" || value == "true" || value == "on"
}

// IsNot reports whether an attribute is there and false.
func (n *Node) IsNot(name string) bool { return n.Attr(name) != "" && !n.Is(name) }

// On reports whether a switch such as <w:strike/> is there and not turned off.
func (n *Node) On() bool { return n != nil && !n.IsNot("val") }

// AppendTo appends all that the element holds, so that equal elements give equal bytes.
func (n *Node) AppendTo(b []byte) []byte {
	b = append(append(b, '<'), n.name...)
	for _, a := range n.attributes {
		b = strconv.AppendQuote(append(b, a.name...), a.value)
	}
	for _, child := range n.children {
		b = child.AppendTo(b)
	}
	return append(strconv.AppendQuote(b, n.text), '>')
}

// A tree builds nodes from tokens.
type tree struct {
	open []*Node // the first holds the root
	text []byte
}

// add returns how many elements and attributes the token added.
func (t *tree) add(token xml.Token) int {
	last := len(t.open) - 1
	switch token := token.(type) {
	case xml.StartElement:
		n := newNode(token)
		t.open, t.text = append(t.open, n), t.text[:0]
		return 1 + len(n.attributes)
	case xml.CharData:
		t.text = append(t.text, token...)
	case xml.EndElement:
		n, parent := t.open[last], t.open[last-1]
		if len(n.children) == 0 {
			n.text = string(t.text)
		}
		if n.name == "AlternateContent" {
			parent.children = append(parent.children, chooseAlternative(n).Children()...)
		} else {
			parent.children = append(parent.children, n)
		}
		t.open = t.open[:last]
	}
	return 0
}

func newNode(element xml.StartElement) *Node {
	n := &Node{name: element.Name.Local}
	for _, a := range element.Attr {
		switch name := a.Name.Local; {
		case a.Name.Space == "xmlns", strings.HasPrefix(name, "rsid"), name == "paraId", name == "textId": // Word's bookkeeping
		case strings.HasSuffix(a.Name.Space, "/relationships"):
			n.attributes = append(n.attributes, attribute{"r:" + name, a.Value})
		default:
			n.attributes = append(n.attributes, attribute{name, a.Value})
		}
	}
	return n
}

// knownExtensions are the usual prefixes of those that are read: shapes, groups, canvases, equations and number formats.
var knownExtensions = []string{"wps", "wpg", "wpc", "wp14", "w14", "a14"}

// chooseAlternative picks one version of what is written twice. The fallback of
// other extensions, such as ink and the newer charts, is a picture of them.
func chooseAlternative(n *Node) *Node {
	choice, fallback := n.Child("Choice"), n.Child("Fallback")
	isKnown := slices.ContainsFunc(strings.Fields(choice.Attr("Requires")), func(prefix string) bool {
		return slices.Contains(knownExtensions, prefix)
	})
	if isKnown || len(fallback.Children()) == 0 {
		return choice
	}
	return fallback
}
