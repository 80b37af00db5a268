package transport_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unicode/utf8"

	goopenai "github.com/sashabaranov/go-openai"
	"go.uber.org/goleak"

	"winnow/internal/llm"
	"winnow/internal/llm/provider"
	"winnow/internal/llm/transport"
	"winnow/internal/redact"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// server is a scripted model that remembers what it was sent.
type server struct {
	*httptest.Server
	mu       sync.Mutex
	requests []received
}

type received struct {
	uri, body, from string
	header          http.Header
}

func serve(t *testing.T, handler http.HandlerFunc) *server {
	t.Helper()
	s := &server{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.requests = append(s.requests, received{r.RequestURI, string(body), r.RemoteAddr, r.Header})
		s.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func newClient(e llm.Endpoint, r *redact.Redactor) *transport.Client {
	return transport.New(provider.For(e), e, r)
}

// client takes e.BaseURL as a path on the server.
func (s *server) client(t *testing.T, e llm.Endpoint) *transport.Client {
	e.BaseURL = s.URL + e.BaseURL
	c := newClient(e, nil)
	t.Cleanup(c.Close)
	return c
}

func (s *server) all() []received {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *server) only(t *testing.T) received {
	t.Helper()
	all := s.all()
	if len(all) != 1 {
		t.Fatalf("the server got %d requests, want 1", len(all))
	}
	return all[0]
}

func replying(content string) http.HandlerFunc {
	quoted, _ := json.Marshal(content)
	body := fmt.Sprintf(`{"choices":[{"message":{"content":%s},"finish_reason":"stop"}],"usage":{"prompt_tokens":7,"completion_tokens":2}}`, quoted)
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

func hello() llm.Request {
	return llm.Request{Messages: []llm.Message{{Role: llm.User, Content: "Hello"}}}
}

// expect compares a failure with want, whose Message is a part of the real one.
func expect(t *testing.T, got llm.Response, want llm.Failure) {
	t.Helper()
	if got.Failure == nil {
		t.Fatalf("got %+v, want a failure", got)
	}
	f := *got.Failure
	if f.Page = ""; strings.Contains(f.Message, want.Message) {
		f.Message = want.Message
	}
	if f != want {
		t.Errorf("got %+v, want %+v", *got.Failure, want)
	}
}

func TestConcurrentCallsGetTheirOwnRepliesAndReuseConnections(t *testing.T) {
	t.Parallel()
	const workers, calls = 8, 25
	s := serve(t, func(w http.ResponseWriter, r *http.Request) { replying(r.RemoteAddr)(w, r) })
	client := s.client(t, llm.Endpoint{})
	var replies sync.Map
	var wg sync.WaitGroup
	for worker := range workers {
		wg.Go(func() {
			for i := range calls {
				req := hello()
				req.MaxOutputTokens = 1 + worker*calls + i
				replies.Store(req.MaxOutputTokens, client.Call(t.Context(), req).Reply)
			}
		})
	}
	wg.Wait()
	connections := map[string]bool{}
	for _, r := range s.all() {
		var sent goopenai.CompletionRequest
		_ = json.Unmarshal([]byte(r.body), &sent)
		if got, _ := replies.Load(sent.MaxTokens); got != r.from {
			t.Errorf("call %d got %v, want %s", sent.MaxTokens, got, r.from)
		}
		connections[r.from] = true
	}
	if len(s.all()) != workers*calls || len(connections) > 4*workers {
		t.Errorf("%d requests on %d connections", len(s.all()), len(connections))
	}
}

func TestRedirectIsNotFollowed(t *testing.T) {
	t.Parallel()
	elsewhere := serve(t, replying("ok"))
	for _, status := range []int{301, 302, 303, 307, 308} {
		s := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere.URL, status) })
		expect(t, s.client(t, llm.Endpoint{}).Call(t.Context(), hello()),
			llm.Failure{Class: llm.ModelMissing, Status: status, Message: "redirects to " + elsewhere.URL})
	}
	if got := elsewhere.all(); len(got) != 0 {
		t.Errorf("the other server got %v", got)
	}
}

// With an Idempotency-Key, net/http would replay a request that a reused connection lost.
func TestLostRequestIsNotSentAgain(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1) == 2 {
			panic(http.ErrAbortHandler)
		}
		replying("ok")(w, r)
	})
	client := s.client(t, llm.Endpoint{Headers: map[string]string{"Idempotency-Key": "1"}})
	client.Call(t.Context(), hello())
	expect(t, client.Call(t.Context(), hello()), llm.Failure{Class: llm.Transient, MaybeBilled: true, Message: "no response from"})
	if calls.Load() != 2 {
		t.Errorf("two calls made %d requests", calls.Load())
	}
}

