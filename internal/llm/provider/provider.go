// Package provider chooses the adapter for a configured model. It is the only
// package that imports the adapters.
package provider

import (
	"winnow/internal/llm"
	"winnow/internal/llm/openai"
)

// For returns the adapter for the API that an endpoint speaks.
func For(e llm.Endpoint) llm.Provider { return openai.New(e) }
