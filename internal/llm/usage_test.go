package llm

import (
	"strings"
	"testing"
)

func TestUsageThatCannotBeTrueIsReplaced(t *testing.T) {
	const reply = `{"brand":"Acme","name":"The X1 Carbon","weight_kg":1.6,"tags":["light","quiet"]}`
	words := strings.Repeat("word ", 2000)
	for _, tt := range []struct {
		name, prompt  string
		images        int
		usage         Usage
		input, output bool
	}{
		{"honest", words, 0, Usage{Input: 2100, Output: 30}, false, false},
		{"one token in", words, 0, Usage{Input: 1, Output: 30}, true, false},
		{"nothing out", words, 0, Usage{Input: 2100}, false, true},
		{"one each way", words, 0, Usage{Input: 1, Cached: 1, Output: 1}, true, true},
		{"a very efficient tokenizer", words[:5000], 0, Usage{Input: 400, Output: 12}, false, false},
		{"lines of dashes", strings.Repeat("total "+strings.Repeat("-", 120)+"\n", 30), 0, Usage{Input: 100, Output: 30}, false, false},
		{"images at 85 tokens", "Read these.", 4, Usage{Input: 350, Output: 30}, false, false},
		{"a prompt that was cut keeps its count", strings.Repeat(words, 20), 0, Usage{Input: 2048, Output: 30}, false, false},
	} {
		request := Request{Messages: []Message{{Role: User, Content: tt.prompt}}, Images: make([]Image, tt.images)}
		want := tt.usage
		if tt.input {
			want.Input, want.Cached = request.EstimateInput(), 0
		}
		if tt.output {
			want.Output = EstimateTokens(reply)
		}
		got := request.CorrectUsage(Response{Reply: reply, Usage: &tt.usage})
		if *got.Usage != want || got.UsageEstimated != (tt.input || tt.output) {
			t.Errorf("%s: got %+v, estimated %v; want %+v", tt.name, *got.Usage, got.UsageEstimated, want)
		}
	}
}