func TestBodyThatBreaksOff(t *testing.T) {
	t.Parallel()
	for status, want := range map[int]llm.Failure{
		200: {Class: llm.Transient, Status: 200, MaybeBilled: true, Message: "broke off"},
		429: {Class: llm.RateLimited, Status: 429, RetryAfter: 3 * time.Second},
	} {
		s := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			w.Header().Set("Retry-After", "3")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, "{")
		})
		expect(t, s.client(t, llm.Endpoint{}).Call(t.Context(), hello()), want)
	}
}

func TestTimeoutCoversTheBody(t *testing.T) {
	t.Parallel()
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "\n")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	expect(t, s.client(t, llm.Endpoint{Timeout: time.Second}).Call(t.Context(), hello()),
		llm.Failure{Class: llm.Transient, Status: 200, MaybeBilled: true, Message: "within the timeout of 1s"})
}

func TestCancelledCall(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	s := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	client := s.client(t, llm.Endpoint{})
	expect(t, client.Call(ctx, hello()), llm.Failure{Class: llm.Transient, MaybeBilled: true, Message: "cancelled"})
	expect(t, client.Call(ctx, hello()), llm.Failure{Class: llm.Transient, Unreached: true, Message: "cancelled"})
	s.only(t)
}

func TestHandshakeThatNeverEndsIsUnreached(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	client := newClient(llm.Endpoint{BaseURL: "https://" + silent.Addr().String()}, nil)
	defer client.Close()
	client.SetConnectTimeout(50 * time.Millisecond)
	expect(t, client.Call(t.Context(), hello()), llm.Failure{Class: llm.Transient, Unreached: true, Message: "no connection within 50ms"})
}

func TestSlowReplyIsNotAConnectionFault(t *testing.T) {
	t.Parallel()
	const bound = 500 * time.Millisecond
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(2 * bound) // the slowness is what is tested
		replying("ok")(w, r)
	})
	client := s.client(t, llm.Endpoint{})
	client.SetConnectTimeout(bound)
	if got := client.Call(t.Context(), hello()); got.Reply != "ok" {
		t.Errorf("got %+v", got.Failure)
	}
}

func TestFailedConnectionDoesNotShowTheQuery(t *testing.T) {
	t.Parallel()
	s := serve(t, replying("ok"))
	client := newClient(llm.Endpoint{BaseURL: strings.Replace(s.URL, "http:", "https:", 1) + "?code=private"}, nil)
	defer client.Close()
	got := client.Call(t.Context(), hello())
	expect(t, got, llm.Failure{Class: llm.Transient, Unreached: true, Message: "cannot connect to " + s.Listener.Addr().String()})
	if strings.Contains(got.Failure.Message, "private") {
		t.Error(got.Failure.Message)
	}
}

func TestReplyLimit(t *testing.T) {
	t.Parallel()
	call := func(handler http.HandlerFunc) llm.Response {
		return serve(t, handler).client(t, llm.Endpoint{MaxReplyBytes: 1000}).Call(t.Context(), hello())
	}
	if got := call(replying(strings.Repeat("<", 1000))); len(got.Reply) != 1000 {
		t.Errorf("a reply at the limit: %+v", got.Failure)
	}
	over := call(replying(strings.Repeat("x", 1001)))
	expect(t, over, llm.Failure{Class: llm.BadRequest, Status: 200, Message: "limit of 1000 bytes"})
	if over.Reply != "" || over.Usage == nil {
		t.Errorf("a reply just past the limit: %+v", over)
	}
	endless := call(func(w http.ResponseWriter, r *http.Request) {
		for r.Context().Err() == nil {
			_, _ = w.Write(make([]byte, 4096))
		}
	})
	expect(t, endless, llm.Failure{Class: llm.BadRequest, Status: 200, MaybeBilled: true, Message: "limit of 1000 bytes"})
}

