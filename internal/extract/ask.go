package extract

import (
	"slices"
	"strings"
	"time"

	"winnow/internal/llm"
	"winnow/internal/task"
)

// CallModel is the step that calls a model. It leaves the dialect open, because the
// model's gate may learn a better one while the call waits its turn.
type CallModel struct {
	Call
	// Tail is what follows the document: the only part that a re-ask adds.
	Tail []llm.Message
	// FailingSince is when this request first failed, or zero.
	FailingSince time.Time
	// UnconfirmedAt is when it last ended as [Unconfirmed], or zero.
	UnconfirmedAt time.Time
	Quarantine    Quarantine
	// Concurrent says that other readings may have work too, so decide again as soon as this attempt has begun.
	Concurrent bool

	prompt  *task.Prompt
	message string
	images  []llm.Image
	// functions and mustAnswer are as in [llm.Request].
	functions  []llm.Function
	mustAnswer bool
}

// Preamble returns the messages that are the same for every document. They
// come first, so that providers' prompt caches hit.
func (a CallModel) Preamble(mode llm.Mode) []llm.Message { return a.prompt.Preambles[mode] }

// SchemaKey identifies the schema that the model is asked for, and the tools that it is offered.
func (a CallModel) SchemaKey() string {
	shape := a.prompt.Schema.Text()
	for _, f := range a.functions {
		shape += " " + f.Name
	}
	return shape
}

// HasTools reports whether the model is told of any tool.
func (a CallModel) HasTools() bool { return len(a.functions) > 0 }

// Request builds the request in a dialect.
func (a CallModel) Request(d llm.Dialect) llm.Request {
	if a.Purpose == Embed {
		return llm.Request{Messages: a.Tail, Dialect: llm.Dialect{Mode: llm.Text}, Embed: true}
	}
	if a.prompt.Preambles == nil { // a plain check
		d.Mode = llm.Text
	}
	message, images := a.message, a.images
	if a.OmitsDocument {
		message, images = "", nil
	}
	return llm.Request{
		Messages:        Conversation(a.Preamble(d.Mode), message, a.Tail),
		Images:          images,
		ImagesAt:        len(a.Preamble(d.Mode)),
		Dialect:         d,
		Schema:          a.prompt.Wire,
		Strict:          a.prompt.Strict,
		MaxOutputTokens: a.Cap,
		Functions:       a.functions,
		MustAnswer:      a.mustAnswer,
	}
}

// InputTokens estimates the size of the messages.
func (a CallModel) InputTokens() int {
	n := a.prompt.PreambleTokens
	if !a.OmitsDocument {
		n += llm.EstimateTokens(a.message) + len(a.images)*llm.TypicalImageTokens
	}
	for _, m := range a.Tail {
		n += m.EstimateTokens()
	}
	for _, f := range a.functions {
		n += f.EstimateTokens()
	}
	return n
}

// ahead is the role of a tail's first message if that goes before the document, as the user's.
const ahead llm.Role = "ahead"

// Conversation joins the three stored parts of a request. User messages in a
// row become one, since some chat templates insist that the roles alternate.
func Conversation(preamble []llm.Message, document string, tail []llm.Message) []llm.Message {
	var parts []string
	if len(tail) > 0 && tail[0].Role == ahead {
		parts, tail = append(parts, tail[0].Content), tail[1:]
	}
	if document != "" {
		parts = append(parts, document)
	}
	for ; len(tail) > 0 && tail[0].Role == llm.User; tail = tail[1:] {
		parts = append(parts, tail[0].Content)
	}
	return slices.Concat(preamble, []llm.Message{{Role: llm.User, Content: strings.Join(parts, "\n\n")}}, tail)
}

// Probe is a small request that shows whether a model takes this task's schema and tools, or gives an embedding.
func Probe(t task.Task, model string) CallModel {
	if !slices.Contains(t.Policy.ModelNames(), model) {
		return embeddingCall(t, model, noDocument)
	}
	return CallModel{
		Call:   Call{Model: model, Purpose: HealthCheck, Cap: minCap, OmitsDocument: true},
		Tail:   []llm.Message{{Role: llm.User, Content: noDocument}},
		prompt: t.Version.FullPrompt, functions: t.Functions(),
	}
}
