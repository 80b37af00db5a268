package task

import (
	"encoding/json"

	"winnow/internal/content"
)

// Definition is everything that shapes a task's records. Its JSON form is stored and
// hashed, so a new field must be omitted when it is empty, or every version would change.
type Definition struct {
	Schema       string `json:"schema"`
	Instructions string `json:"instructions,omitempty"`
	// Prompt is a text/template for the message that holds the document.
	Prompt   string    `json:"prompt,omitempty"`
	Examples []Example `json:"examples,omitempty"`
	// Nearest is how many examples each document is shown from the task's pool. What the pool holds is no part of a version.
	Nearest int    `json:"nearest,omitempty"`
	Rules   []Rule `json:"rules,omitempty"`
	// Grounded lists the fields whose values must be written in the document.
	Grounded []string `json:"grounded,omitempty"`
	// GroundAll says that of every field that a document can have in writing.
	GroundAll bool `json:"ground_all,omitempty"`
	NoRepair  bool `json:"no_repair,omitempty"`
	// SimpleSchema is what the last fallback model is asked for in place of Schema.
	SimpleSchema string `json:"simple_schema,omitempty"`
	Split        Split  `json:"split,omitzero"`
	// Pages says which pages and pictures of a file are sent as images.
	Pages content.Pages `json:"pages,omitempty"`

	Tools []ToolDefinition `json:"tools,omitempty"`
	// AskPerson lets the model put a question to a person.
	AskPerson bool `json:"ask_person,omitempty"`
	// Verify sends each record to the task's checker.
	Verify bool `json:"verify,omitempty"`
	// Review holds the conditions under which a record needs a person's approval.
	Review []Rule `json:"review,omitempty"`
}

// ToolDefinition is what the config says of a tool. An MCP server may supply what is left out.
type ToolDefinition struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Parameters  string `json:"parameters,omitempty"`
}

// HasTools reports whether models can call anything before they answer.
func (d Definition) HasTools() bool { return len(d.Tools) > 0 || d.AskPerson }

// GroundsAnything reports whether any value must be written in the document.
func (d Definition) GroundsAnything() bool { return d.GroundAll || len(d.Grounded) > 0 }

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

// Split says how a long document is divided into parts. The zero value leaves it whole.
type Split struct {
	PartTokens    int `json:"part_tokens"`
	OverlapTokens int `json:"overlap_tokens"`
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
