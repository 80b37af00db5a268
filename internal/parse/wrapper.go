package parse

import (
	"slices"
	"strings"

	"winnow/internal/task/schema"
)

var (
	// disowningWords in a wrapper's name say that what it holds is not the answer.
	disowningWords = strings.Fields(`error errors warning warnings example examples sample template default defaults draft
		placeholder schema format expected previous old original wrong invalid rejected guess`)
	// payloadKeys may hold the record beside incidentalKeys. The first three are a tool call's.
	payloadKeys = strings.Fields(`arguments parameters args properties input function tool_calls tool_call
		record data result results output answer finalanswer response content items`)
	incidentalKeys = strings.Fields(`name tool type id index role title description required additionalproperties $schema
		reasoning thought thoughts thinking explanation`)
)

// unwrap returns what a value holds, if it is nothing but a wrapper around that.
func (r *reader) unwrap(n *node, from origin) (node, origin, bool) {
	shape := r.schema.Shape()
	var inner *node
	switch {
	case n.flaw != sound:
	case n.kind == text:
		return r.decodeString(n, from)
	case n.kind == array && len(n.children) == 1 && !shape.Allows(schema.Array):
		inner = &n.children[0]
	case n.kind == object && (!shape.Allows(schema.Object) || !isMap(shape)):
		inner = r.payload(n)
	}
	if inner == nil {
		return node{}, from, false
	}
	from.repairs |= wrapper
	payload := *inner
	payload.key = ""
	return payload, from, true
}

// payload finds the member of an object that may be the record, when no other member says anything.
func (r *reader) payload(n *node) *node {
	if len(n.children) == 1 {
		only := &n.children[0]
		name, declared := r.speller.key(r.fields(), only.key)
		// {"invoice": {"invoice": "A-1"}} wraps a record, as long as the field could not hold it.
		if declared && (only.kind != object || r.fields().Member(name).Allows(schema.Object)) ||
			slices.ContainsFunc(nameWords(only.key), func(word string) bool { return slices.Contains(disowningWords, word) }) {
			return nil
		}
		return only
	}
	var payload *node
	sharesField := false
	for i := range n.children {
		member := &n.children[i]
		_, declared := r.speller.key(r.fields(), member.key)
		holds := slices.Contains(payloadKeys, strings.ToLower(member.key)) || slices.Contains(payloadKeys, fold(member.key))
		switch {
		case holds && !declared && payload == nil && member.kind != null:
			payload = member
		case !isIncidental(member):
			return nil
		default:
			sharesField = sharesField || declared
		}
	}
	// With a field of the record beside it, only a tool call's or a schema's layout is beyond doubt.
	if payload != nil && sharesField && !slices.Contains(payloadKeys[:4], payload.key) {
		return nil
	}
	return payload
}

func isIncidental(member *node) bool {
	switch key := strings.ToLower(member.key); key {
	case "status", "success", "ok":
		return slices.Contains([]string{"ok", "success", "true", "200"}, strings.ToLower(member.text))
	case "error", "errors", "content", schema.DeclineKey:
		return member.kind == null || member.kind == array && len(member.children) == 0
	default:
		return slices.Contains(incidentalKeys, key) && member.kind != object && member.text != "error"
	}
}

// decodeString reads a string that holds one object or array and nothing else.
func (r *reader) decodeString(n *node, from origin) (node, origin, bool) {
	content := strings.TrimSpace(n.text)
	if inner, fenced := strings.CutPrefix(content, "```"); fenced {
		content = strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(inner, "json"), "```"))
	}
	if from.encodings >= maxEncodings || !strings.HasPrefix(content, "{") && !strings.HasPrefix(content, "[") {
		return node{}, from, false
	}
	inner, p := parseAt(content, 0, r.opts.Limits.Nesting, false)
	if p.fault != nil || p.pos < len(content) {
		return node{}, from, false
	}
	inner.moveTo(n.at)
	return inner, origin{from.repairs | p.repairs | doubleEncoded, p.habits, from.encodings + 1}, true
}

// moveTo places a decoded value, for messages, where its string stands in the reply.
func (n *node) moveTo(at int) {
	n.at = at
	for i := range n.children {
		n.children[i].moveTo(at)
	}
}

const echoedSchema = "expected a record with the document's values, found the schema itself"

// echoesSchema reports whether a value is the schema, repeated by the model.
func (r *reader) echoesSchema(n *node) bool {
	if n.kind != object {
		return false
	}
	kindOfRoot, properties := n.member("type"), n.member("properties")
	if kindOfRoot == nil && properties == nil {
		return false
	}
	shape := r.schema.Shape()
	if shape.Allows(schema.Object) && isMap(shape) || shape.Declares("properties") || shape.Declares("items") && properties == nil {
		// A record may itself look like a schema here, so only the very text counts.
		wire, _ := r.schema.Wire()
		written := string(n.appendJSON(nil))
		return written == r.schema.Text() || written == string(wire)
	}
	if properties == nil {
		items := n.member("items")
		return kindOfRoot.text == "array" && items != nil && isSubschema(items)
	}
	return len(properties.children) > 0 && !slices.ContainsFunc(properties.children, func(p node) bool { return !isSubschema(&p) })
}

func isSubschema(n *node) bool {
	if n.kind != object {
		return false
	}
	if kindOfValue := n.member("type"); kindOfValue != nil {
		return kindOfValue.kind == array ||
			slices.Contains([]string{"string", "number", "integer", "boolean", "object", "array", "null"}, kindOfValue.text)
	}
	return slices.ContainsFunc(n.children, func(member node) bool {
		return slices.Contains([]string{"$ref", "anyOf", "oneOf", "allOf", "enum", "const"}, member.key)
	})
}
