package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"winnow/internal/llm/simulate/apis"
	"winnow/internal/wait"
)

const badShare = 0.25

// call is one request in the model server's log.
type call struct {
	// ticket is its place in the log, from 1. The reply quotes it, which ties a ledger row to one request.
	ticket int
	// caller is the API key, of which each process has its own.
	caller string
	// depth is 0 for a first request, and for a re-ask the number of failures that it names.
	document, depth int
	at              time.Time

	batched, bad  bool
	input, output int
	// answered is false if the caller hung up first.
	answered bool
}

// record is the right answer to the call.
func (c call) record() string {
	return fmt.Sprintf(`{"name":"Product %d","brand":"Acme","price":%[1]d.5,"currency":"USD","in_stock":true,"tags":["ticket-%d"]}`, c.document, c.ticket)
}

func (c call) reply() string {
	switch {
	case !c.bad:
		return `{"record":` + c.record() + `}`
	case c.document%2 == 0:
		return fmt.Sprintf("I would rather talk about ticket-%d.", c.ticket)
	default:
		return `{"record":` + strings.Replace(c.record(), `"USD"`, `"shells"`, 1) + `}`
	}
}

var (
	documentPattern = regexp.MustCompile(`Listing (\d+):`)
	ticketPattern   = regexp.MustCompile(`ticket-(\d+)`)
	failuresPattern = regexp.MustCompile(`You have failed (\d+)`)
)

// numberIn returns the number that a pattern captures in a text, or 0.
func numberIn(pattern *regexp.Regexp, text string) (n int) {
	if match := pattern.FindStringSubmatch(text); match != nil {
		n, _ = strconv.Atoi(match[1])
	}
	return n
}

// model is the model server. It gives only as many answers as it is allowed, and
// holds the other calls, so that a fast machine has work left for every fault.
type model struct {
	seed uint64
	// delay, if set, is called before each answer.
	delay func(context.Context, call)

	mu                sync.Mutex
	log               []call
	answered, allowed int
	raised            chan struct{}
	// serving counts each caller's calls in flight.
	serving map[string]int
	// diverted counts the requests that got no record. They are not in the log.
	diverted int
	outage   outage
}

func newModel(seed uint64) *model {
	return &model{seed: seed, raised: make(chan struct{}), serving: map[string]int{}}
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the caller was killed while sending
	}
	if serve := m.divert(string(body)); serve != nil {
		serve(w, r)
		return
	}
	c, latency := m.receive(callerOf(r), string(body), apis.IsBatched(r))
	defer m.release(c)
	if m.delay != nil {
		m.delay(r.Context(), c)
	}
	if wait.For(r.Context(), latency) != nil || !m.admit(r.Context(), c) {
		panic(http.ErrAbortHandler)
	}
	type object = map[string]any
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(object{ // the caller may be dead by now
		"choices": []object{{"message": object{"role": "assistant", "content": c.reply()}, "finish_reason": "stop"}},
		"usage":   object{"prompt_tokens": c.input, "completion_tokens": c.output, "total_tokens": c.input + c.output},
	})
}

// callerOf is empty for a request in a provider batch, whose reply outlives any worker.
func callerOf(r *http.Request) string {
	if apis.IsBatched(r) {
		return ""
	}
	return cmp.Or(r.Header.Get(callerHeader), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
}

// receive logs a request. Whether its reply is bad depends on the seed, the document and the depth alone.
func (m *model) receive(caller, body string, batched bool) (c call, latency time.Duration) {
	c = call{caller: caller, batched: batched, document: numberIn(documentPattern, body), depth: numberIn(failuresPattern, body)}

	m.mu.Lock()
	defer m.mu.Unlock()
	random := rand.New(rand.NewPCG(m.seed, uint64(c.document)<<8|uint64(c.depth)))
	c.ticket, c.at, c.bad = len(m.log)+1, time.Now(), random.Float64() < badShare
	c.input, c.output = len(body)/4+random.IntN(9), 20+random.IntN(40)
	m.log = append(m.log, c)
	m.serving[caller]++
	if batched {
		return c, 0
	}
	return c, time.Duration(random.IntN(40)) * time.Millisecond
}

func (m *model) release(c call) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.serving[c.caller]--
}

func (m *model) isServing(caller string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.serving[caller] > 0
}

// admit waits until one more answer is allowed, or the caller has gone.
func (m *model) admit(ctx context.Context, c call) bool {
	for ctx.Err() == nil {
		m.mu.Lock()
		raised, admitted := m.raised, m.answered < m.allowed
		if admitted {
			m.answered++
			m.log[c.ticket-1].answered = true
		}
		m.mu.Unlock()
		if admitted {
			return true
		}
		select {
		case <-raised:
		case <-ctx.Done():
		}
	}
	return false
}

// allow raises the total number of answers that may be given.
func (m *model) allow(total int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.allowed = max(m.allowed, total)
	close(m.raised)
	m.raised = make(chan struct{})
}

func (m *model) answers() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.answered
}

func (m *model) calls() []call {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.log)
}
