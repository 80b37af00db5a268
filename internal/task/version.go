package task

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"text/template"

	lru "github.com/hashicorp/golang-lru/v2"

	"winnow/internal/task/rules"
	"winnow/internal/task/schema"
)

// Version is a compiled Definition. It is safe for concurrent use.
type Version struct {
	Definition
	// ID is a hash of the Definition.
	ID string
	// IDWithoutReview leaves out the conditions for review, which do not change what a model answers.
	IDWithoutReview string
	// FullPrompt asks for Schema. SimplePrompt asks for SimpleSchema, and is nil if there is none.
	FullPrompt, SimplePrompt *Prompt
	// ForParts is the version for the parts of a split document. It is nil if the task does not split.
	ForParts *Version

	template        *template.Template
	rules, review   []*rules.Program
	promptReadsMeta bool
	examples        []RenderedExample
	patchPrompts    *lru.Cache[string, *Prompt]
	// growing caches the results of [Version.Growing], which are the only versions with a selection.
	growing   *lru.Cache[string, *Version]
	selection *selection
}

// Compile checks a definition and prepares it for use. Its errors are of type
// *DefinitionError.
func Compile(def Definition) (*Version, error) { return compile(def, false) }

// Load is Compile for a definition that has been stored. It does not require that the prompt
// shows the document or that the examples pass the checks: the jobs that were done under the
// definition must stay readable, even if a later release is stricter.
func Load(def Definition) (*Version, error) { return compile(def, true) }

func compile(def Definition, stored bool) (*Version, error) {
	id, err := def.hash()
	if err != nil {
		return nil, &DefinitionError{"examples", -1, err}
	}
	v, unreviewed := &Version{Definition: def, ID: id}, def
	unreviewed.Review = nil
	v.IDWithoutReview, _ = unreviewed.hash() // it is a part of what has just been encoded

	if v.FullPrompt, err = newPrompt(def.Schema); err != nil {
		return nil, &DefinitionError{"schema", -1, err}
	}
	if def.SimpleSchema != "" {
		if v.SimplePrompt, err = newPrompt(def.SimpleSchema); err != nil {
			return nil, &DefinitionError{"models", -1, err}
		}
	}
	if v.template, err = compileTemplate(def.Prompt); err != nil {
		return nil, &DefinitionError{"prompt", -1, err}
	}
	use := fieldsUsedBy(v.template)
	if v.promptReadsMeta = use.has("Meta"); v.template != nil && !use.has("Document") && !stored {
		return nil, &DefinitionError{"prompt", -1, errors.New("the template has no {{.Document}}, so the model would never see the document")}
	}
	v.rules, v.review = make([]*rules.Program, len(def.Rules)), make([]*rules.Program, len(def.Review))
	for i, r := range def.Rules {
		if v.rules[i], err = rules.Compile(r.Check, r.Message); err != nil {
			return nil, &DefinitionError{"rules", i, err}
		}
	}
	for i, r := range def.Review {
		if v.review[i], err = compileReview(r); err != nil {
			return nil, &DefinitionError{"review", i, err}
		}
	}
	for i, path := range def.Grounded {
		if _, ok := v.Schema().Field(path); !ok {
			return nil, &DefinitionError{"grounded", i, fmt.Errorf("the schema has no field %q", path)}
		}
	}

	v.examples = make([]RenderedExample, len(def.Examples))
	for i, example := range def.Examples {
		doc := Document{ID: ExampleID, Text: example.Document, Meta: example.Meta}
		if v.examples[i], err = v.renderExample(doc, example.Record, stored); err != nil {
			return nil, &DefinitionError{"examples", i, err}
		}
	}
	v.FullPrompt.writePreambles(def, v.examples)
	v.patchPrompts, _ = lru.New[string, *Prompt](keptPatchPrompts) // the size is positive
	v.growing, _ = lru.New[string, *Version](keptPatchPrompts)
	if v.SimplePrompt != nil {
		v.SimplePrompt.writePreambles(def, nil) // the examples fit the full schema
	}
	if def.Split != (Split{}) {
		if def.HasTools() {
			return nil, &DefinitionError{"split", -1, errors.New("a task cannot both split documents and have tools or ask_person")}
		}
		if v.ForParts, err = compile(v.partDefinition(), stored); err != nil {
			return nil, &DefinitionError{"split", -1, err}
		}
	}
	return v, nil
}

func (d Definition) hash() (string, error) {
	encoded, err := json.Marshal(d)
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:8]), err
}

// Schema returns the compiled schema.
func (v *Version) Schema() *schema.Schema { return v.FullPrompt.Schema }

// ReadsMeta reports whether a document's meta can change its outcome.
func (v *Version) ReadsMeta() bool {
	readsMeta := (*rules.Program).ReadsMeta
	return v.Verify || v.promptReadsMeta || slices.ContainsFunc(v.rules, readsMeta) || slices.ContainsFunc(v.review, readsMeta)
}

// Warnings lists what is allowed but likely to cost money or give wrong records.
func (v *Version) Warnings() []string {
	warnings := v.Schema().Warnings()
	for _, path := range v.Grounded {
		field, _ := v.Schema().Field(path)
		var kind string
		switch {
		case field.Format == "duration":
			kind = "a duration"
		case field.Enum:
			kind = "an enum"
		case slices.Contains(field.Types, "boolean"):
			kind = "a boolean"
		default:
			continue
		}
		warnings = append(warnings, fmt.Sprintf(
			"grounded: %s is %s, which documents seldom spell as the record does, so right answers will be rejected", path, kind))
	}
	return warnings
}
