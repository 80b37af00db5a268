package schema

import (
	"encoding/json"
	"math/big"
	"slices"

	"winnow/internal/jsonvalue"
)

// numeric is the kind of all numbers, whole or not.
const numeric = Integer | Number

// branch is one way to satisfy some subschemas, with values of one kind. Unlike a Form, it leaves no constraint out.
type branch struct {
	kind  Type
	parts alternative
	// integerOnly says that a number must be an integer.
	integerOnly bool
	// choices are the values of its enum or const, or nil if any will do.
	choices map[string]bool
}

func (c *Change) branches(all []*node) []*branch {
	var branches []*branch
	for _, parts := range c.flat.alternatives(all) {
		form := newForm(parts)
		for _, kind := range []Type{String, numeric, Boolean, Object, Array, Null} {
			if form.Types&kind != 0 {
				branches = append(branches, &branch{kind, parts, form.Types&kind == Integer, choicesOf(parts, kind)})
			}
		}
	}
	return branches
}

func choicesOf(parts alternative, kind Type) (choices map[string]bool) {
	if kind == Null {
		return nil
	}
	narrow := func(values ...*node) {
		left := map[string]bool{}
		for _, value := range values {
			key := value.String()
			if value.Is(jsonvalue.Number) {
				key = toRat(value.Text).String()
			}
			if kindOf(value.Value())&kind != 0 && (choices == nil || choices[key]) {
				left[key] = true
			}
		}
		choices = left
	}
	for _, enum := range keywords(parts, "enum") {
		narrow(enum.Children...)
	}
	for _, constant := range keywords(parts, "const") {
		narrow(constant)
	}
	return choices
}

// keywords lists the values that subschemas give a keyword.
func keywords(parts alternative, name string) []*node {
	var values []*node
	for _, part := range parts {
		if value := part.Get(name); value != nil {
			values = append(values, value)
		}
	}
	return values
}

// entries lists what is inside the values that subschemas give a keyword.
func entries(parts alternative, name string) []*node {
	var all []*node
	for _, part := range parts {
		all = append(all, part.Get(name).List()...)
	}
	return all
}

// toRat takes a number that has been parsed as JSON and is within the limits.
func toRat(number string) *big.Rat {
	if value, ok := new(big.Rat).SetString(number); ok {
		return value
	}
	return new(big.Rat)
}

func ofKind(branches []*branch, kind Type) []*branch {
	return slices.DeleteFunc(slices.Clone(branches), func(b *branch) bool { return b.kind != kind })
}

// kindOf is numeric for every number, whole or not.
func kindOf(value any) Type {
	switch value.(type) {
	case string:
		return String
	case json.Number:
		return numeric
	case bool:
		return Boolean
	case map[string]any:
		return Object
	case []any:
		return Array
	default:
		return Null
	}
}

// placesInside lists every different place one level inside an object or an array.
func placesInside(old, b *branch) []place {
	var places []place
	switch b.kind {
	case Object:
		const undeclared = "\x00" // no record has a NUL
		places = append(places, memberPlace(old, b, undeclared))
		for _, property := range declaredProperties(old, b) {
			places = append(places, memberPlace(old, b, property.Key))
		}
	case Array:
		longest := 0
		for _, tuple := range keywords(slices.Concat(old.parts, b.parts), "prefixItems") {
			longest = max(longest, len(tuple.Children))
		}
		for i := range longest + 1 {
			places = append(places, itemPlace(old, b, i))
		}
	}
	return places
}

// declaredProperties lists the properties that either branch declares.
func declaredProperties(old, b *branch) []*node {
	return entries(slices.Concat(old.parts, b.parts), "properties")
}

func memberPlace(old, b *branch, name string) place {
	return place{schemasOfMember(old.parts, name), schemasOfMember(b.parts, name)}
}

func itemPlace(old, b *branch, index int) place {
	return place{schemasOfItem(old.parts, index), schemasOfItem(b.parts, index)}
}

func schemasOfItem(parts alternative, index int) []*node {
	var all []*node
	for _, part := range parts {
		if tuple := part.Get("prefixItems").List(); index < len(tuple) {
			all = append(all, tuple[index])
		} else if rest := part.Get("items"); rest != nil {
			all = append(all, rest)
		}
	}
	return all
}
