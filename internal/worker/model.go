package worker

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/shopspring/decimal"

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
	// host and remoteName are what the endpoint goes by.
	host, remoteName string

	client *transport.Client
	gate   *ratelimit.Gate
	price  *cost.Price

	inFlight atomic.Int64
	heads    sync.Map // headKey to store.HeadID
	// addedInput is the most tokens that the endpoint has counted beyond a request's worst case, as a gateway with a prompt of its own does.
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
	}
}

// ceiling is the most that a request can cost.
func (m *model) ceiling(request llm.Request) decimal.NullDecimal {
	return m.price.Ceiling(request.MaxInput()+int(m.addedInput.Load()), request.MaxOutputTokens)
}

// call sends a request.
func (m *model) call(ctx context.Context, request llm.Request) llm.Response {
	m.inFlight.Add(1)
	defer m.inFlight.Add(-1)
	response := m.client.Call(ctx, request)
	if u := response.Usage; u != nil {
		if added := int64(u.Input - request.MaxInput()); added > m.addedInput.Load() {
			m.addedInput.Store(added)
		}
	}
	return m.gate.Reclassify(response)
}

type headKey struct {
	version, shape    string
	dialect           llm.Dialect
	outputCap         int
	preambleLength    int
	mustAnswer, embed bool
}

// head returns the stored form of what a request shares with others.
func (m *model) head(ctx context.Context, ledger *store.Store, version string, ask extract.CallModel, request llm.Request) (store.HeadID, error) {
	preamble := ask.Preamble(request.Dialect.Mode)
	key := headKey{version, ask.SchemaKey(), request.Dialect, ask.Cap, len(preamble), request.MustAnswer, request.Embed}
	if id, ok := m.heads.Load(key); ok {
		return id.(store.HeadID), nil
	}
	id, err := ledger.SaveHead(ctx, store.Head{
		Version:       version,
		ModelIdentity: m.identity,
		Settings:      m.client.Settings(request),
		Preamble:      preamble,
		Price:         m.price,
	})
	if err == nil {
		m.heads.Store(key, id)
	}
	return id, err
}

// window is how many of a task's jobs are worth holding: what the model that new
// jobs go to can start soon, and the calls in flight to its other models.
func (w *Worker) window(policy task.Policy) int {
	choices := policy.FirstChoices()
	lead := choices[max(0, slices.IndexFunc(choices, func(name string) bool { return !w.models[name].gate.Status().Down }))]
	n := w.models[lead].gate.Capacity()
	for _, name := range policy.ModelNames() {
		if name != lead {
			n += int(w.models[name].inFlight.Load())
		}
	}
	return n
}

// Stall says why none of some models takes calls.
type Stall struct {
	// Reason is empty when one of them does.
	Reason string
	// Stuck says that each of them needs a person to act.
	Stuck bool
}

// Stall reports on the named models. A name that the worker does not know is no stall.
func (w *Worker) Stall(models []string) Stall {
	var reasons []string
	stuck := len(models) > 0
	for _, name := range models {
		m, known := w.models[name]
		if !known {
			return Stall{}
		}
		status := m.gate.Status()
		if status.Reason == "" {
			return Stall{}
		}
		stuck = stuck && status.Stuck
		if reason := name + ": " + status.Reason; !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	return Stall{strings.Join(reasons, "; "), stuck}
}
