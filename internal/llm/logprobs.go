package llm

import (
	"math"
	"sort"
	"strings"
)

// Token is a piece of what a model wrote.
type Token struct {
	// Text may start or end inside a character.
	Text string
	// Logprob is the natural logarithm of the token's probability, or NaN if that is not known.
	Logprob float64
}

// AlignedTokens are tokens with their places in a reply.
type AlignedTokens struct {
	tokens []Token
	// ends has the offset in the reply at which each token ends. It is negative in reasoning that came before.
	ends []int
}

// AlignTokens finds a reply in its tokens, which may also cover the model's reasoning before it, and
// one token after it that marks the end. It reports false if they spell something else.
func AlignTokens(tokens []Token, reply string) (AlignedTokens, bool) {
	var written strings.Builder
	ends := make([]int, len(tokens))
	for i, t := range tokens {
		written.WriteString(t.Text)
		ends[i] = written.Len()
	}
	trimmed := strings.TrimSpace(reply) // servers trim one and not the other
	start := strings.LastIndex(written.String(), trimmed)
	if start < 0 || trimmed == "" {
		return AlignedTokens{}, false
	}
	if rest := written.String()[start+len(trimmed):]; strings.TrimSpace(strings.TrimSuffix(rest, tokens[len(tokens)-1].Text)) != "" {
		return AlignedTokens{}, false
	}
	start -= strings.Index(reply, trimmed)
	for i := range ends {
		ends[i] -= start
	}
	return AlignedTokens{tokens, ends}, true
}

// Logprob is the sum over the tokens that have a byte in reply[start:end]. It reports false if one of them has no probability.
func (a AlignedTokens) Logprob(start, end int) (float64, bool) {
	var sum float64
	for _, t := range a.tokens[sort.SearchInts(a.ends, start+1) : sort.SearchInts(a.ends, end)+1] {
		sum += t.Logprob
	}
	return sum, !math.IsNaN(sum)
}
