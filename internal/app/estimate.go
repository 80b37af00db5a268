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
	// imageBytes is the length of a text that costs as much as an image.
	imageBytes = llm.TypicalImageTokens * bytesPerToken
	// usualReplyTokens stands in when no document of an estimate has ever been answered.
	usualReplyTokens = 200
)

// estimate adds up what some documents will cost if each goes as it went before, at today's prices.
type estimate struct {
	policy task.Policy
	// identities are those of the policy's models in the config.
	identities []string
	// promptTokens is the size of the part of the prompt that is the same for every document.
	promptTokens int
	// exampleBytes is the typical size of the examples that a document is shown from the pool.
	exampleBytes int

	usage map[callKind]llm.Usage
	// unanswered counts the readings with no reply to go by. Each is taken to need one reply of the usual length.
	unanswered           map[callKind]int
	replies, replyTokens int

	// answered holds the jobs that are counted. With a cache, a record and its copies cost one answer between them.
	answered map[int64]bool
}

// callKind groups the calls that have the same rates.
type callKind struct {
	model string
	// promptTokens is rounded up to thousands.
	promptTokens int
}

func (r *Run) newEstimate(t task.Task) *estimate {
	return &estimate{
		policy: t.Policy, identities: r.setup().Models, promptTokens: promptTokens(t),
		usage: map[callKind]llm.Usage{}, unanswered: map[callKind]int{}, answered: map[int64]bool{},
	}
}

func promptTokens(t task.Task) int {
	return extract.Probe(t, t.Policy.Models[0].Name).InputTokens()
}

// add counts a document of some size, by how it went before, when the prompt had oldPromptTokens.
func (e *estimate) add(p report.Precedent, textBytes, oldPromptTokens int) {
	if !e.isNew(p) {
		return
	}
	var calls []report.Usage
	for _, u := range p.Usage {
		if semantic := e.policy.SemanticCache(); u.Purpose == extract.Embed && semantic != nil {
			e.spend(semantic.Model.Name, u.Calls, llm.Usage{Input: u.InputTokens})
		} else if u.Purpose != extract.Embed && u.Reading == task.LeadReading {
			calls = append(calls, u)
		}
	}
	growth := e.promptTokens - oldPromptTokens + (textBytes-p.TextBytes+e.exampleBytes-p.ExampleBytes)/bytesPerToken
	e.addReaders(p, textBytes, growth, false)
	if calls == nil {
		e.addUnanswered(e.policy.Models[0].Name, textBytes)
		return
	}

	// Models that were down are asked this time, so the first stage that answered counts as the first.
	byStage := func(a, b report.Usage) int { return cmp.Compare(a.Stage, b.Stage) }
	first, last := slices.MinFunc(calls, byStage).Stage, slices.MaxFunc(calls, byStage).Stage
	reachesFallbacks := e.policy.FallbackOnInvalid && p.Reason == extract.InvalidOutput || p.Reason == extract.Refused
	for _, u := range calls {
		e.replies, e.replyTokens = e.replies+u.Calls, e.replyTokens+u.OutputTokens
		for stage := range e.policy.Models {
			// A reject that fails again also goes to the fallbacks that have been added since.
			if stage == u.Stage-first || reachesFallbacks && u.Stage == first && stage > last-first {
				e.spend(e.modelFor(stage, u.Purpose), u.Calls, grown(u, growth))
			}
		}
	}
}

