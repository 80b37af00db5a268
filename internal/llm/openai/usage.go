package openai

import (
	"bytes"
	"cmp"
	"math"
	"strconv"

	"winnow/internal/llm"
)

// maxTokenCount is far past any context window. A larger count is a fault, and
// billing it would empty a budget.
const maxTokenCount = 100_000_000

// usage holds the token counts under the names that providers give them.
type usage struct {
	Prompt        count `json:"prompt_tokens"`
	Completion    count `json:"completion_tokens"`
	Total         count `json:"total_tokens"`
	Input         count `json:"input_tokens"`
	Output        count `json:"output_tokens"`
	CacheHit      count `json:"prompt_cache_hit_tokens"` // DeepSeek
	Cached        count `json:"cached_tokens"`           // Moonshot
	CacheRead     count `json:"cache_read_input_tokens"` // Anthropic, and gateways to it
	CacheWrite    count `json:"cache_creation_input_tokens"`
	PromptDetails struct {
		Cached count `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
	CompletionDetails struct {
		Reasoning count `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
}

// count is a number of tokens that may be absent.
type count struct {
	n     int
	known bool
}

// UnmarshalJSON implements json.Unmarshaler. Anything but a believable count is absent.
func (c *count) UnmarshalJSON(raw []byte) error {
	n, err := strconv.ParseFloat(string(bytes.Trim(raw, `"`)), 64)
	if err == nil && n >= 0 && n <= maxTokenCount && n == math.Trunc(n) {
		*c = count{n: int(n), known: true}
	}
	return nil
}

// billed returns nil unless both sides of the bill are known: half of one would
// pass for an exact cost. No prompt is empty, so a 0 there is a server's filler.
func (u usage) billed() *llm.Usage {
	input := cmp.Or(u.Prompt.n, u.Input.n)
	output := cmp.Or(u.Completion, u.Output)
	cached := cmp.Or(u.PromptDetails.Cached.n, u.CacheHit.n, u.Cached.n, u.CacheRead.n)
	// Some count what went through the cache beside the input, and not as a part of it.
	switch {
	case cached > input, !u.Prompt.known && (u.CacheRead.known || u.CacheWrite.known):
		input += cached + u.CacheWrite.n
	case cached+u.CacheWrite.n > input:
		input += u.CacheWrite.n
	}
	if input == 0 || !output.known && u.Total.n < input {
		return nil
	}
	billed := &llm.Usage{
		Input:  input,
		Cached: cached,
		Output: max(output.n, u.Total.n-input), // Gemini counts thinking in the total alone
	}
	reasoning := u.CompletionDetails.Reasoning.n
	if reasoning == 0 && output.known {
		reasoning = billed.Output - output.n
	}
	billed.Reasoning = min(reasoning, billed.Output)
	return billed
}
