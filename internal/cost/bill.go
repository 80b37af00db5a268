package cost

import (
	"github.com/shopspring/decimal"

	"winnow/internal/llm"
)

// Bill is what the ledger books for one call.
type Bill struct {
	Usage llm.Usage
	// Cost is null when the call used tokens and the price is unknown.
	Cost decimal.NullDecimal
	// Estimated says that the provider reported no usage, or none that can be true, so Usage is our own count.
	Estimated bool
	// Unsure says that the call may have cost anything up to its worst case, since
	// an estimate cannot see what a model thinks. A budget goes on counting that much.
	Unsure bool
}

// Bill books a response to a request of about inputTokens.
func (p *Price) Bill(inputTokens int, response llm.Response) Bill {
	var b Bill
	switch failure := response.Failure; {
	case response.Usage != nil:
		b.Usage, b.Estimated = *response.Usage, response.UsageEstimated
	case response.IsVector:
		b.Usage, b.Estimated = llm.Usage{Input: inputTokens}, true
	case failure == nil, response.Reply != "":
		b.Usage = llm.Usage{Input: inputTokens, Output: llm.EstimateTokens(response.Reply + response.Refusal)}
		b.Estimated = true
	case failure.MaybeBilled:
		return p.Unanswered(inputTokens)
	default:
		// A request that was refused is free at any price.
		return Bill{Cost: decimal.NewNullDecimal(decimal.Zero)}
	}
	b.Cost, b.Unsure = p.Cost(b.Usage), b.Estimated
	return b
}

// Unanswered books a request whose answer never arrived.
func (p *Price) Unanswered(inputTokens int) Bill {
	usage := llm.Usage{Input: inputTokens}
	return Bill{Usage: usage, Cost: p.Cost(usage), Estimated: true, Unsure: true}
}
