// Package task says what to extract from documents.
//
// A [Definition] is what the user wrote: a schema, instructions, examples and rules. [Compile]
// makes it a [Version], which writes the prompts and checks the replies. A [Policy] says which
// models to call and how hard to try. The package does no I/O.
package task

// Task is what to extract and how hard to try.
type Task struct {
	// Version shapes the records. A job keeps its version for life.
	Version *Version
	// Policy shapes only the effort, so each worker applies its own.
	Policy Policy
}

// UsesSimpleSchema reports whether a stage is asked for the simpler schema. Only the last fallback can be.
func (t Task) UsesSimpleSchema(stage int) bool {
	return t.Version.SimplePrompt != nil && stage > 0 && stage == len(t.Policy.Models)-1
}

// Prompt returns the prompt of a stage, which is an index in [Policy.Models].
func (t Task) Prompt(stage int) *Prompt {
	if t.UsesSimpleSchema(stage) {
		return t.Version.SimplePrompt
	}
	if s := t.Version.selection; s != nil {
		return s.prompt
	}
	return t.Version.FullPrompt
}
