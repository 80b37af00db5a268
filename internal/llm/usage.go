package llm

import (
	"slices"
	"strings"
	"unicode"
)

const (
	// SmallestContext is below any model's window, so a smaller count is never that of a prompt which was cut to fit.
	SmallestContext = 500
	// implausible is how many times fewer tokens than a thrifty tokenizer needs no count can be.
	implausible = 5
)

// VetUsage replaces a count of tokens that is far too low for the text with Winnow's own.
// Only text is held against a count: schemas, tools, calls to them and images are counted in too many ways.
func (r Request) VetUsage(response Response) Response {
	if response.Usage == nil {
		return response
	}
	u := *response.Usage
	var prompt []string
	for _, m := range r.Messages {
		prompt = append(prompt, m.Content)
	}
	if u.Input < SmallestContext && tooFew(u.Input, prompt...) {
		u.Input, u.Cached, response.UsageEstimated = r.EstimateInput(), 0, true
	}
	// The words of a refusal or a filter may be the provider's own, which it does not bill.
	callsTools := slices.ContainsFunc(response.Calls, func(c FunctionCall) bool { return c.Name != AnswerFunction })
	if !response.IsVector && !response.IsVoid() && (u.Output == 0 || !callsTools) && tooFew(u.Output, response.Reply) {
		u.Output, response.UsageEstimated = EstimateTokens(response.Reply), true
	}
	response.Usage = &u
	return response
}

func tooFew(counted int, texts ...string) bool {
	var bytes, tokens int
	for _, text := range texts {
		bytes += len(text)
	}
	if counted*implausible >= bytes {
		return false // the usual case, which needs no estimate
	}
	for _, text := range texts {
		tokens += ThriftyTokens(text)
	}
	return counted*implausible < tokens
}

// ThriftyTokens estimates text for a tokenizer that suits it, for uses in which a false
// alarm does harm. Such a one takes a ruled line as a token or two, and
// spends a third less than is usual on the scripts that have no spaces.
func ThriftyTokens(text string) int {
	var previous rune
	var ideographs int
	unruled := strings.Map(func(r rune) rune {
		repeated := r == previous
		previous = r
		switch {
		case repeated && !unicode.IsDigit(r):
			return -1
		case r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul):
			ideographs++
		}
		return r
	}, text)
	return EstimateTokens(unruled) - ideographs/3
}
