package openai

import (
	"encoding/json"
	"fmt"
	"testing"

	"winnow/internal/llm"
)

func TestDecodeTokens(t *testing.T) {
	const two = `{"content":[{"token":"a","logprob":-1},{"token":"ö","logprob":-2},{"token":"","bytes":[],"logprob":-3}]}`
	for name, tt := range map[string]struct {
		logprobs string
		billed   int
		want     string
	}{
		"none":                 {`null`, 3, `[]`},
		"another shape":        {`{"content":[{"token":"a","bytes":"?"}]}`, 3, `[]`},
		"all that were billed": {two, 3, `[{a -1} {ö -2}]`},
		"some were joined":     {two, 4, `[{a -1} {ö NaN}]`},
		"parts of a character": {`{"content":[{"token":"\\xc3","bytes":[195],"logprob":-1},{"token":"\\xb6","bytes":[182],"logprob":-2}]}`, 9, "[{\xc3 -1} {\xb6 -2}]"},
		"odd numbers":          {`{"content":[{"token":"a","logprob":-3e38},{"token":"b","logprob":1e-7},{"token":"c","logprob":null}]}`, 3, `[{a -9999} {b 0} {c NaN}]`},
	} {
		resp := decode(200, nil, fmt.Sprintf(
			`{"choices":[{"message":{"content":"aö"},"logprobs":%s}],"usage":{"prompt_tokens":9,"completion_tokens":%d}}`, tt.logprobs, tt.billed))
		if got := fmt.Sprint(resp.Tokens); got != tt.want || resp.Reply != "aö" || resp.Failure != nil {
			t.Errorf("%s: got %+v, want the tokens %s", name, resp, tt.want)
		}
	}
}

func TestExtraFieldsReplaceThoseForLogprobs(t *testing.T) {
	p := New(llm.Endpoint{Model: "m", Body: map[string]json.RawMessage{"top_logprobs": []byte("5")}})
	got, err := p.Settings(llm.Request{Dialect: llm.Dialect{Logprobs: true}})
	if want := `{"model":"m","logprobs":true,"top_logprobs":5,"stream":false}`; string(got) != want || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
