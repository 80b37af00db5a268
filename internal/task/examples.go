package task

import (
	"encoding/json"
	"fmt"
	"slices"

	"winnow/internal/content"
	"winnow/internal/llm"
	"winnow/internal/parse"
)

const (
	// MaxSelectionBytes bounds the examples that are chosen for one document, and so what they add to a request.
	MaxSelectionBytes = 32 << 10
	// ExampleID is the id that a prompt shows for an example that has none.
	ExampleID = "example"
)

// RenderedExample is an example as a model sees it.
type RenderedExample struct {
	Message string
	Record  json.RawMessage
	// Origin says where an example from the pool is from, and Job is its job, or 0 if it is from the file.
	Origin string
	Job    int64
}

// Size is the number of bytes in its two turns, without what an output mode adds.
func (e RenderedExample) Size() int { return len(e.Message) + len(e.Record) }

// Selection is the examples from the pool that a document is shown. A nil one has none.
type Selection struct {
	// Examples has the nearest last, where a model pays most attention.
	Examples []RenderedExample
}

// All returns the examples.
func (s *Selection) All() []RenderedExample {
	if s == nil {
		return nil
	}
	return s.Examples
}

// Origins lists where the examples are from.
func (s *Selection) Origins() []string {
	origins := make([]string, len(s.All()))
	for i, e := range s.All() {
		origins[i] = e.Origin
	}
	return origins
}

// Tokens estimates what the examples add to a request.
func (s *Selection) Tokens() (tokens int) {
	for _, e := range s.All() {
		tokens += e.tokens()
	}
	return tokens
}

func (e RenderedExample) tokens() int {
	const framing = 16 // what a chat template and an output mode put around two turns
	return llm.EstimateTokens(e.Message) + llm.EstimateTokens(string(e.Record)) + framing
}

// Within returns as many of the nearest examples as fit in some tokens.
func (s *Selection) Within(tokens int) *Selection {
	var kept []RenderedExample
	for _, e := range slices.Backward(s.All()) {
		if needed := e.tokens(); needed <= tokens {
			kept, tokens = append(kept, e), tokens-needed
		}
	}
	slices.Reverse(kept)
	return &Selection{kept}
}

// RenderExample puts an example through the same checks as a reply.
func (v *Version) RenderExample(doc Document, record json.RawMessage) (RenderedExample, error) {
	return v.renderExample(doc, record, false)
}

// renderExample lets an example of a stored definition fail the checks that follow the schema, as [Load] says.
func (v *Version) renderExample(doc Document, record json.RawMessage, stored bool) (RenderedExample, error) {
	message, err := v.Render(doc)
	if err != nil {
		return RenderedExample{}, err
	}
	switch reply := v.check(doc, string(record), parse.Options{NoRepair: true}); {
	case reply.Record != nil:
		return RenderedExample{Message: message, Record: reply.Record}, nil
	case stored && reply.Candidate != nil:
		return RenderedExample{Message: message, Record: reply.Candidate}, nil
	default:
		return RenderedExample{}, fmt.Errorf("the record would not be accepted: %s", reply.Summary())
	}
}

// TextSuffices reports whether a document with these pictures can be an example, which is shown without them.
func TextSuffices(pictures []content.Picture) bool { return !slices.ContainsFunc(pictures, addsToText) }

// Turns writes examples as a conversation in which the model has given their records.
func (p *Prompt) Turns(examples []RenderedExample, mode llm.Mode) (messages []llm.Message) {
	for _, e := range examples {
		messages = append(messages,
			llm.Message{Role: llm.User, Content: e.Message},
			llm.Message{Role: llm.Assistant, Content: p.answer(string(e.Record), mode)})
	}
	return messages
}
