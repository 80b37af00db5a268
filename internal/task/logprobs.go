package task

import (
	"maps"
	"math"
	"slices"

	"winnow/internal/jsonvalue"
	"winnow/internal/llm"
	"winnow/internal/parse"
)

// Logprobs has the natural logarithm of the probability that a model gave each value of a record, by the value's path.
type Logprobs map[string]float64

// logprobScale keeps six decimals, which still tell 99.99% from 99.999%.
const logprobScale = 1e6

// ValueLogprobs gives each value in a reply the sum over its tokens. A string's quotes count, since
// they decide that there is a value and where it ends. A value whose tokens are not known is left out.
func (v *Version) ValueLogprobs(reply Reply, tokens []llm.Token) Logprobs {
	aligned, ok := llm.AlignTokens(tokens, reply.Text)
	if !ok || v.selection != nil { // an answer with some fields alone has other paths than its record
		return nil
	}
	logprobs := Logprobs{}
	for path, span := range parse.Locate(reply.Text, v.Schema(), v.readOptions(reply)) {
		if sum, ok := aligned.Logprob(span.Start, span.End); ok {
			logprobs[path] = math.Round(sum*logprobScale) / logprobScale
		}
	}
	return logprobs
}

// Patched returns the probabilities of a record in which a patch has replaced some fields.
func (l Logprobs) Patched(fields []string, patch Logprobs) Logprobs {
	isAsked := func(path string) bool {
		return slices.ContainsFunc(fields, func(name string) bool { return jsonvalue.IsWithin(path, jsonvalue.Place{}.Member(name).Path) })
	}
	joined := Logprobs{}
	maps.Copy(joined, l)
	maps.DeleteFunc(joined, func(path string, _ float64) bool { return isAsked(path) })
	for path, logprob := range patch {
		if isAsked(path) {
			joined[path] = logprob
		}
	}
	return joined
}
