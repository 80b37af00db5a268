package app

import (
	"cmp"
	"slices"

	"winnow/internal/config"
	"winnow/internal/cost"
	"winnow/internal/extract"
	"winnow/internal/llm"
	"winnow/internal/store/report"
	"winnow/internal/task"
)

const (
	bytesPerToken = 4
	// usualReplyTokens stands in when no document of a quote has ever been answered.
	usualReplyTokens = 200
)

// quote adds up what some documents will cost if each goes as it went before, at today's prices.
type quote struct {
	policy task.Policy
	// promptTokens is the size of the part of the prompt that is the same for every document.
	promptTokens int

	usage map[string]llm.Usage
	// unanswered counts the documents with no reply to go by. Each is taken to need one reply of the usual length.
	unanswered           int
	replies, replyTokens int

	// answered holds the jobs that are counted. With a cache, a record and its copies cost one answer between them.
	answered map[int64]bool
}

func newQuote(t task.Task) *quote {
	return &quote{
		policy: t.Policy, promptTokens: promptTokens(t),
		usage: map[string]llm.Usage{}, answered: map[int64]bool{},
	}
}

func promptTokens(t task.Task) int {
	return extract.Probe(t, t.Policy.Models[0].Name).InputTokens()
}

// add counts a document of some size, whose precedent was asked with a prompt of oldPromptTokens.
func (q *quote) add(p report.Precedent, textBytes, oldPromptTokens int) {
	if q.policy.Cache != nil {
		original := cmp.Or(p.Source, p.Job)
		if q.answered[original] {
			return
		}
		q.answered[original] = true
	}
	var calls []report.Usage
	for _, u := range p.Usage {
		if u.Purpose != extract.Embed {
			calls = append(calls, u)
		} else if semantic := q.policy.SemanticCache(); semantic != nil {
			q.spend(semantic.Model.Name, llm.Usage{Input: u.InputTokens})
		}
	}
	if calls == nil {
		q.addUnanswered(textBytes)
		return
	}

	// Models that were down are asked this time, so the first stage that answered counts as the first.
	byStage := func(a, b report.Usage) int { return cmp.Compare(a.Stage, b.Stage) }
	first, last := slices.MinFunc(calls, byStage).Stage, slices.MaxFunc(calls, byStage).Stage
	goesOn := q.policy.FallbackOnInvalid && p.Reason == extract.InvalidOutput || p.Reason == extract.Refused
	growth := q.promptTokens - oldPromptTokens + (textBytes-p.TextBytes)/bytesPerToken
	for _, u := range calls {
		q.replies, q.replyTokens = q.replies+u.Calls, q.replyTokens+u.OutputTokens
		tokens := llm.Usage{Input: max(0, u.InputTokens+u.Calls*growth), Cached: u.CachedTokens, Output: u.OutputTokens}
		for stage := range q.policy.Models {
			// A reject that fails again also goes to the fallbacks that have been added since.
			if stage == u.Stage-first || goesOn && u.Stage == first && stage > last-first {
				q.spend(q.modelFor(stage, u.Purpose), tokens)
			}
		}
	}
}

func (q *quote) addUnanswered(textBytes int) {
	q.unanswered++
	q.spend(q.policy.Models[0].Name, llm.Usage{Input: q.promptTokens + textBytes/bytesPerToken})
}

func (q *quote) modelFor(stage int, purpose extract.Purpose) string {
	if stage == 0 && purpose == extract.Reask && q.policy.RetryModel != nil {
		return q.policy.RetryModel.Name
	}
	return q.policy.Models[stage].Name
}

func (q *quote) spend(model string, more llm.Usage) {
	u := q.usage[model]
	q.usage[model] = llm.Usage{Input: u.Input + more.Input, Cached: u.Cached + more.Cached, Output: u.Output + more.Output}
}

// total is unknown if a model that would be asked has no price.
func (q *quote) total(models map[string]config.Model) cost.Money {
	reply := usualReplyTokens
	if q.replies > 0 {
		reply = q.replyTokens / q.replies
	}
	total := cost.Zero
	for name, usage := range q.usage {
		if name == q.policy.Models[0].Name {
			usage.Output += q.unanswered * reply
		}
		total = total.Add(cost.Money{NullDecimal: models[name].Price.Cost(usage)})
	}
	return total
}
