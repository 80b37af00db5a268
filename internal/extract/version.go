package extract

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"winnow/internal/task/rules"
	"winnow/internal/task/schema"
)

// Definition is all that shapes a task's records. Its JSON form is stored and
// hashed, so a new field must be omitted when empty, or every version changes.
type Definition struct {
	Schema       string `json:"schema"`
	Instructions string `json:"instructions,omitempty"`
	// Prompt is a text/template for the message that holds the document.
	Prompt   string    `json:"prompt,omitempty"`
	Examples []Example `json:"examples,omitempty"`
	Rules    []Rule    `json:"rules,omitempty"`
	Grounded []string  `json:"grounded,omitempty"`
	NoRepair bool      `json:"no_repair,omitempty"`
	// SimpleSchema is what the last fallback model is asked for in place of Schema.
	SimpleSchema string `json:"simple_schema,omitempty"`
	Split        Split  `json:"split,omitzero"`

	Tools []ToolDefinition `json:"tools,omitempty"`
	// AskPerson lets the model put a question to a person.
	AskPerson bool `json:"ask_person,omitempty"`
	// Verify sends each record to the task's checker.
	Verify bool `json:"verify,omitempty"`
	// Review holds the conditions under which a record needs a person's approval.
	Review []Rule `json:"review,omitempty"`
}

// ToolDefinition is what the config says of a tool. An MCP server may say the rest.
type ToolDefinition struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Parameters  string `json:"parameters,omitempty"`
}

// HasTools reports whether models can call anything before they answer.
func (d Definition) HasTools() bool { return len(d.Tools) > 0 || d.AskPerson }

// Example is a document with the record that it should give.
type Example struct {
	Document string          `json:"document"`
	Meta     json.RawMessage `json:"meta,omitempty"`
	Record   json.RawMessage `json:"record"`
}

// Rule is a CEL expression that a record must satisfy.
type Rule struct {
	Check   string `json:"check"`
	Message string `json:"message,omitempty"`
}

// Version is a compiled Definition. It is safe for concurrent use.
type Version struct {
	Definition
	// ID is a hash of the Definition.
	ID string

	full, simple    *form
	template        *template.Template
	rules, review   []*rules.Program
	promptReadsMeta bool
	// forParts is what the parts of a split document are asked under.
	forParts *Version
}

// DefinitionError says which part of a Definition is wrong.
type DefinitionError struct {
	// Part is the part's key in winnow.yaml.
	Part string
	// Index is the place in a part that is a list, or -1.
	Index int
	Err   error
}

func (e *DefinitionError) Error() string { return e.Part + ": " + e.Err.Error() }
func (e *DefinitionError) Unwrap() error { return e.Err }

// Compile checks a definition and prepares it for use. Its errors are of type
// *DefinitionError.
func Compile(def Definition) (*Version, error) { return compile(def, false) }

// Load is Compile for a definition that has been stored. It does not ask whether the prompt
// shows the document and the examples would be accepted: the jobs that were done under
// it must stay readable, even if a later release is stricter about those.
func Load(def Definition) (*Version, error) { return compile(def, true) }

func compile(def Definition, stored bool) (*Version, error) {
	encoded, err := json.Marshal(def)
	if err != nil {
		return nil, &DefinitionError{"examples", -1, err}
	}
	sum := sha256.Sum256(encoded)
	v := &Version{Definition: def, ID: hex.EncodeToString(sum[:8])}

	if v.full, err = newForm(def.Schema); err != nil {
		return nil, &DefinitionError{"schema", -1, err}
	}
	if def.SimpleSchema != "" {
		if v.simple, err = newForm(def.SimpleSchema); err != nil {
			return nil, &DefinitionError{"models", -1, err}
		}
	}
	if v.template, err = compilePrompt(def.Prompt); err != nil {
		return nil, &DefinitionError{"prompt", -1, err}
	}
	use := useOf(v.template)
	if v.promptReadsMeta = use.has("Meta"); v.template != nil && !use.has("Document") && !stored {
		return nil, &DefinitionError{"prompt", -1, errors.New("the template has no {{.Document}}, so the model would never see the document")}
	}
	for i, r := range def.Rules {
		program, err := rules.Compile(rules.Rule{Check: r.Check, Message: r.Message})
		if err != nil {
			return nil, &DefinitionError{"rules", i, err}
		}
		v.rules = append(v.rules, program)
	}
	for i, r := range def.Review {
		program, err := compileReview(r)
		if err != nil {
			return nil, &DefinitionError{"review", i, err}
		}
		v.review = append(v.review, program)
	}
	for i, path := range def.Grounded {
		if _, ok := v.full.schema.Field(path); !ok {
			return nil, &DefinitionError{"grounded", i, fmt.Errorf("the schema has no field %q", path)}
		}
	}

	shown := make([]shownExample, len(def.Examples))
	for i, example := range def.Examples {
		if shown[i], err = v.checkExample(example, stored); err != nil {
			return nil, &DefinitionError{"examples", i, err}
		}
	}
	v.full.writePreambles(def, shown)
	if v.simple != nil {
		v.simple.writePreambles(def, nil) // the examples fit the full schema
	}
	if def.Split != (Split{}) {
		if def.HasTools() {
			return nil, &DefinitionError{"split", -1, errors.New("a task cannot both split documents and have tools or ask_person")}
		}
		if v.forParts, err = compile(v.partDefinition(), stored); err != nil {
			return nil, &DefinitionError{"split", -1, err}
		}
	}
	return v, nil
}

// checkExample holds an example to the standard that replies are held to.
func (v *Version) checkExample(e Example, stored bool) (shownExample, error) {
	doc := Document{ID: "example", Text: e.Document, Meta: e.Meta}
	message, err := v.Render(doc)
	if err != nil {
		return shownExample{}, err
	}
	outcome, reading := v.read(doc, string(e.Record), readAs{exact: true})
	switch {
	case outcome == Accepted:
		return shownExample{message, reading.Record}, nil
	case stored && reading.Candidate != nil:
		return shownExample{message, reading.Candidate}, nil
	default:
		return shownExample{}, fmt.Errorf("the record would not be accepted: %s", reading.Summary())
	}
}

// Schema returns the compiled schema.
func (v *Version) Schema() *schema.Schema { return v.full.schema }

// ReadsMeta reports whether a document's meta can change its outcome.
func (v *Version) ReadsMeta() bool {
	readsMeta := (*rules.Program).ReadsMeta
	return v.Verify || v.promptReadsMeta || slices.ContainsFunc(v.rules, readsMeta) || slices.ContainsFunc(v.review, readsMeta)
}

// Warnings lists what is allowed but likely to cost money or give wrong records.
func (v *Version) Warnings() []string {
	warnings := slices.Clone(v.full.schema.Warnings())
	for _, path := range v.Grounded {
		field, _ := v.full.schema.Field(path)
		var kind string
		switch {
		case strings.Contains(field.Format, "date"), strings.Contains(field.Format, "time"):
			kind = "a date or time"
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
