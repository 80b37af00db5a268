package parse

import (
	"slices"
	"strings"

	"winnow/internal/task/schema"
)

var (
	// nonAnswerWords in a wrapper's name say that what it holds is not the answer.
	nonAnswerWords = strings.Fields(`error errors warning warnings example examples sample template default defaults draft
		placeholder schema format expected previous old original wrong invalid rejected guess`)
	// payloadKeys may hold the record beside incidentalKeys. The first three are a tool call's.
	payloadKeys = strings.Fields(`arguments parameters args properties input function tool_calls tool_call
		record data result results output answer finalanswer response content items`)
	incidentalKeys = strings.Fields(`name tool type id index role title description required additionalproperties $schema
		reasoning thought thoughts thinking explanation`)
)

// unwrap returns what a value holds, if it is nothing but a wrapper around that.
func (r *reader) unwrap(n *node, from origin) (*node, origin, bool) {
	shape := r.schema.Shape()
	var inner *node
	switch {
	case n.Info.flaw != noFlaw:
	case n.Kind == text:
		return r.decodeString(n, from)
	case n.Kind == array && len(n.Children) == 1 && !shape.Allows(schema.Array):
		inner = n.Children[0]
	case n.Kind == object && (!shape.Allows(schema.Object) || !shape.IsMap()):
		inner = r.payload(n)
	}
	if inner == nil {
		return nil, from, false
	}
	from.repairs |= wrapper
	return withoutKey(inner), from, true
}

// payload finds the member of an object that may be the record, if the other members carry no data.
func (r *reader) payload(n *node) *node {
	if len(n.Children) == 1 {
		only := n.Children[0]
		name, declared := r.speller.key(r.fields(), only.Key)
		// {"invoice": {"invoice": "A-1"}} wraps a record, as long as the field could not hold it.
		if declared && (only.Kind != object || r.fields().Member(name).Allows(schema.Object)) ||
			slices.ContainsFunc(nameWords(only.Key), func(word string) bool { return slices.Contains(nonAnswerWords, word) }) {
			return nil
		}
		return only
	}
	var payload *node
	sharesField := false
	for _, member := range n.Children {
		_, declared := r.speller.key(r.fields(), member.Key)
		holds := slices.Contains(payloadKeys, strings.ToLower(member.Key)) || slices.Contains(payloadKeys, fold(member.Key))
		switch {
		case holds && !declared && payload == nil && member.Kind != null:
			payload = member
		case !isIncidental(member):
			return nil
		default:
			sharesField = sharesField || declared
		}
	}
	// With a field of the record beside it, only the layout of a tool call or of a schema is certainly a wrapper.
	if payload != nil && sharesField && !slices.Contains(payloadKeys[:4], payload.Key) {
		return nil
	}
	return payload
}

func isIncidental(member *node) bool {
	switch key := strings.ToLower(member.Key); key {
	case "status", "success", "ok":
		return slices.Contains([]string{"ok", "success", "true", "200"}, strings.ToLower(member.Text))
	case "error", "errors", "content", schema.DeclineKey:
		return member.Kind == null || member.Kind == array && len(member.Children) == 0
	default:
		return slices.Contains(incidentalKeys, key) && member.Kind != object && member.Text != "error"
	}
}

// decodeString reads a string that holds one object or array and nothing else.
func (r *reader) decodeString(n *node, from origin) (*node, origin, bool) {
	content := strings.TrimSpace(n.Text)
	if inner, fenced := strings.CutPrefix(content, "```"); fenced {
		content = strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(inner, "json"), "```"))
	}
	if from.encodings >= maxEncodings || !strings.HasPrefix(content, "{") && !strings.HasPrefix(content, "[") {
		return nil, from, false
	}
	inner, p := parseAt(content, 0, false)
	if p.err != nil || p.pos < len(content) {
		return nil, from, false
	}
	inner = inner.Map(func(decoded *node) { decoded.Info.at = n.Info.at }) // Messages point at the string.
	return inner, origin{from.repairs | p.repairs | doubleEncoded, p.escapeStyle, from.encodings + 1}, true
}

const echoedSchema = "expected a record with the document's values, found the schema itself"

// echoesSchema reports whether a value is the schema, repeated by the model.
func (r *reader) echoesSchema(n *node) bool {
	if n.Kind != object {
		return false
	}
	kindOfRoot, properties := n.Get("type"), n.Get("properties")
	if kindOfRoot == nil && properties == nil {
		return false
	}
	shape := r.schema.Shape()
	if shape.Allows(schema.Object) && shape.IsMap() || shape.Declares("properties") || shape.Declares("items") && properties == nil {
		// A record may itself look like a schema here, so only the schema's exact text counts.
		wire, _ := r.schema.Wire()
		written := string(n.AppendJSON(nil, appendString))
		return written == r.schema.Text() || written == string(wire)
	}
	if properties == nil {
		items := n.Get("items")
		return kindOfRoot.Text == "array" && items != nil && isSubschema(items)
	}
	return len(properties.Children) > 0 && !slices.ContainsFunc(properties.Children, func(p *node) bool { return !isSubschema(p) })
}

func isSubschema(n *node) bool {
	if n.Kind != object {
		return false
	}
	if kindOfValue := n.Get("type"); kindOfValue != nil {
		return kindOfValue.Kind == array ||
			slices.Contains([]string{"string", "number", "integer", "boolean", "object", "array", "null"}, kindOfValue.Text)
	}
	return slices.ContainsFunc(n.Children, func(member *node) bool {
		return slices.Contains([]string{"$ref", "anyOf", "oneOf", "allOf", "enum", "const"}, member.Key)
	})
}
