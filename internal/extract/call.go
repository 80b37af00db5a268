package extract

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"winnow/internal/content"
	"winnow/internal/llm"
	"winnow/internal/task"
)

// CallModel is the step that calls a model. It leaves the dialect open, because
// the worker may learn a better one while the call waits for the rate limiter.
//
// A request has three parts, which are stored apart: the preamble, the document and the tail.
type CallModel struct {
	Call
	// Tail is what this call adds to the document, such as an earlier reply and its problems.
	Tail []llm.Message
	// FailingSince is when this request first failed, or zero.
	FailingSince time.Time
	// UnconfirmedAt is when this request last ended as [Unconfirmed], or zero.
	UnconfirmedAt time.Time
	Quarantine    Quarantine
	// Concurrent says that other readings may have work too, so decide again as soon as this attempt has begun.
	Concurrent bool
	// Hotter says that the model has repeated a mistake, so the call has a higher temperature.
	Hotter bool
	// Probing says that the call is live only to find out whether the model works, for which one call at a time is enough.
	Probing bool

	prompt *task.Prompt
	// examples come between the preamble and the document.
	examples *task.Selection
	// message and images are the document.
	message string
	images  []llm.Image
	// functions and mustAnswer are as in [llm.Request].
	functions  []llm.Function
	mustAnswer bool
}

// Preamble returns the messages that are the same for every document. They
// come first, so that providers' prompt caches hit.
func (c CallModel) Preamble(mode llm.Mode) []llm.Message { return c.prompt.Preambles[mode] }

// SchemaKey identifies the schema of the whole record that the model is asked for, and the tools that it is offered.
func (c CallModel) SchemaKey() string {
	key := cmp.Or(c.prompt.Whole, c.prompt).Schema.Text()
	for _, f := range c.functions {
		key += " " + f.Name
	}
	return key
}

// HasTools reports whether the model is offered any tool.
func (c CallModel) HasTools() bool { return len(c.functions) > 0 }

// Request builds the request in a dialect.
func (c CallModel) Request(d llm.Dialect) llm.Request {
	if c.Purpose == Embed {
		return llm.Request{Messages: c.Tail, Dialect: llm.Dialect{Mode: llm.Text}, Embed: true}
	}
	if c.prompt.Preambles == nil { // a plain health check
		d.Mode = llm.Text
	}
	opening := c.Preamble(d.Mode)
	fixed := len(opening)
	if c.examples != nil {
		opening = slices.Concat(opening, c.prompt.Turns(c.examples.All(), d.Mode))
	}
	return llm.Request{
		Messages:        Conversation(opening, c.message, c.Tail),
		Fixed:           fixed,
		Images:          c.images,
		ImagesAt:        len(opening),
		Dialect:         d,
		Schema:          c.prompt.Wire,
		Strict:          c.prompt.Strict,
		MaxOutputTokens: c.Cap,
		Functions:       c.functions,
		MustAnswer:      c.mustAnswer,
		Hotter:          c.Hotter,
		RareSchema:      c.Patch != nil,
	}
}

// InputTokens estimates the size of the request.
func (c CallModel) InputTokens() int {
	rest := llm.Request{Messages: c.Tail, Images: c.images, Functions: c.functions}
	return c.prompt.PreambleTokens + c.examples.Tokens() + llm.EstimateTokens(c.message) + rest.EstimateContent()
}

// SchemaTokens estimates the size of the schema that the call may send.
func (c CallModel) SchemaTokens() int {
	if c.Purpose == Embed {
		return 0
	}
	return c.prompt.WireTokens
}

// beforeDocument is the role of a tail's first message if that is sent, as the user's, before the document.
const beforeDocument llm.Role = "ahead"

// Conversation joins the three parts of a request. User messages in a row
// become one, since some chat templates insist that the roles alternate.
func Conversation(preamble []llm.Message, document string, tail []llm.Message) []llm.Message {
	var parts []string
	if len(tail) > 0 && tail[0].Role == beforeDocument {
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

// DocumentMessage returns the message and the images in which a stored call showed a document. They are empty if the call showed only its tail.
func DocumentMessage(v *task.Version, doc task.Document, call Call) (string, []llm.Image, error) {
	if call.OmitsDocument || call.Part == SettlePart {
		return "", nil, nil
	}
	if doc = v.Divide(doc); doc.HasPart(call.Part) {
		doc = doc.Part(call.Part)
	}
	message, err := v.Render(doc)
	return message, content.Images(doc.Pictures), err
}

func userMessage(text string) []llm.Message { return []llm.Message{{Role: llm.User, Content: text}} }