func TestNoSecretComesBack(t *testing.T) {
	t.Parallel()
	const key, inHeader, inQuery, inBody, other = "sk-one-11111111", "two-22222222", "three/33333333", "four-44444444", "five-55555555"
	all := strings.Join([]string{key, inHeader, "three%2F33333333", inQuery, inBody, other}, " ")
	for name, c := range map[string]struct {
		status int
		body   string
	}{
		"message":     {401, `{"error":{"message":"Bad key ` + all + ` sk-one****1111"}}`},
		"unknown":     {418, "\x1b[31m\xff\n" + all},
		"at the edge": {418, strings.Repeat("x", transport.MaxMessageBytes-25) + " " + all},
		"generation":  {400, `{"error":{"failed_generation":"` + all + `"}}`},
		"tool call": {200, `{"choices":[{"message":{"content":"` + all + `","reasoning_content":"` + all + `","tool_calls":[{"id":"` + all +
			`","extra_content":"` + all + `","function":{"name":"` + all + `","arguments":"` + all + `"}}]}}]}`},
		"reply": {200, `{"choices":[{"finish_reason":"` + all + `","message":{"content":"` + all + `","refusal":"` + all + `"}}]}`},
	} {
		s := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})
		client := newClient(llm.Endpoint{
			BaseURL: s.URL + "?key=three%2F33333333", APIKey: key,
			Headers: map[string]string{"X-Auth": "Token " + inHeader},
			Body:    map[string]json.RawMessage{"api_key": []byte(`"` + inBody + `"`)},
		}, redact.New(other))
		got := client.Call(t.Context(), hello())
		client.Close()
		shown := fmt.Sprintf("%+v %+v %s", got, got.Failure, client.Settings(hello()))
		for _, part := range []string{"sk-one", "two-", "three", "four-", "five-"} {
			if strings.Contains(shown, part) {
				t.Errorf("%s: %q is in %s", name, part, shown)
			}
		}
		if f := got.Failure; f != nil && (len(f.Message) > transport.MaxMessageBytes || !utf8.ValidString(f.Message) || strings.ContainsAny(f.Message, "\n\x1b")) {
			t.Errorf("%s: not one bounded line: %q", name, f.Message)
		}
	}
}

func TestHeaders(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		endpoint llm.Endpoint
		want     http.Header
	}{
		{llm.Endpoint{}, http.Header{"Authorization": nil, "Content-Type": {"application/json"}}},
		{llm.Endpoint{APIKey: "k\r\n"}, http.Header{"Authorization": {"Bearer k"}}},
		{llm.Endpoint{APIKey: "k", Headers: map[string]string{"api-key": "a", "authorization": "Basic b"}},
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
	for want, e := range map[string]llm.Endpoint{
		"base_url must be":           {BaseURL: strings.TrimPrefix(s.URL, "http://")},
		"the API key holds":          {BaseURL: s.URL, APIKey: "a\nb"},
		"is not a header name":       {BaseURL: s.URL, Headers: map[string]string{"X Title": "a"}},
		"the value of X-Title holds": {BaseURL: s.URL, Headers: map[string]string{"X-Title": "a\nb"}},
		"body cannot set max_tokens": {BaseURL: s.URL, Body: map[string]json.RawMessage{"max_tokens": []byte("1")}},
		"is not JSON":                {BaseURL: s.URL, Body: map[string]json.RawMessage{"seed": []byte("{")}},
	} {
		client := newClient(e, nil)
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

// BenchmarkCall sets a Call beside go-openai alone, with a 4 KB prompt and a 1 KB reply.
func BenchmarkCall(b *testing.B) {
	reply := replying(strings.Repeat(`{"brand": "Acme"}, `, 54))
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		reply(w, r)
	}))
	defer s.Close()
	req := llm.Request{Messages: []llm.Message{{Role: llm.User, Content: strings.Repeat("A light laptop. ", 256)}}}

	b.Run("Call", func(b *testing.B) {
		client := newClient(llm.Endpoint{BaseURL: s.URL, Model: "m", APIKey: "sk-test-12345678"}, nil)
		defer client.Close()
		for b.Loop() {
			if f := client.Call(b.Context(), req).Failure; f != nil {
				b.Fatal(f)
			}
		}
	})
	b.Run("go-openai", func(b *testing.B) {
		config := goopenai.DefaultConfig("sk-test-12345678")
		config.BaseURL, config.HTTPClient = s.URL, s.Client()
		client := goopenai.NewClientWithConfig(config)
		for b.Loop() {
			if _, err := client.CreateChatCompletion(b.Context(), goopenai.ChatCompletionRequest{
				Messages: []goopenai.ChatCompletionMessage{{Role: goopenai.ChatMessageRoleUser, Content: req.Messages[0].Content}},
			}); err != nil {
				b.Fatal(err)
			}
		}
	})
}
