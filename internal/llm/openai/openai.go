// Package openai is the [llm.Provider] for OpenAI's chat completions and embeddings,
// and for the many servers that copy them.
//
// Requests are built from go-openai's types, but its client does not send them. That
// client drops a temperature of 0, has no room for extra fields, and refuses caps and
// tools by the model's name, whoever serves it. Its response types lose the details of
// errors, the difference between no usage and zero, and bytes that are not UTF-8.
package openai

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"winnow/internal/llm"
)

// The names of the output cap. OpenAI's reasoning models refuse the first, and some other servers ignore the second.
const (
	maxTokens           = "max_tokens"
	maxCompletionTokens = "max_completion_tokens"
)

// Provider implements [llm.Provider].
type Provider struct {
	endpoint               llm.Endpoint
	chatURL, embeddingsURL string
	header                 http.Header
	// encoded holds the settings of requests without functions, by settingsKey.
	encoded sync.Map
}

// New returns the Provider for an endpoint.
func New(e llm.Endpoint) *Provider {
	address, _, _ := strings.Cut(e.BaseURL, "#")
	base, query, _ := strings.Cut(address, "?")
	if query != "" {
		query = "?" + query
	}
	// People paste the whole address from a provider's page.
	base = strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(base, "/"), "/chat/completions"), "/embeddings")

	p := &Provider{endpoint: e, chatURL: base + "/chat/completions" + query, embeddingsURL: base + "/embeddings" + query}
	if key := e.Key(); key != "" {
		p.header = http.Header{"Authorization": {"Bearer " + key}}
	}
	return p
}

// Name implements [llm.Provider].
func (*Provider) Name() string { return "openai" }

// Dialects implements [llm.Provider].
func (*Provider) Dialects() llm.Dialects {
	return llm.Dialects{
		Modes: []llm.Mode{llm.JSONSchema, llm.JSONObject, llm.Tool, llm.Text},
		// Many servers never call a tool while a response format binds them.
		ToolModes: []llm.Mode{llm.Tool, llm.Text},
		CapFields: []string{maxTokens, maxCompletionTokens},
	}
}

// Validate implements [llm.Provider]. The endpoint's extra fields may not replace
// those on which budgets and the reading of replies depend.
func (p *Provider) Validate() error {
	for _, name := range slices.Sorted(maps.Keys(p.endpoint.Body)) {
		var advice string
		switch name {
		case "model", "temperature":
			advice = "use the model's own setting of that name"
		case maxTokens, maxCompletionTokens:
			advice = "use max_output_tokens and max_tokens_field"
		case "response_format", "tools", "tool_choice":
			advice = "use output"
		case "messages", "stream", "n":
			advice = "Winnow sends its own messages and reads one whole reply"
		default:
			continue
		}
		return fmt.Errorf("body cannot set %s: %s", name, advice)
	}
	return nil
}
