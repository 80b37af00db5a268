package schema

import (
	"regexp"
	"slices"

	"winnow/internal/jsonvalue"
)

// oldDraft matches the $schema of drafts 3 to 7.
var oldDraft = regexp.MustCompile(`^https?://json-schema\.org/draft-0[3-7]/`)

// modernise rewrites a subschema of any draft as draft 2020-12, so that the rest of the
// package knows one dialect, and a schema that mixes drafts means what its author meant.
func modernise(n *node, old bool) {
	n.Remove("$schema")
	n.Remove("$vocabulary")
	n.Remove("regexProperties") // private to the validator, which panics on it

	for exclusive, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		flag, limit := n.Get(exclusive), n.Get(bound)
		if flag.Is(jsonvalue.False) || flag.Is(jsonvalue.True) && limit != nil {
			n.Remove(exclusive)
		}
		if flag.Is(jsonvalue.True) && limit != nil {
			limit.Key = exclusive
		}
	}
	if tuple := n.Get("items"); tuple.Is(jsonvalue.Array) && !n.Has("prefixItems") {
		if tuple.Key = "prefixItems"; len(tuple.Children) == 0 {
			n.Remove("prefixItems")
		}
		if rest := n.Get("additionalItems"); rest != nil {
			rest.Key = "items"
		}
	}
	if !old {
		return
	}
	for _, member := range n.Children {
		// Renamed rather than removed, since a $ref may point inside.
		if ignoredBesideRef(member) || unknownToOldDrafts(member) {
			member.Key = "x-ignored-" + member.Key
		}
	}
}

// ignoredBesideRef reports whether a keyword is an assertion that drafts before 2019-09 ignore.
func ignoredBesideRef(keyword *node) bool {
	return keyword.Info.parent.Info.ref != nil && keyword.Key != "$ref" && slices.Contains(assertions, keyword.Key)
}

// unknownToOldDrafts finds annotations whose type only later drafts fixed.
func unknownToOldDrafts(keyword *node) bool {
	switch keyword.Key {
	case "examples":
		return !keyword.Is(jsonvalue.Array)
	case "deprecated", "readOnly", "writeOnly":
		return !isBoolean(keyword)
	default:
		return false
	}
}

var assertions = []string{
	"type", "properties", "required", "items", "enum", "const", "format", "pattern", "$ref",
	"additionalProperties", "patternProperties", "propertyNames", "unevaluatedProperties",
	"minProperties", "maxProperties", "dependencies", "dependentRequired", "dependentSchemas",
	"prefixItems", "additionalItems", "unevaluatedItems", "minItems", "maxItems", "uniqueItems",
	"contains", "minContains", "maxContains", "minLength", "maxLength",
	"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
	"allOf", "anyOf", "oneOf", "not", "if", "then", "else",
}

var annotations = []string{
	"description", "title", "default", "examples", "deprecated", "readOnly", "writeOnly",
	"$schema", "$id", "$anchor", "$dynamicAnchor", "$recursiveAnchor", "$vocabulary", "$comment", "$defs",
	"definitions", "contentEncoding", "contentMediaType", "contentSchema",
}
