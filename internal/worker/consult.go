package worker

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"

	"github.com/shopspring/decimal"

	"winnow/internal/config"
	"winnow/internal/cost"
	"winnow/internal/extract"
	"winnow/internal/llm"
	"winnow/internal/ratelimit"
	"winnow/internal/redact"
	"winnow/internal/store"
)

// consultTries is how often a passing failure is met before a person, who is waiting, is told.
const consultTries = 3

// TextReply is a model's answer in its own words.
type TextReply struct {
	Model string `json:"model"`
	Text  string `json:"text"`
	// CutOff says that the text reached the output cap.
	CutOff bool       `json:"cut_off"`
	Calls  int        `json:"calls"`
	Cost   cost.Money `json:"cost_usd"`
}

// AskForText asks a model for plain text, and books every call. Each of asks is a
// shorter form of the one before, for when that overflows the model's context.
func AskForText(ctx context.Context, ledger *store.Store, cfg *config.Config, version string, asks []extract.CallModel) (TextReply, error) {
	advice := TextReply{Model: asks[0].Model, Cost: cost.Dollars(decimal.Zero)}
	settings := cfg.Models[advice.Model]
	settings.Gate.Output = llm.Text
	m := newModel(settings, redact.New(cfg.Secrets()...), slog.New(slog.DiscardHandler))
	defer m.client.Close()
	m.gate.Sync(nil)

	for tries := 1; ; {
		ask := asks[0]
		permit, err := m.gate.Acquire(ctx, ratelimit.Call{InputTokens: ask.InputTokens(), MaxOutputTokens: ask.Cap, Shape: ask.SchemaKey()})
		if err != nil {
			return advice, err
		}
		_, response, err := m.errand(ctx, ledger, version, ask, permit.Dialect)
		if err != nil {
			return advice, err
		}
		permit.Finish(response)
		bill := m.price.Bill(ask.Request(permit.Dialect).EstimateInput(), response)
		advice.Calls, advice.Cost = advice.Calls+1, advice.Cost.Add(cost.Money{NullDecimal: bill.Cost})
		advice.Text, advice.CutOff = strings.TrimSpace(response.Reply), response.FinishReason == llm.FinishLength

		switch f, status := response.Failure, m.gate.Status(); {
		case f == nil && advice.Text != "":
			return advice, nil
		case f == nil:
			return advice, fmt.Errorf("%s gave no answer: %s", ask.Model, cmp.Or(response.Refusal, "its reply was empty"))
		case status.Down:
			return advice, fmt.Errorf("%s: %s", ask.Model, status.Reason)
		case f.Class == llm.UnsupportedParameter: // the gate has another dialect to try
		case f.Class == llm.ContextOverflow && len(asks) > 1:
			asks = asks[1:]
		case (f.Class == llm.Transient || f.Class == llm.RateLimited) && tries < consultTries:
			tries++
		default:
			return advice, fmt.Errorf("%s: %s", ask.Model, f.Message)
		}
	}
}
