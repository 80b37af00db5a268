package app

import (
	"math"
	"slices"

	"github.com/shopspring/decimal"

	"winnow/internal/config"
	"winnow/internal/cost"
	"winnow/internal/extract"
	"winnow/internal/llm"
	"winnow/internal/llm/provider"
	"winnow/internal/task"
)

// BatchUse names the models of a quote whose calls are priced as in provider batches.
type BatchUse struct {
	// On have the key batch. Only if there are none, Possible lists those whose providers sell batches.
	On, Possible []string
}

func batchUseOf(cfg *config.Config, names []string) (use BatchUse) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if m := cfg.Models[name]; m.Batch != nil {
			use.On = append(use.On, name)
		} else if provider.PriceTerms(m.Endpoint).HasBatches {
			use.Possible = append(use.Possible, name)
		}
	}
	if use.On != nil {
		use.Possible = nil
	}
	return use
}

func (u BatchUse) has(model string) bool {
	return slices.Contains(u.On, model) || slices.Contains(u.Possible, model)
}

// firstCall is the first call of one of a task's readings, apart from its document.
type firstCall struct {
	extract.RequestSize
	price        *cost.Price
	promptTokens int
}

// firstCalls has one for each reading, the tie-break included.
func firstCalls(cfg *config.Config, t task.Task) (calls []firstCall) {
	for _, size := range slices.CompactFunc(extract.WorstCase(t, ""), func(a, b extract.RequestSize) bool { return a.Reading == b.Reading }) {
		calls = append(calls, firstCall{size, cfg.Models[size.Model].Price, extract.Probe(t, size.Model).InputTokens()})
	}
	return calls
}

// reserveInBatch is what a document reserves while this call is in a provider batch for each of its parts.
func (c firstCall) reserveInBatch(textBytes, images, parts int) cost.Money {
	input := c.Input + (textBytes+images*llm.MostImageTokens+parts-1)/parts
	return cost.Money{NullDecimal: c.price.InBatch().Ceiling(input, c.Output)}.Times(parts)
}

// Quote is what an input will cost if every document takes one call for each reading and part, with a reply of the usual length.
type Quote struct {
	BatchUse
	// Live is the cost with no provider batches, and Batched with those of BatchUse.
	Live, Batched cost.Money
	// Budget is the task's, if it has one.
	Budget      decimal.NullDecimal
	ReplyTokens int

	calls []firstCall
	// held is the budget that is taken while every request is with the provider.
	held        cost.Money
	hasDeadline bool
}

// NewQuote starts the quote for an input. It is nil if no config supplies the task.
func (p *Project) NewQuote(taskName string) *Quote {
	if !p.hasConfig() {
		return nil
	}
	cfg, t, err := p.loadTask(taskName)
	if err != nil {
		return nil // [Project.Previews] reports the error
	}
	return newQuote(cfg, t)
}

func newQuote(cfg *config.Config, t config.Task) *Quote {
	q := &Quote{
		Live: cost.Zero, Batched: cost.Zero, Budget: t.Budget, ReplyTokens: usualReplyTokens,
		held: cost.Zero, hasDeadline: t.Policy.FinishWithin > 0,
	}
	var models []string
	for _, call := range firstCalls(cfg, t.Task) {
		if call.Reading != task.TieBreakReading {
			q.calls, models = append(q.calls, call), append(models, call.Model)
		}
	}
	q.BatchUse = batchUseOf(cfg, models)
	return q
}

// Add counts a document. It does nothing to a nil Quote.
func (q *Quote) Add(doc Preview) {
	if q == nil || doc.Rejection != "" {
		return
	}
	for _, call := range q.calls {
		usage := llm.Usage{Input: doc.Parts*call.promptTokens + int(doc.Tokens), Output: doc.Parts * min(q.ReplyTokens, call.Output)}
		live := call.price.Likely(usage, usage.Input/doc.Parts)
		if q.Live = q.Live.Add(live); q.has(call.Model) {
			q.Batched = q.Batched.Add(call.price.InBatch().Likely(usage, usage.Input/doc.Parts))
			q.held = q.held.Add(call.reserveInBatch(doc.TextBytes, len(doc.Images), doc.Parts))
		} else {
			q.Batched, q.held = q.Batched.Add(live), q.held.Add(live)
		}
	}
}

// AtOnce is the budget that lets every request be with the provider at the same time.
func (q *Quote) AtOnce() float64 { return budgetToHold(q.held.Decimal.InexactFloat64(), q.hasDeadline) }

// budgetForAll is about the budget that lets every document of a batch be with the provider, if each reserves
// what those that are there do. It is rounded up to two digits, so that it holds still while documents arrive.
// It is 0 unless documents wait for room in the budget.
func budgetForAll(b BatchSummary) decimal.Decimal {
	if b.AwaitingBudget == 0 || !b.Reserved.Decimal.IsPositive() {
		return decimal.Zero
	}
	const margin = 1.05
	sent := max(1, b.Open-b.AwaitingBudget)
	reserved := margin * b.Reserved.Decimal.InexactFloat64() * float64(sent+b.AwaitingBudget+b.Queued) / float64(sent)
	needed := b.Priced.Add(b.Unsure).InexactFloat64() + budgetToHold(reserved, b.HasDeadline)
	return decimal.NewFromFloat(needed).RoundUp(1 - int32(math.Floor(math.Log10(needed))))
}

// budgetToHold allows for the part of a budget that provider batches leave for a deadline's live calls. See the SQL function has_room.
func budgetToHold(reserved float64, hasDeadline bool) float64 {
	const leftForLiveCalls = 0.1
	if hasDeadline {
		return reserved / (1 - leftForLiveCalls)
	}
	return reserved
}
