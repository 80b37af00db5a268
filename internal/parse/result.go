package parse

import (
	"encoding/json"
	"fmt"
)

// Kind is the class of a Problem. Other packages add kinds of their own.
type Kind string

// The kinds of problem that the reader finds.
const (
	Syntax    Kind = "syntax"
	Schema    Kind = "schema"
	Truncated Kind = "truncated"
)

// Problem is one reason why a reply gives no record, worded for the model that wrote it.
type Problem struct {
	Kind Kind `json:"kind"`
	// Path is the place in the record, such as lines[2].sku.
	Path string `json:"path,omitempty"`
	// Line and Column count from 1 in the whole reply; columns count characters.
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
	Message string `json:"message"`
	// NeedsDocument marks a syntax problem that cannot be fixed from the reply alone, such as a
	// missing end or two values for one key. A model without the document would have to guess.
	NeedsDocument bool `json:"needs_document,omitempty"`
}

// String gives the problem on one line, starting with its place.
func (p Problem) String() string {
	text := p.Message
	if p.Path != "" {
		text = p.Path + ": " + text
	}
	if p.Line > 0 {
		text = fmt.Sprintf("line %d, column %d: %s", p.Line, p.Column, text)
	}
	return text
}

// Decline is a model's answer that the document lacks a value the record needs.
// Either part may be empty.
type Decline struct{ Field, Reason string }

// Options say how a reply was asked for and how it ended.
type Options struct {
	// NoRepair accepts exact JSON only. The envelope is not a repair.
	NoRepair bool
	// CutOff says that the reply hit the output cap, so it is never accepted.
	CutOff bool
	// Wire says that the model was given the wire schema, in which null stands
	// for an absent optional field. Removing such a null is not a repair.
	Wire bool
}

// Result is what a reply means. Exactly one of Record, Decline and Problems is set.
type Result struct {
	// Record is compact JSON with exact numbers, in the reply's key order. Postgres can store it as jsonb.
	Record json.RawMessage
	// Value is Record as map[string]any, []any, string, bool, json.Number and nil.
	Value any
	// Repairs names, once each and in a fixed order, the repairs that were needed.
	Repairs []string
	// Problems lists syntax errors in the reply's order, then violations of the schema by path.
	Problems []Problem
	// Candidate is the record that was read but failed the schema, if any. Postgres can store it too.
	Candidate json.RawMessage
	// Unclear says that Candidate is one of several answers, or only shows the format.
	Unclear bool
	Decline *Decline
}
