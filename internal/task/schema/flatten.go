package schema

import (
	"slices"

	"winnow/internal/jsonvalue"
)

// Unions multiply when they are combined. Past these bounds a shape gives up and allows anything.
const (
	maxAlternatives = 512
	maxForms        = 20_000
)

// alternative is a set of subschemas that all apply to one value.
type alternative []*node

// flattener builds shapes. It reuses the forms that it has built, so a recursive schema becomes a cycle.
type flattener struct {
	forms    map[string]*Form
	expanded map[*node][]alternative
	// gaveUp says that some union was too large, and was taken to allow anything.
	gaveUp bool
}

func newFlattener() *flattener {
	return &flattener{forms: map[string]*Form{}, expanded: map[*node][]alternative{}}
}

// alternatives lists the ways to satisfy all of the given subschemas.
func (f *flattener) alternatives(all []*node) []alternative {
	alternatives := []alternative{nil}
	for _, n := range all {
		alternatives = f.combine(alternatives, f.expand(n))
	}
	return alternatives
}

// shape outlines the values that fit all of the given subschemas.
func (f *flattener) shape(all []*node) *Shape {
	if len(f.forms) > maxForms {
		return nil
	}
	shape := &Shape{}
	for _, parts := range f.alternatives(all) {
		if len(parts) == 0 {
			return nil
		}
		form := f.form(parts)
		if form.Types == anyType {
			return nil
		}
		if form.Types != 0 {
			shape.Forms = appendNew(shape.Forms, form)
		}
	}
	if description := annotation(all, "description"); description != nil {
		shape.Description = description.Text
	}
	shape.examples = annotation(all, "examples")
	return shape
}

// annotation finds a keyword on the given schemas, or on what they merely wrap.
func annotation(all []*node, keyword string) *node {
	for _, n := range all {
		for ; n != nil; n = wrapped(n) {
			if value := n.Get(keyword); value != nil {
				return value
			}
		}
	}
	return nil
}

// wrapped returns the one schema behind a $ref, a lone allOf, or a union with null.
func wrapped(n *node) *node {
	if n.Info.ref != nil {
		return n.Info.ref
	}
	branches := slices.Concat(n.Get("allOf").List(), n.Get("anyOf").List(), n.Get("oneOf").List())
	branches = slices.DeleteFunc(branches, func(branch *node) bool { return stringAt(branch, "type") == "null" })
	if len(branches) == 1 {
		return branches[0]
	}
	return nil
}

// expand lists the ways to satisfy n. The schema false has none.
func (f *flattener) expand(n *node) []alternative {
	if known, ok := f.expanded[n]; ok || n.Is(jsonvalue.False) {
		return known
	}
	alternatives := []alternative{nil}
	if slices.ContainsFunc(n.Children, isOwnAssertion) {
		alternatives[0] = alternative{n}
	}
	if n.Info.ref != nil {
		alternatives = f.combine(alternatives, f.expand(n.Info.ref))
	}
	for _, member := range n.Get("allOf").List() {
		alternatives = f.combine(alternatives, f.expand(member))
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		if !n.Has(keyword) {
			continue
		}
		var branches []alternative
		for _, branch := range n.Get(keyword).Children {
			branches = append(branches, f.expand(branch)...)
		}
		alternatives = f.combine(alternatives, branches)
	}
	f.expanded[n] = alternatives
	return alternatives
}

func isOwnAssertion(keyword *node) bool {
	switch keyword.Key {
	case "$ref", "allOf", "anyOf", "oneOf":
		return false
	default:
		return keyword.Key == backtrackingKeyword || slices.Contains(assertions, keyword.Key)
	}
}

func (f *flattener) combine(left, right []alternative) []alternative {
	if len(left)*len(right) > maxAlternatives {
		f.gaveUp = true
		return []alternative{nil}
	}
	var product []alternative
	for _, l := range left {
		for _, r := range right {
			product = append(product, appendNew(slices.Clone(l), r...))
		}
	}
	return product
}

// appendNew appends the items that the list does not have yet.
func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
