package schema

import (
	"slices"

	"winnow/internal/jsonvalue"
)

var (
	// relatingKeywords, at the root, make what one field may hold depend on the others.
	relatingKeywords = []string{
		"$ref", "allOf", "anyOf", "oneOf", "not", "if", "const", "enum", "minProperties", "maxProperties",
		"dependencies", "dependentRequired", "dependentSchemas",
	}
	// wholeRecordKeywords, at the root, say nothing about any named field.
	wholeRecordKeywords = []string{
		"title", "examples", "default", "additionalProperties", "unevaluatedProperties", "patternProperties", "propertyNames",
	}
)

// Only returns the schema for some of a record's top-level fields, in the author's words. It allows
// other members. It reports false if those fields cannot be judged apart from the rest.
func (s *Schema) Only(fields []string) (string, bool) {
	isUnknown := func(name string) bool { return !s.root.Get("properties").Has(name) }
	if s.recursive || slices.ContainsFunc(relatingKeywords, s.root.Has) || slices.ContainsFunc(fields, isUnknown) {
		return "", false
	}
	root, _ := decode([]byte(s.text), "") // it was decoded before
	for _, keyword := range wholeRecordKeywords {
		root.Remove(keyword)
	}
	if !oldDraft.MatchString(stringAt(root, "$schema")) {
		root.Remove("$schema")
	}
	properties := root.Get("properties")
	properties.Children = slices.DeleteFunc(properties.Children, func(p *node) bool { return !slices.Contains(fields, p.Key) })
	if required := root.Get("required"); required.Is(jsonvalue.Array) {
		required.Children = slices.DeleteFunc(required.Children, func(name *node) bool { return !slices.Contains(fields, name.Text) })
		if len(required.Children) == 0 {
			root.Remove("required")
		}
	}
	return root.String(), true
}
