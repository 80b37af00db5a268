package task

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"winnow/internal/jsonvalue"
	"winnow/internal/llm"
	"winnow/internal/task/schema"
)

const (
	// keptPatchPrompts bounds the cache, since a wide schema has more sets of fields than a batch has documents.
	keptPatchPrompts = 256
	// maxPatchGrowth is how many bytes a patch's prompt may have beyond the whole record's, as that of a tiny schema does.
	// The worst case of a re-ask has room for that.
	maxPatchGrowth = 128
	emptyDocument  = "(An empty document.)"
)

// PatchPrompt returns the prompt that asks for some top-level fields alone, or nil if they cannot be asked for so.
// It shows no other field, since a small model that sees the whole schema writes the whole record again.
func (v *Version) PatchPrompt(fields []string) *Prompt {
	key := fmt.Sprintf("%q", fields)
	p, ok := v.patchPrompts.Get(key)
	if !ok {
		p = v.newPatchPrompt(fields)
		v.patchPrompts.Add(key, p)
	}
	return p
}

func (v *Version) newPatchPrompt(fields []string) *Prompt {
	text, ok := v.Schema().Only(fields)
	if !ok {
		return nil
	}
	p, err := newPrompt(text)
	if err != nil { // a $ref leads into another field
		return nil
	}
	p.Whole = v.FullPrompt
	p.writeFieldPreambles(v.Definition, v.examplesOf(fields))
	if p.maxBytes() > p.Whole.maxBytes()+maxPatchGrowth {
		return nil
	}
	return p
}

// writeFieldPreambles is writePreambles for a schema that has only some of the fields.
func (p *Prompt) writeFieldPreambles(def Definition, examples []RenderedExample) {
	p.setPreambles(func(mode llm.Mode) (string, []RenderedExample) {
		// Without this example a small model never answers null, and with any other it copies that one's values.
		if blank := p.blankRecord(mode); blank != nil {
			return p.blankableSystemMessage(def, mode), []RenderedExample{{Message: emptyDocument, Record: blank}}
		}
		return p.systemMessage(def, mode), examples
	})
}

// maxBytes is the most that the prompt adds to a request.
func (p *Prompt) maxBytes() int {
	return llm.Request{Messages: p.Preambles[llm.JSONSchema], Schema: p.Wire, Dialect: llm.Dialect{Mode: llm.JSONSchema}}.MaxInput()
}

// MayBeBlank reports whether the prompt's schema allows a record with no value.
func (p *Prompt) MayBeBlank() bool { return p.blankRecord(llm.Text) != nil }

// blankRecord returns the record that gives no value, or nil if some field must have one.
func (p *Prompt) blankRecord(mode llm.Mode) json.RawMessage {
	if p.Schema.IsArray() {
		return nil
	}
	var members []jsonvalue.Member
	shape := p.Schema.Shape()
	for _, name := range shape.Names() {
		switch {
		case shape.Member(name).Allows(schema.Null), shape.MayOmit(name) && usesWire(mode):
			members = append(members, jsonvalue.Member{Name: name, Value: json.RawMessage("null")})
		case !shape.MayOmit(name):
			return nil
		}
	}
	return jsonvalue.Join(members)
}

// blankableSystemMessage does not mention not_in_document, which only a field that must have a value needs.
func (p *Prompt) blankableSystemMessage(def Definition, mode llm.Mode) string {
	rule := documentRule
	if def.HasTools() {
		rule = toolsRule
	}
	return strings.TrimSpace(fmt.Sprintf("%s\n\n%s Answer with %s alone, as JSON that fits this JSON Schema:\n%s",
		strings.TrimSpace(def.Instructions), rule, p.answer("the record", mode), p.Schema.Text()))
}

// examplesOf returns the task's examples with only some fields.
func (v *Version) examplesOf(fields []string) []RenderedExample {
	examples := slices.Clone(v.examples)
	for i, e := range examples {
		members := slices.DeleteFunc(jsonvalue.Members(e.Record), func(m jsonvalue.Member) bool { return !slices.Contains(fields, m.Name) })
		examples[i].Record = jsonvalue.Join(members)
	}
	return examples
}
