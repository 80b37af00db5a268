package schema

import (
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
)

// bundle resolves every $ref of a schema, loading the files that they name.
// The validator must not do this itself, because it would fetch any URL.
type bundle struct {
	readFile ReadFile
	root     *node
	files    []*node
	schemas  []*node // every subschema, in the order written
	bases    map[*node]*url.URL
	named    map[string]*node // by the URL of a file, an $id or an anchor
}

func fileURL(file string) *url.URL { return &url.URL{Scheme: "file", Path: "/" + file} }

func resolveRefs(root *node, readFile ReadFile) (*bundle, error) {
	b := &bundle{readFile: readFile, root: root, bases: map[*node]*url.URL{}, named: map[string]*node{}}
	b.addFile(root)
	for i := 0; i < len(b.schemas); i++ { // Resolving appends to the list.
		n := b.schemas[i]
		for _, keyword := range []string{"$dynamicRef", "$recursiveRef"} {
			if n.Has(keyword) {
				return nil, errorAt(n.Get(keyword), "%s is not supported; use $ref", keyword)
			}
		}
		if ref := n.Get("$ref"); ref.Is(jsonvalue.String) {
			target, err := b.resolve(ref)
			if err != nil {
				return nil, err
			}
			n.Info.ref = target
			b.index(target, b.bases[n]) // A pointer may lead to a schema that is under no known keyword.
		}
	}
	// No validation would finish if a schema applied to a value through itself.
	if n := findCycle(b.schemas, appliedInPlace); n != nil {
		return nil, errorAt(n, "this schema's $ref leads back to itself without stepping into a property or an item")
	}
	return b, nil
}

func (b *bundle) addFile(root *node) {
	b.named[fileURL(root.Info.file).String()] = root
	b.index(root, fileURL(root.Info.file))
}

// index records n and the schemas under it, with the names that they give themselves.
func (b *bundle) index(n *node, base *url.URL) {
	if !n.Is(jsonvalue.Object) || b.bases[n] != nil {
		return
	}
	for _, id := range []string{stringAt(n, "$id"), stringAt(n, "id"), "#" + stringAt(n, "$anchor")} {
		name, err := base.Parse(id)
		if err != nil || id == "" || id == "#" {
			continue
		}
		if b.named[name.String()] == nil {
			b.named[name.String()] = n
		}
		if name.Fragment == "" {
			base = name
		}
	}
	b.bases[n] = base
	b.schemas = append(b.schemas, n)
	for _, sub := range subschemas(n) {
		b.index(sub, base)
	}
}

func subschemas(n *node) []*node {
	var subs []*node
	for _, member := range n.Children {
		switch member.Key {
		case "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies",
			"allOf", "anyOf", "oneOf", "prefixItems":
			subs = append(subs, member.Children...)
		case "items", "additionalItems", "unevaluatedItems", "contains", "additionalProperties",
			"unevaluatedProperties", "propertyNames", "not", "if", "then", "else":
			subs = append(subs, oneOrMany(member)...)
		}
	}
	return subs
}

func (b *bundle) resolve(ref *node) (*node, error) {
	address, fragment, _ := strings.Cut(ref.Text, "#")
	relative, err := url.Parse(address)
	if err != nil {
		return nil, errorAt(ref, "$ref %s is not a valid reference", quote(ref.Text))
	}
	base := b.bases[ref.Info.parent].ResolveReference(relative)
	document := b.named[base.String()]
	if document == nil {
		if document, err = b.load(ref, relative); err != nil {
			return nil, err
		}
	}
	target := b.find(document, fragment)
	if target == nil && address == "" {
		// Generators put an id on every subschema and still point from the top of the file.
		target = b.find(b.named[fileURL(ref.Info.file).String()], fragment)
	}
	if !target.Is(jsonvalue.Object) && !isBoolean(target) {
		return nil, errorAt(ref, "$ref %s does not lead to a schema", quote(ref.Text))
	}
	return target, nil
}

func (b *bundle) find(document *node, fragment string) *node {
	switch {
	case fragment == "" || fragment == "/":
		return document
	case fragment[0] == '/':
		return follow(document, splitPointer("#"+fragment))
	case b.bases[document] != nil:
		return b.named[b.bases[document].String()+"#"+fragment]
	default:
		return nil
	}
}

func (b *bundle) load(ref *node, address *url.URL) (*node, error) {
	file := path.Join(path.Dir(ref.Info.file), address.Path)
	if address.IsAbs() || address.Host != "" || path.IsAbs(address.Path) || !fs.ValidPath(file) {
		return nil, errorAt(ref, "$ref %s leads outside the schema's folder; save that schema beside this one and refer to it by its file name", quote(ref.Text))
	}
	if loaded := b.named[fileURL(file).String()]; loaded != nil {
		return loaded, nil
	}
	if b.readFile == nil {
		return nil, errorAt(ref, "$ref %s names a file, but this schema has no folder to find it in", quote(ref.Text))
	}
	text, err := b.readFile(file)
	if err != nil {
		return nil, errorAt(ref, "$ref %s cannot be read: %v", quote(ref.Text), err)
	}
	root, err := decode(text, file)
	if err != nil {
		return nil, err
	}
	b.files = append(b.files, root)
	b.addFile(root)
	return root, nil
}

// findCycle returns a subschema that leads back to itself by way of next, or nil if none does.
func findCycle(starts []*node, next func(*node) []*node) *node {
	finished := map[*node]bool{} // A node is present and false while it is being visited.
	var visit func(nodes []*node) *node
	visit = func(nodes []*node) *node {
		for _, n := range nodes {
			if done, seen := finished[n]; done {
				continue
			} else if seen {
				return n
			}
			finished[n] = false
			if found := visit(next(n)); found != nil {
				return found
			}
			finished[n] = true
		}
		return nil
	}
	return visit(starts)
}

// appliedInPlace lists the schemas that are checked against the same value as n.
func appliedInPlace(n *node) []*node {
	var subs []*node
	if n.Info.ref != nil {
		subs = append(subs, n.Info.ref)
	}
	for _, member := range n.Children {
		switch member.Key {
		case "allOf", "anyOf", "oneOf", "dependentSchemas", "dependencies":
			subs = append(subs, member.Children...)
		case "not", "if", "then", "else":
			subs = append(subs, member)
		}
	}
	return slices.DeleteFunc(subs, func(sub *node) bool { return !sub.Is(jsonvalue.Object) })
}

// moveFilesIn makes the root self-contained: each file becomes one of its definitions.
func (b *bundle) moveFilesIn() {
	if !b.root.Get("$defs").Is(jsonvalue.Object) {
		b.root.Set("$defs", newObject())
	}
	defs := b.root.Get("$defs")
	defs.Info.parent = b.root
	for _, file := range b.files {
		name := strings.ReplaceAll(file.Info.file, "/", "_")
		for defs.Has(name) {
			name += "_"
		}
		file.Remove("$schema")
		defs.Set(name, file)
		file.Info.parent = defs
	}
}

// pointFromRoot rewrites every $ref as a pointer from the root, and drops the names that this makes needless.
func (b *bundle) pointFromRoot() {
	for _, n := range b.schemas {
		if n.Info.ref != nil {
			n.Get("$ref").Text = refTo(n.Info.ref)
		}
		for _, keyword := range []string{"$id", "id", "$anchor"} {
			if n.Get(keyword).Is(jsonvalue.String) {
				n.Remove(keyword)
			}
		}
	}
}
