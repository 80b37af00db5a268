package app

import (
	"testing"

	"github.com/shopspring/decimal"

	"winnow/internal/config"
	"winnow/internal/cost"
	"winnow/internal/extract"
	"winnow/internal/llm"
	"winnow/internal/store/report"
	"winnow/internal/task"
)

func TestEstimate(t *testing.T) {
	perToken := func(dollars int64) config.Model {
		price := decimal.NewFromInt(dollars * 1_000_000)
		return config.Model{Price: &cost.Price{Input: price, Output: price}}
	}
	models := map[string]config.Model{"small": perToken(1), "large": perToken(10)}
	policy := func(names ...string) (p task.Policy) {
		for _, name := range names {
			p.Models = append(p.Models, task.Model{Name: name})
		}
		p.FallbackOnInvalid = true
		return p
	}
	call := report.Usage{Purpose: extract.First, Calls: 1, InputTokens: 100, OutputTokens: 10}
	byFallback := call
	byFallback.Stage, byFallback.Purpose = 1, extract.Fallback

	for name, c := range map[string]struct {
		policy    task.Policy
		before    report.Precedent
		textBytes int
		want      string
	}{
		"the same again":              {policy("small"), report.Precedent{Usage: []report.Usage{call}}, 0, "$110.00"},
		"a longer text":               {policy("small"), report.Precedent{Usage: []report.Usage{call}}, 40, "$120.00"},
		"never answered":              {policy("small"), report.Precedent{}, 40, "$210.00"},
		"the first model was down":    {policy("small", "large"), report.Precedent{Usage: []report.Usage{byFallback}}, 0, "$110.00"},
		"a reject and a new fallback": {policy("small", "large"), report.Precedent{Reason: extract.InvalidOutput, Usage: []report.Usage{call}}, 0, "$1210.00"},
		"a model with no price":       {policy("local"), report.Precedent{Usage: []report.Usage{call}}, 0, "unknown"},
	} {
		e := &estimate{policy: c.policy, usage: map[string]llm.Usage{}}
		e.add(c.before, c.textBytes, 0)
		if got := e.total(models).String(); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestSumOfLargest(t *testing.T) {
	equal(t, sumOfLargest([]cost.Money{usd("1"), usd("30"), usd("0.2")}, 2).String(), "$31.00")
	equal(t, sumOfLargest([]cost.Money{usd("1"), {}}, 1).String(), "unknown")
}
