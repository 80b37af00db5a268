package worker

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"winnow/internal/config"
	"winnow/internal/cost"
	"winnow/internal/extract"
	"winnow/internal/llm"
	"winnow/internal/llm/provider"
	"winnow/internal/llm/transport"
	"winnow/internal/ratelimit"
	"winnow/internal/redact"
	"winnow/internal/store"
	"winnow/internal/task"
)

// model is one entry of the config's models, ready to be called.
type model struct {
	// key is the same in every worker that draws on the same limits.
	key string
	// identity is [config.Model.Identity].
	identity string
	// host and remoteName are the endpoint's own names, for traces.
	host, remoteName string

	client *transport.Client
	gate   *ratelimit.Gate
	price  *cost.Price
	limits task.Model

	inFlight atomic.Int64
	heads    sync.Map // headKey to store.HeadID
	// addedInput is the most input tokens that the endpoint has counted beyond a request's
	// worst case. A gateway that adds a prompt of its own does that.
	addedInput atomic.Int64
}

func newModel(m config.Model, redactor *redact.Redactor, log *slog.Logger) *model {
	address, err := url.Parse(m.Endpoint.BaseURL)
	if err != nil {
		address = &url.URL{} // the client reports it
	}
	sum := sha256.Sum256([]byte(address.Host + address.Path + " " + m.Endpoint.Model))
	api := provider.For(m.Endpoint)
	return &model{
		key:        fmt.Sprintf("%s-%x", m.Name, sum[:4]),
		identity:   m.Identity(),
		host:       address.Hostname(),
		remoteName: m.Endpoint.Model,
		client:     transport.New(api, m.Endpoint, redactor),
		gate:       ratelimit.New(m.Name, m.Gate, api.Dialects(), log),
		price:      m.Price,
		limits:     m.Limits,
	}
}

// booking returns what the ledger must have of a request before it is sent.
func (m *model) booking(ctx context.Context, ledger *store.Store, version string, step *extract.CallModel, request *llm.Request, inputTokens int) (store.Request, error) {
	head, err := m.head(ctx, ledger, version, step, request)
	return store.Request{
		Call: step.Call, Mode: request.Dialect.Mode, Started: time.Now(), Head: head, Tail: step.StoredTail(),
		IfLost:  m.price.Unanswered(inputTokens),
		Ceiling: m.price.Ceiling(request.MaxInput()+int(m.addedInput.Load()), request.MaxOutputTokens),
	}, err
}

func (m *model) call(ctx context.Context, request *llm.Request) llm.Response {
	m.inFlight.Add(1)
	defer m.inFlight.Add(-1)
	response := m.client.Call(ctx, *request)
	if u := response.Usage; u != nil {
		if added := int64(u.Input - request.MaxInput()); added > m.addedInput.Load() {
			m.addedInput.Store(added)
		}
	}
	return m.gate.Reclassify(response)
}

type headKey struct {
	version, shape            string
	dialect                   llm.Dialect
	outputCap                 int
	preambleLength            int
	mustAnswer, hotter, embed bool
}

// head returns the stored form of what a request shares with others.
func (m *model) head(ctx context.Context, ledger *store.Store, version string, step *extract.CallModel, request *llm.Request) (store.HeadID, error) {
	preamble := step.Preamble(request.Dialect.Mode)
	key := headKey{version, step.SchemaKey(), request.Dialect, step.Cap, len(preamble), request.MustAnswer, request.Hotter, request.Embed}
	if id, ok := m.heads.Load(key); ok && !request.RareSchema {
		return id.(store.HeadID), nil
	}
	id, err := ledger.SaveHead(ctx, store.Head{
		Version:       version,
		ModelIdentity: m.identity,
		Settings:      m.client.Settings(*request),
		Preamble:      preamble,
		Price:         m.price,
	})
	if err == nil && !request.RareSchema {
		m.heads.Store(key, id)
	}
	return id, err
}
