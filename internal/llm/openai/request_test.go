package openai

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"winnow/internal/llm"
)

func encode(t *testing.T, e llm.Endpoint, req llm.Request) llm.HTTPRequest {
	t.Helper()
	encoded, err := New(e).Encode(req)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func hello() []llm.Message { return []llm.Message{{Role: llm.User, Content: "Hello"}} }

func TestBodyOfEachDialect(t *testing.T) {
	t.Parallel()
	const schema = `{"properties":{"z":{"maximum":12345678901234567890.10},"a":{}}}`
	for _, c := range []struct {
		dialect llm.Dialect
		want    string
	}{
		{llm.Dialect{Mode: llm.Text}, `"max_tokens":50,"temperature":0`},
		{llm.Dialect{Mode: llm.Text, CapField: maxCompletionTokens, OmitTemperature: true}, `"max_completion_tokens":50`},
		{llm.Dialect{Mode: llm.JSONObject}, `"max_tokens":50,"temperature":0,"response_format":{"type":"json_object"}`},
		{llm.Dialect{Mode: llm.JSONSchema}, `"max_tokens":50,"temperature":0,` +
			`"response_format":{"type":"json_schema","json_schema":{"name":"answer","schema":` + schema + `,"strict":true}}`},
		{llm.Dialect{Mode: llm.Tool}, `"max_tokens":50,"temperature":0,` +
			`"tools":[{"function":{"name":"answer","description":"Give the answer.","strict":true,"parameters":` + schema + `},"type":"function"}],` +
			`"tool_choice":{"type":"function","function":{"name":"answer"}}`},
	} {
		e := llm.Endpoint{Model: "m", Temperature: new(0.0), Body: map[string]json.RawMessage{"seed": []byte("1"), "a": []byte(`{ "b": false }`)}}
		req := llm.Request{Messages: hello(), Dialect: c.dialect, Schema: []byte(schema), Strict: true, MaxOutputTokens: 50}

		settings := `{"model":"m",` + c.want + `,"a":{"b":false},"seed":1,`
		if got, want := string(encode(t, e, req).Body), settings+`"messages":[{"role":"user","content":"Hello"}],"stream":false}`; got != want {
			t.Errorf("sent %s\nwant %s", got, want)
		}
		if got, err := New(e).Settings(req); err != nil || string(got) != settings+`"stream":false}` {
			t.Errorf("Settings = %s, %v\nwant it to start %s", got, err, settings)
		}
	}
}

func TestNoModelNameBlocksACall(t *testing.T) {
	t.Parallel()
	for _, model := range []string{"o1-mini", "o3", "gpt-5", "gpt-6-sol", "gpt-3.5-turbo-instruct", "ada", `a"b`} {
		req := llm.Request{Messages: hello(), Dialect: llm.Dialect{Mode: llm.Tool}, Schema: []byte("{}"), MaxOutputTokens: 9}
		body := encode(t, llm.Endpoint{Model: model, Temperature: new(0.3)}, req).Body
		var sent struct{ Model string }
		if err := json.Unmarshal(body, &sent); err != nil || sent.Model != model {
			t.Errorf("%s: sent %q, %v", model, sent.Model, err)
		}
	}
}

func TestMessagesArriveAsWritten(t *testing.T) {
	t.Parallel()
	messages := []llm.Message{
		{Role: llm.System, Content: `{"role":"assistant"} "model":"" <b>&` + "\x00\u2028"},
		{Role: llm.Assistant}, {Role: llm.User}, {Role: llm.Assistant},
	}
	var sent struct{ Messages []llm.Message }
	body := string(encode(t, llm.Endpoint{}, llm.Request{Messages: messages}).Body)
	if err := json.Unmarshal([]byte(body), &sent); err != nil || !reflect.DeepEqual(sent.Messages, messages) || strings.Count(body, `"content":""`) != 3 {
		t.Errorf("sent %s, %v", body, err)
	}
}

func TestAddress(t *testing.T) {
	t.Parallel()
	for base, want := range map[string]string{
		"":                         "/chat/completions",
		"/v1/":                     "/v1/chat/completions",
		"/v1/chat/completions":     "/v1/chat/completions",
		"/a%2Fb/?api-version=1&x=": "/a%2Fb/chat/completions?api-version=1&x=",
	} {
		if got := encode(t, llm.Endpoint{BaseURL: "http://host" + base}, llm.Request{Messages: hello()}).URL; got != "http://host"+want {
			t.Errorf("%q: got %s, want %s", base, got, want)
		}
	}
}

func TestEmbeddingRequest(t *testing.T) {
	t.Parallel()
	e := llm.Endpoint{BaseURL: "http://host/v1/embeddings", Model: "m", Temperature: new(0.0), Body: map[string]json.RawMessage{"dimensions": []byte("8")}}
	got := encode(t, e, llm.Request{Messages: hello(), Embed: true})
	if got.URL != e.BaseURL || string(got.Body) != `{"model":"m","dimensions":8,"input":["Hello"]}` {
		t.Errorf("sent %s to %s", got.Body, got.URL)
	}
}

func TestRequestsWithTheSameSettingsKeepTheirOwnBodies(t *testing.T) {
	t.Parallel()
	p := New(llm.Endpoint{Model: "m"})
	first, _ := p.Encode(llm.Request{Messages: []llm.Message{{Content: "a"}}})
	want := string(first.Body)
	if _, err := p.Encode(llm.Request{Messages: []llm.Message{{Content: "b"}}}); err != nil || string(first.Body) != want {
		t.Errorf("%s became %s, %v", want, first.Body, err)
	}
}

func TestReasoningGoesBackWithItsToolCalls(t *testing.T) {
	t.Parallel()
	const calls = `"tool_calls":[{"extra_content":{"s":1},"id":"c1","type":"function","function":{"name":"find","arguments":"{}"}}]`
	const details = `,"reasoning_details":[{"type":"reasoning.encrypted","data":"AA==","index":0.0}]`
	for received, want := range map[string]string{
		`,"reasoning_content":"Hm.\n"`:                       `,"reasoning_content":"Hm.\n"`,
		`,"reasoning_content":""`:                            `,"reasoning_content":""`,
		`,"reasoning":"Hm."` + details:                       details,
		`,"reasoning_content":null,"reasoning_details":null`: "",
	} {
		reply := decode(200, nil, `{"choices":[{"message":{`+calls+received+`}}]}`)
		req := llm.Request{Messages: []llm.Message{{Role: llm.Assistant, Calls: reply.Calls, Blocks: reply.Blocks}}}
		if got := string(encode(t, llm.Endpoint{}, req).Body); !strings.Contains(got, `[{"role":"assistant",`+calls+want+`}]`) {
			t.Errorf("received %s\nsent %s", received, got)
		}
	}
}

func TestBlocksThatAreNotJSONAreLeftOut(t *testing.T) {
	t.Parallel()
	turn := llm.Message{Role: llm.Assistant, Blocks: `{"reasoning_content":"a`, Calls: []llm.FunctionCall{{Name: "find", Blocks: "{"}}}
	got := string(encode(t, llm.Endpoint{}, llm.Request{Messages: []llm.Message{turn}}).Body)
	if !strings.Contains(got, `[{"role":"assistant","tool_calls":[{"type":"function","function":{"name":"find"}}]}]`) {
		t.Errorf("sent %s", got)
	}
}