// addGrowth counts a document that is asked for some fields alone, once by each model that always reads it. Its first calls, under
// an old version, show how that model counts tokens, and how much it writes beside the record, such as reasoning.
func (e *estimate) addGrowth(p report.Precedent, old, now *task.Version, doc task.Document) {
	if !e.isNew(p) {
		return
	}
	growth := doc.Growth
	input, calls := extract.FirstInput(task.Task{Version: now, Policy: e.policy}, doc)
	doc.Growth = nil
	oldInput, _ := extract.FirstInput(task.Task{Version: old, Policy: e.policy}, doc)
	oldInput += p.ExampleBytes / bytesPerToken
	for _, n := range e.policy.Readings() {
		usage := llm.Usage{Input: input, Output: growth.AnswerTokens()}
		for _, u := range p.Usage {
			if u.Reading == n && (u.Purpose == extract.First || u.Purpose == extract.Reader) {
				usage.Input = input * calls * u.InputTokens / u.Calls / oldInput
				usage.Output += max(0, calls*u.OutputTokens/u.Calls-llm.EstimateTokens(string(growth.Before)))
			}
		}
		if n != task.TieBreakReading {
			e.spend(e.policy.ForReading(n).Models[0].Name, calls, usage)
		}
	}
}

// isNew notes a job, and reports false if a cache will answer it with another that is counted.
func (e *estimate) isNew(p report.Precedent) bool {
	if e.policy.Cache == nil {
		return true
	}
	original := cmp.Or(p.Source, p.Job)
	defer func() { e.answered[original] = true }()
	return !e.answered[original]
}

// grown is some usage with so many more input tokens in each call.
func grown(u report.Usage, growth int) llm.Usage {
	tokens := u.Tokens()
	tokens.Input = max(0, tokens.Input+u.Calls*growth)
	return tokens
}

// addMissingReadings counts a document that keeps its stored replies.
func (e *estimate) addMissingReadings(p report.Precedent) { e.addReaders(p, p.TextBytes, 0, true) }

// addReaders counts a document's readings other than the lead's. A reader that is new to it is taken to need what the
// lead's first model did. Unless all the readers are as they were, nothing says that they will agree, so the tie-break counts too.
func (e *estimate) addReaders(p report.Precedent, textBytes, growth int, keepsReplies bool) {
	readings, same := e.policy.Readings()[1:], sameReaders(p.Models, e.policy, e.identities)
	for _, n := range readings {
		like := task.LeadReading
		if slices.Contains(same, n) && (n != task.TieBreakReading || len(same) == len(readings)) {
			like = n
		}
		model := e.policy.ForReading(n).Models[0].Name
		calls := slices.DeleteFunc(slices.Clone(p.Usage), func(u report.Usage) bool { return u.Reading != like || u.Stage != 0 })
		switch {
		case like == n && keepsReplies:
		case like != n && len(calls) == 0:
			e.addUnanswered(model, textBytes)
		default:
			for _, u := range calls {
				e.spend(model, u.Calls, grown(u, growth))
			}
		}
	}
}

func (e *estimate) addUnanswered(model string, textBytes int) {
	e.unanswered[e.spend(model, 1, llm.Usage{Input: e.promptTokens + (textBytes+e.exampleBytes)/bytesPerToken})]++
}

func (e *estimate) modelFor(stage int, purpose extract.Purpose) string {
	if stage == 0 && purpose == extract.Reask && e.policy.RetryModel != nil {
		return e.policy.RetryModel.Name
	}
	return e.policy.Models[stage].Name
}

func (e *estimate) spend(model string, calls int, more llm.Usage) callKind {
	kind := callKind{model, (more.Input/calls + 999) / 1000 * 1000}
	u := e.usage[kind]
	e.usage[kind] = llm.Usage{
		Input: u.Input + more.Input, Cached: u.Cached + more.Cached, CacheWrite: u.CacheWrite + more.CacheWrite, Output: u.Output + more.Output,
	}
	return kind
}

// total is unknown if a model that would be asked has no price.
func (e *estimate) total(models map[string]config.Model) cost.Money {
	reply := usualReplyTokens
	if e.replies > 0 {
		reply = e.replyTokens / e.replies
	}
	total := cost.Zero
	for kind, usage := range e.usage {
		usage.Output += e.unanswered[kind] * reply
		price := models[kind.model].Price
		if models[kind.model].Batch != nil {
			price = price.InBatch()
		}
		total = total.Add(price.Likely(usage, kind.promptTokens))
	}
	return total
}
