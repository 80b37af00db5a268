package task

import (
	"maps"
	"math"
	"strings"
	"testing"

	"winnow/internal/llm"
)

// tokensOf cuts a text at each bar. The nth token has a logprob of -2ⁿ, so that a sum says which were counted.
func tokensOf(text string) (tokens []llm.Token) {
	for i, piece := range strings.Split(text, "|") {
		tokens = append(tokens, llm.Token{Text: piece, Logprob: -math.Exp2(float64(i))})
	}
	return tokens
}

func TestValueLogprobs(t *testing.T) {
	v := mustCompile(t, Definition{Schema: `{"type":"object","properties":{
		"a":{"type":["string","null"]},"n":{"type":"number"},"x.y":{"type":"array","items":{"type":"string"}}}}`})
	for name, tt := range map[string]struct {
		tokens string
		// reply is what the tokens spell, unless it is given.
		reply string
		want  Logprobs
	}{
		"tokens that straddle quotes": {tokens: `{"a|":"|Ac|me|","|n":|1|2|}`, want: Logprobs{"a": -30, "n": -192}},
		"a split character":           {tokens: "{\"a\":|\"\xc3|\xb6\"|}", want: Logprobs{"a": -6}},
		"escapes":                     {tokens: `{"a":|"\u00|f6\""|,"n":|1|}`, want: Logprobs{"a": -6, "n": -16}},
		"the wrapper":                 {tokens: `{"record":|{"n":|7|}}`, want: Logprobs{"n": -4}},
		"items that share a token":    {tokens: `{"x.y":[|"p|","|q"|]}`, want: Logprobs{`["x.y"][0]`: -6, `["x.y"][1]`: -12}},
		"no value":                    {tokens: `{"a":|null|,"x.y":[|""|]}`},
		"prose and a fence":           {tokens: "It is 7.\n```json\n|{\"n\": |7|}\n```", want: Logprobs{"n": -4}},
		"repairs":                     {tokens: `{A: |'Acme'|, n: |"1,200.5"|,}`, want: Logprobs{"a": -2, "n": -8}},
		"a draft in the reasoning":    {tokens: `<think>{"n":|7|}</think>{"n":|7|}`, want: Logprobs{"n": -8}},
		"a repeated answer":           {tokens: `{"n":|7|} {"n":|7|}`, want: Logprobs{"n": -2}},
		"reasoning that was removed":  {tokens: `{"n":|7|} it is.|{"n":|7|}`, reply: `{"n":7}`, want: Logprobs{"n": -16}},
		"spaces and an end mark":      {tokens: "{\"n\":|7|}\n|</s>", reply: "  {\"n\":7}", want: Logprobs{"n": -2}},
		"a candidate":                 {tokens: `{"a":|"b"|,"n":|"heavy"|}`, want: Logprobs{"a": -2, "n": -8}},
		"tokens of the reasoning":     {tokens: `Say |{"n":|7|}|, or| not`, reply: `{"n":7}`},
		"tokens of another text":      {tokens: `{"n":|8|}`, reply: `{"n":7}`},
		"too few tokens":              {tokens: `{"n":|7`, reply: `{"n":7}`},
		"a record in a string":        {tokens: `"{\"n\":|7|}"`},
		"a list in a string":          {tokens: `{"x.y":|"[\"p\"]"|}`},
		"two answers":                 {tokens: `{"n":|7|} {"n":|8|}`},
	} {
		if tt.reply == "" {
			tt.reply = strings.ReplaceAll(tt.tokens, "|", "")
		}
		if got := v.ValueLogprobs(Reply{Text: tt.reply}, tokensOf(tt.tokens)); !maps.Equal(got, tt.want) {
			t.Errorf("%s: got %v, want %v", name, got, tt.want)
		}
	}

	tokens := tokensOf(`{"a":|"b"|,"n":|7|}`)
	tokens[1].Logprob = math.NaN()
	if got := v.ValueLogprobs(Reply{Text: `{"a":"b","n":7}`}, tokens); !maps.Equal(got, Logprobs{"n": -8}) {
		t.Errorf("with a token of unknown probability: got %v", got)
	}
}
