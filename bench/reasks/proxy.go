package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"

	"winnow/internal/jsonvalue"
	"winnow/internal/llm"
	"winnow/internal/task"
)

// request is a chat completion request, as far as the arms use it.
type request struct {
	Model          string          `json:"model"`
	Messages       []llm.Message   `json:"messages"`
	Temperature    float64         `json:"temperature"`
	MaxTokens      int             `json:"max_tokens"`
	ResponseFormat json.RawMessage `json:"response_format,omitempty"`
}

// failure is a document's latest bad reply, and how many it has had.
type failure struct {
	reply, problems string
	count           int
}

// rewrites turn a document's first request into each arm's re-ask.
var rewrites = map[string]func(*request, failure){
	baseline: func(*request, failure) {},
	"hotter": func(r *request, _ failure) { r.Temperature = llm.HotterTemperature },
	"errors": func(r *request, f failure) {
		r.Messages[len(r.Messages)-1].Content += "\n\n(End of the document.) An earlier answer had these problems:" + f.problems +
			"\nAnswer with the whole record, as JSON alone. Use null where the document gives no value."
	},
	"reply": func(r *request, f failure) {
		const format = "Your last answer cannot be used. You have failed %d time(s) on this document. Answer again, whole, as JSON alone. " +
			"Keep what was right, and take every value from the document.\n\nIMPORTANT: fix every one of these problems:%s"
		r.Messages = append(r.Messages,
			llm.Message{Role: llm.Assistant, Content: f.reply}, llm.Message{Role: llm.User, Content: fmt.Sprintf(format, f.count, f.problems)})
	},
}

// proxy stands between winnow and the endpoint. It buys each document's first reply once, and rewrites the requests of a replay.
type proxy struct {
	*options
	version *task.Version

	mu    sync.Mutex
	arm   string
	round int
	// first and latest are responses, by the document's text. first has an entry for every document.
	first, latest map[string][]byte
}

func newProxy(o *options, v *task.Version, docs []line) *proxy {
	p := &proxy{options: o, version: v, first: map[string][]byte{}, latest: map[string][]byte{}}
	for _, d := range docs {
		p.first[d.Text] = nil
	}
	return p
}

func (p *proxy) setRound(arm string, round int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.arm, p.round = arm, round
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var req request
	if err := json.NewDecoder(r.Body).Decode(&req); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	document := req.Messages[len(req.Messages)-1].Content
	response := p.prepare(&req, document)
	if response == nil {
		var (
			status int
			err    error
		)
		if status, response, err = p.send(r.Context(), req); err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		} else if status != http.StatusOK {
			http.Error(w, string(response), status)
			return
		}
	}
	p.remember(document, response)
	_, _ = w.Write(response) // a client that has gone needs no answer
}

// prepare returns the response to a first request that has been sent before. It rewrites a later one.
func (p *proxy) prepare(req *request, document string) []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.round == 0 {
		return p.first[document]
	}
	if latest := p.latest[document]; latest != nil {
		rewrites[p.arm](req, p.failureIn(latest, document))
	}
	return nil
}

func (p *proxy) remember(document string, response []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if first, isDocument := p.first[document]; isDocument {
		if p.latest[document] = response; first == nil {
			p.first[document] = response
		}
	}
}

func (p *proxy) failureIn(response []byte, document string) failure {
	var completion struct {
		Choices [1]struct{ Message llm.Message }
	}
	_ = json.Unmarshal(response, &completion) // anything else counts as an empty reply
	f := failure{reply: completion.Choices[0].Message.Content, count: p.round}
	for _, problem := range p.version.CheckReply(task.Document{Text: document}, task.Reply{Text: f.reply, Mode: llm.Mode(p.output)}).Problems {
		f.problems += "\n- " + problem.String()
	}
	return f
}

func (p *proxy) send(ctx context.Context, req request) (status int, body []byte, err error) {
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, strings.TrimSuffix(p.url, "/")+"/chat/completions", bytes.NewReader(jsonvalue.Encode(req)))
	if err != nil {
		return 0, nil, err
	}
	post.Header.Set("Content-Type", "application/json")
	if key := os.Getenv("MODEL_API_KEY"); key != "" {
		post.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := http.DefaultClient.Do(post)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, err
}
