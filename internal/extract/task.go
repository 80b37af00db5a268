// Package extract decides what happens next to one document.
//
// [Next] maps a task, a document and its [History] to one [Step]. Every retry,
// fallback, limit, tool call and question is a case of it, and a job that is delivered
// again after a crash is the same function on its stored history. The package does
// no I/O and reads no clock: time and chance arrive in [Conditions].
package extract

import (
	"encoding/json"
	"time"

	"winnow/internal/llm"
)

// Task is what to extract and how hard to try.
type Task struct {
	// Version shapes the records. A job keeps its version for life.
	Version *Version
	// Policy shapes only the effort, so each worker applies its own.
	Policy Policy
}

// Policy says which models are asked, how often and how soon.
type Policy struct {
	// Models are tried in order. Each entry is one stage of a job.
	Models []Model
	// RetryModel, if set, takes the first stage's re-asks. That stage's own model
	// stands in when it has no room, or is down and FallbackOnUnavailable is set.
	RetryModel *Model

	FallbackOnInvalid     bool
	FallbackOnUnavailable bool
	// SecondOpinion asks the next model before believing that a value is missing.
	SecondOpinion bool
	// FixOnly sends a reply with syntax faults back without the document.
	FixOnly bool

	// MaxRetries is the number of re-asks in each stage.
	MaxRetries int
	RetryDelay time.Duration
	Backoff    Backoff
	Limits     Limits

	// Tools holds the worker's own account of each tool, by name.
	Tools map[string]Tool
	// Cache is nil for a task that has none.
	Cache *Cache
}

// Model is what a decision needs to know of a model.
type Model struct {
	Name            string
	MaxOutputTokens int
	// ContextTokens is 0 when the size of the context is unknown.
	ContextTokens int
	SeesImages    bool
	// TimeLimit is how long one document may spend in calls to this model before
	// the next is preferred; 0 means no limit.
	TimeLimit time.Duration
}

// Limits bound the effort spent on one document. Outages end no document: a wasted
// send counts too, but where it reaches a limit, the job waits for a person.
type Limits struct {
	// Calls counts answered calls.
	Calls int
	// Steps counts answered calls and those that failed through the document's own fault.
	Steps int
	// Time adds up the answered calls.
	Time time.Duration
	// Tools counts the well-formed calls that models make to tools.
	Tools ToolLimits

	// The limits above are for one round. These add up all of a job's rounds; 0 means no limit.
	LifetimeCalls int
	LifetimeTools ToolLimits
}

// ToolLimits bound the calls to all tools together, and to single ones. 0 means no limit.
type ToolLimits struct {
	All  int
	Each map[string]int
}

// Document is one input.
type Document struct {
	ID   string
	Text string
	// Meta is a JSON object, or nil.
	Meta   json.RawMessage
	Images []llm.Image
	// NoCache says that the caches are not to answer for it.
	NoCache bool

	// division is set by [Version.Divide].
	division *division
}

// Only returns the policy with one model in the place of all its own.
func (p Policy) Only(model Model) Policy {
	p.Models, p.RetryModel = []Model{model}, nil
	return p
}

// ModelNames lists the stages' models in order, then the retry model.
func (p Policy) ModelNames() []string {
	names := make([]string, 0, len(p.Models)+1)
	for _, m := range p.Models {
		names = append(names, m.Name)
	}
	if p.RetryModel != nil {
		names = append(names, p.RetryModel.Name)
	}
	return names
}

// Called is ModelNames with the model that embeds documents, if there is one.
func (p Policy) Called() []string {
	if semantic := p.semantic(); semantic != nil {
		return append(p.ModelNames(), semantic.Model.Name)
	}
	return p.ModelNames()
}

// FirstChoices lists the models that a new document can go to without having
// given a bad answer first. When all of them are down, the task is parked.
func (p Policy) FirstChoices() []string {
	if !p.FallbackOnUnavailable {
		return p.ModelNames()[:1]
	}
	return p.ModelNames()[:len(p.Models)]
}

// reaskModel is the model that a stage's re-asks are meant for.
func (p Policy) reaskModel(stage int) Model {
	if stage == 0 && p.RetryModel != nil {
		return *p.RetryModel
	}
	return p.Models[stage]
}

// form is what a stage asks for: the full schema, or the last fallback's simpler one.
func (t Task) form(stage int) *form {
	if t.Version.simple != nil && stage > 0 && stage == len(t.Policy.Models)-1 {
		return t.Version.simple
	}
	return t.Version.full
}
