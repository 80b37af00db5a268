package openai

import (
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"winnow/internal/llm"
)

func TestBodyOfEachDialect(t *testing.T) {
	t.Parallel()
	const schema = `{"properties":{"z":{},"a":{}}}`
	for _, c := range []struct {
		dialect llm.Dialect
		want    string
	}{
		{llm.Dialect{Mode: llm.Text}, `"max_tokens":50,"temperature":0`},
		{llm.Dialect{Mode: llm.Text, CapField: llm.ParamMaxCompletionTokens, OmitTemperature: true}, `"max_completion_tokens":50`},
		{llm.Dialect{Mode: llm.JSONObject}, `"max_tokens":50,"temperature":0,"response_format":{"type":"json_object"}`},
		{llm.Dialect{Mode: llm.JSONSchema}, `"max_tokens":50,"temperature":0,` +
			`"response_format":{"type":"json_schema","json_schema":{"name":"answer","schema":` + schema + `,"strict":true}}`},
		{llm.Dialect{Mode: llm.Tool}, `"max_tokens":50,"temperature":0,` +
			`"tools":[{"function":{"name":"answer","description":"Give the answer.","strict":true,"parameters":` + schema + `},"type":"function"}],` +
			`"tool_choice":{"type":"function","function":{"name":"answer"}}`},
	} {
		s := serve(t, replying("ok"))
		client := s.client(t, Endpoint{Model: "m", Temperature: new(0.0), Body: map[string]json.RawMessage{"seed": []byte("1"), "a": []byte(`{ "b": false }`)}})
		req := llm.Request{Messages: hello().Messages, Dialect: c.dialect, Schema: []byte(schema), Strict: true, MaxOutputTokens: 50}
		client.Call(t.Context(), req)

		settings := `{"model":"m",` + c.want + `,"a":{"b":false},"seed":1,`
		if got, want := s.only(t).body, settings+`"messages":[{"role":"user","content":"Hello"}],"stream":false}`; got != want {
			t.Errorf("sent %s\nwant %s", got, want)
		}
		if got, want := string(client.Settings(req)), settings+`"stream":false}`; got != want {
			t.Errorf("Settings = %s\nwant %s", got, want)
		}
	}
}

func TestNoModelNameBlocksACall(t *testing.T) {
	t.Parallel()
	for _, model := range []string{"o1-mini", "o3", "gpt-5", "gpt-6-sol", "gpt-3.5-turbo-instruct", "ada", `a"b`} {
		s := serve(t, replying("ok"))
		req := llm.Request{Messages: hello().Messages, Dialect: llm.Dialect{Mode: llm.Tool}, Schema: []byte("{}"), MaxOutputTokens: 9}
		s.client(t, Endpoint{Model: model, Temperature: new(0.3)}).Call(t.Context(), req)
		var sent struct{ Model string }
		if err := json.Unmarshal([]byte(s.only(t).body), &sent); err != nil || sent.Model != model {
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
	s := serve(t, replying("ok"))
	s.client(t, Endpoint{}).Call(t.Context(), llm.Request{Messages: messages})
	var sent struct{ Messages []llm.Message }
	body := s.only(t).body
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
		s := serve(t, replying("ok"))
		s.client(t, Endpoint{BaseURL: base}).Call(t.Context(), hello())
		if got := s.only(t).uri; got != want {
			t.Errorf("%q: got %s, want %s", base, got, want)
		}
	}
}

func TestHeaders(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		endpoint Endpoint
		want     http.Header
	}{
		{Endpoint{}, http.Header{"Authorization": nil, "Content-Type": {"application/json"}}},
		{Endpoint{APIKey: "k\r\n"}, http.Header{"Authorization": {"Bearer k"}}},
		{Endpoint{APIKey: "k", Headers: map[string]string{"api-key": "a", "authorization": "Basic b"}},
			http.Header{"Api-Key": {"a"}, "Authorization": {"Basic b"}}},
	} {
		s := serve(t, replying("ok"))
		s.client(t, c.endpoint).Call(t.Context(), hello())
		for name, want := range c.want {
			if got := s.only(t).header[name]; !slices.Equal(got, want) {
				t.Errorf("%s: got %q, want %q", name, got, want)
			}
		}
	}
}

func TestUnusableEndpointSendsNothing(t *testing.T) {
	t.Parallel()
	s := serve(t, replying("ok"))
	for want, e := range map[string]Endpoint{
		"base_url must be":           {BaseURL: strings.TrimPrefix(s.URL, "http://")},
		"the API key holds":          {BaseURL: s.URL, APIKey: "a\nb"},
		"is not a header name":       {BaseURL: s.URL, Headers: map[string]string{"X Title": "a"}},
		"the value of X-Title holds": {BaseURL: s.URL, Headers: map[string]string{"X-Title": "a\nb"}},
		"body cannot set max_tokens": {BaseURL: s.URL, Body: map[string]json.RawMessage{"max_tokens": []byte("1")}},
		"is not JSON":                {BaseURL: s.URL, Body: map[string]json.RawMessage{"seed": []byte("{")}},
	} {
		client := New(e, nil)
		f := client.Call(t.Context(), hello()).Failure
		client.Close()
		if f == nil || f.Class != llm.UnsupportedParameter || !f.Unreached || !strings.Contains(f.Message, want) {
			t.Errorf("got %+v, want %q", f, want)
		}
	}
	if got := s.all(); len(got) != 0 {
		t.Errorf("sent %v", got)
	}
}
