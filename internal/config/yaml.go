package config

import (
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"

	"winnow/internal/jsonvalue"
)

// maxExpandedBytes bounds a file with its aliases written out.
const maxExpandedBytes = 2 * maxFileBytes

// parse builds the tree of a file's one document, and reports whether it is free of faults.
func (l *loader) parse(path, text string) (root *node, ok bool) {
	file, fault := parseSyntax(text)
	if fault != nil {
		fault.File = path
		l.errors = append(l.errors, fault)
		return nil, false
	}
	b := builder{file: path, anchors: map[string]*node{}}
	root = newScalar(1, "", false)
	for _, doc := range file.Docs {
		if _, isDirective := doc.Body.(*ast.DirectiveNode); isDirective || doc.Body == nil {
			continue
		}
		if !isNull(root) {
			b.fail(lineOf(doc.Body), "", "a second YAML document starts here; remove the --- above it")
			break
		}
		root = b.build(doc.Body, "")
	}
	l.errors = append(l.errors, b.errors...)
	return root, len(b.errors) == 0
}

// builder turns the parser's AST into nodes.
type builder struct {
	file    string
	anchors map[string]*node
	errors  []*Error
}

func (b *builder) fail(line int, path, format string, args ...any) *node {
	b.errors = append(b.errors, &Error{File: b.file, Line: line, Key: path, Cause: fmt.Sprintf(format, args...)})
	return newScalar(line, "", false)
}

func lineOf(n ast.Node) int { return n.GetToken().Position.Line }

func (b *builder) build(source ast.Node, path string) *node {
	line := lineOf(source)
	switch source := source.(type) {
	case *ast.AnchorNode:
		n := b.build(source.Value, path)
		b.anchors[source.Name.GetToken().Value] = n
		return n
	case *ast.AliasNode:
		if n, ok := b.anchors[source.Value.GetToken().Value]; ok {
			return n
		}
		return b.fail(line, path, "this alias names no anchor that ends above it; put text that starts with * in quotes")
	case *ast.TagNode:
		if !strings.HasPrefix(source.Start.Value, "!!") {
			return b.fail(line, path, "YAML reads ! as a tag; put text that starts with ! in quotes")
		}
		n := b.build(source.Value, path)
		if n.IsContainer() {
			return n
		}
		return newScalar(n.Info.line, n.Text, source.Start.Value == "!!str")
	case *ast.MappingKeyNode:
		return b.build(source.Value, path)
	case *ast.MappingNode:
		return b.collect(mapping, line, path, b.members(source.Values, path))
	case *ast.SequenceNode:
		items := make([]*node, len(source.Values))
		for i, item := range source.Values {
			items[i] = asChild("", lineOf(item), b.build(item, itemPath(path, i)))
		}
		return b.collect(list, line, path, items)
	case *ast.LiteralNode:
		return newScalar(line+1, source.Value.Value, true) // the text starts below its |
	case *ast.StringNode:
		quoted := source.Token.Type == token.SingleQuoteType || source.Token.Type == token.DoubleQuoteType
		if !quoted && strings.Contains(strings.TrimSpace(source.Token.Origin), "\t") {
			return b.fail(line, path, "put text that holds a tab in quotes") // the parser drops the tab
		}
		return newScalar(line, source.Value, quoted)
	case *ast.NullNode:
		return newScalar(line, "", false)
	default:
		return newScalar(line, source.GetToken().Value, false)
	}
}

func newScalar(line int, text string, quoted bool) *node {
	n := &node{Kind: jsonvalue.Unquoted, Text: text, Info: nodeInfo{line: line, size: len(text)}}
	if quoted {
		n.Kind = jsonvalue.String
	}
	return n
}

// asChild copies n, because an alias may put the same value under another key.
func asChild(key string, keyLine int, n *node) *node {
	child := *n
	child.Key, child.Info.keyLine = key, keyLine
	return &child
}

func (b *builder) collect(kind jsonvalue.Kind, line int, path string, children []*node) *node {
	const perChild = 4 // quotes, colon and comma
	n := &node{Kind: kind, Children: children, Info: nodeInfo{line: line}}
	for _, c := range children {
		if n.Info.size += len(c.Key) + c.Info.size + perChild; n.Info.size > maxExpandedBytes {
			return b.fail(line, path, "its aliases expand to more than %d MiB", maxExpandedBytes>>20)
		}
	}
	return n
}

// members builds a mapping's members. Its own keys override those that << brings in.
func (b *builder) members(pairs []*ast.MappingValueNode, path string) []*node {
	var members []*node
	places := map[string]int{} // in members
	written := map[string]int{}
	for _, pair := range pairs {
		line := lineOf(pair.Key)
		if pair.Key.IsMergeKey() {
			for _, c := range b.merged(b.build(pair.Value, path), line, path) {
				if _, taken := places[c.Key]; !taken {
					places[c.Key] = len(members)
					members = append(members, c)
				}
			}
			continue
		}
		key := b.build(pair.Key, path)
		if key.IsContainer() {
			b.fail(line, path, "a key must be text; put a value that starts with { or [ in quotes")
			continue
		}
		c := asChild(key.Text, line, b.build(pair.Value, memberPath(path, key.Text)))
		if first, ok := written[c.Key]; ok {
			b.fail(line, memberPath(path, c.Key), "duplicate key; the first is on line %d", first)
			continue
		}
		written[c.Key] = line
		if i, ok := places[c.Key]; ok {
			members[i] = c
			continue
		}
		places[c.Key] = len(members)
		members = append(members, c)
	}
	return members
}

// merged lists the members that a << brings in, those that win first.
func (b *builder) merged(n *node, line int, path string) []*node {
	sources := []*node{n}
	if n.Kind == list {
		sources = n.Children
	}
	var members []*node
	for _, source := range sources {
		if source.Kind != mapping && !isNull(source) {
			b.fail(line, path, "<< takes a mapping, or a list of mappings")
			return nil
		}
		members = append(members, source.Children...)
	}
	return members
}

func memberPath(path, name string) string {
	if path == "" {
		return shownName(name)
	}
	return path + "." + shownName(name)
}

func itemPath(path string, index int) string { return fmt.Sprintf("%s[%d]", path, index) }
