package worker

import (
	"context"
	"log/slog"
	"time"

	"winnow/internal/config"
	"winnow/internal/extract"
	"winnow/internal/llm"
	"winnow/internal/ratelimit"
	"winnow/internal/redact"
	"winnow/internal/store"
)

// Probe is what one small call showed of a model.
type Probe struct {
	// Mode is the output mode that the endpoint took. An embedding has none.
	Mode    llm.Mode
	Latency time.Duration
	// Trouble is the cause and the fix, or empty if the model answered.
	Trouble string
}

// ProbeModel asks a model for a task's record in the way that a job would,
// stepping down through the dialects as a job would, and books every call.
func ProbeModel(ctx context.Context, ledger *store.Store, cfg *config.Config, task config.Task, name string) (Probe, error) {
	m := newModel(cfg.Models[name], redact.New(cfg.Secrets()...), slog.New(slog.DiscardHandler))
	defer m.client.Close()
	m.gate.Sync(nil)
	ask := extract.Probe(task.Task, name)

	for {
		permit, err := m.gate.Acquire(ctx, ratelimit.Call{MaxOutputTokens: ask.Cap, Shape: ask.SchemaKey(), HasTools: ask.HasTools()})
		if err != nil {
			return Probe{}, err
		}
		attempt, response, err := m.errand(ctx, ledger, task.Version.ID, ask, permit.Dialect)
		if err != nil {
			return Probe{}, err
		}
		permit.Finish(response)

		probe := Probe{Latency: attempt.Duration}
		if ask.Purpose != extract.Embed {
			probe.Mode = attempt.Mode
		}
		switch status := m.gate.Status(); {
		case response.Failure == nil, response.Reply != "":
		case status.Down:
			probe.Trouble = status.Reason
		case response.Failure.Class == llm.UnsupportedParameter:
			continue // the gate has another dialect to try
		default:
			probe.Trouble = response.Failure.Message
		}
		return probe, nil
	}
}

// errand makes and books a call that serves no document.
func (m *model) errand(ctx context.Context, ledger *store.Store, version string, ask extract.CallModel, dialect llm.Dialect) (extract.Attempt, llm.Response, error) {
	request := ask.Request(dialect)
	attempt := extract.Attempt{Call: ask.Call, Mode: dialect.Mode, Started: time.Now()}
	head, err := m.head(ctx, ledger, version, ask, request)
	if err != nil {
		return attempt, llm.Response{}, err
	}
	booked, err := ledger.BeginStandaloneCall(ctx, store.Request{
		Attempt: attempt, Head: head, Tail: ask.Tail, IfLost: m.price.Unanswered(request.EstimateInput()),
		Ceiling: m.price.Ceiling(request.MaxInput(), ask.Cap),
	})
	if err != nil {
		return attempt, llm.Response{}, err
	}

	response := m.client.Call(ctx, request)
	attempt.Duration, attempt.Outcome, attempt.Reply = time.Since(attempt.Started), extract.Accepted, response.Reply
	if f := response.Failure; f != nil {
		attempt.Outcome, attempt.Error = extract.Outcome(f.Class), f.Message
	}
	answer := &store.Answer{Attempt: attempt, Bill: m.price.Bill(request.EstimateInput(), response)}
	return attempt, response, ledger.Record(ctx, booked, answer, nil)
}
