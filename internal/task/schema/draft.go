package schema

import (
	"regexp"
	"slices"
)

// oldDraft matches the $schema of drafts 3 to 7.
var oldDraft = regexp.MustCompile(`^https?://json-schema\.org/draft-0[3-7]/`)

// modernise rewrites a subschema of any draft as draft 2020-12, so that the rest of the
// package knows one dialect, and a schema that mixes drafts means what its author meant.
func modernise(n *node, old bool) {
	n.remove("$schema")
	n.remove("$vocabulary")
	n.remove("regexProperties") // private to the validator, which panics on it

	for exclusive, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		flag, limit := n.get(exclusive), n.get(bound)
		if flag.isFalse() || flag.isTrue() && limit != nil {
			n.remove(exclusive)
		}
		if flag.isTrue() && limit != nil {
			limit.key = exclusive
		}
	}
	if tuple := n.get("items"); tuple.is(Array) && !n.has("prefixItems") {
		if tuple.key = "prefixItems"; len(tuple.children) == 0 {
			n.remove("prefixItems")
		}
		if rest := n.get("additionalItems"); rest != nil {
			rest.key = "items"
		}
	}
	if !old {
		return
	}
	for _, member := range n.children {
		// Renamed rather than removed, since a $ref may point inside.
		if ignoredBesideRef(member) || unknownToOldDrafts(member) {
			member.key = "x-ignored-" + member.key
		}
	}
}

// ignoredBesideRef reports whether a keyword is an assertion that drafts before 2019-09 ignore.
func ignoredBesideRef(keyword *node) bool {
	return keyword.parent.ref != nil && keyword.key != "$ref" && slices.Contains(assertions, keyword.key)
}

// unknownToOldDrafts finds annotations whose type only later drafts fixed.
func unknownToOldDrafts(keyword *node) bool {
	switch keyword.key {
	case "examples":
		return !keyword.is(Array)
	case "deprecated", "readOnly", "writeOnly":
		return !keyword.is(Boolean)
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
