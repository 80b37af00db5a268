package extract

import (
	"strings"

	"winnow/internal/llm"
	"winnow/internal/task"
)

const (
	// framingTokens covers the fixed words and the extra messages of a re-ask or a second opinion.
	framingTokens = 512
	// retokenizing is how many tokens one model may count for each that another wrote.
	retokenizing = 3
)

// RequestSize is the size of a request that a document may need.
type RequestSize struct {
	Model         string
	Input, Output int
}

// WorstCase lists the largest requests that could be answered for a document,
// were every reply to run to its cap, before [task.Limits.Calls] is applied. A re-ask
// that either of two models may take is listed for both. Meta is not counted.
func WorstCase(t task.Task, text string) []RequestSize {
	if prompt := t.Version.Prompt; prompt != "" {
		text = prompt + strings.Repeat(text, strings.Count(prompt, ".Document"))
	}
	var bounds []RequestSize
	for stage, own := range t.Policy.Models {
		// No mode sends more than the one that sends the schema twice.
		opening := CallModel{prompt: t.Prompt(stage), message: text}.Request(llm.Dialect{Mode: llm.JSONSchema}).MaxInput()
		if t.Policy.SecondOpinion {
			opening += framingTokens + maxDoubtBytes
		}
		if t.Policy.SemanticCache() != nil {
			opening += framingTokens + 2*maxNeighbourBytes
		}
		reply := largestCap(t.Policy, own, stage, 0)
		if t.Version.HasTools() {
			opening += toolBound(t, reply)
			for range t.Policy.Limits.Calls {
				bounds = append(bounds, RequestSize{own.Name, opening + reply + framingTokens + maxProblemBytes, reply})
			}
		}
		bounds = append(bounds, RequestSize{own.Name, opening, reply})

		takers, echo := []task.Model{own}, 1
		if retry := t.Policy.ReaskModel(stage); retry.Name != own.Name {
			takers, echo = append(takers, retry), retokenizing
		}
		for range t.Policy.MaxRetries {
			previous := reply
			for _, model := range takers {
				bound := RequestSize{model.Name, opening + echo*previous + framingTokens + maxProblemBytes, largestCap(t.Policy, model, stage, previous)}
				bounds, reply = append(bounds, bound), max(reply, bound.Output)
			}
		}
	}
	return bounds
}

// toolBound is the most that tools add to a request: their descriptions, every reply that calls them, and their results.
func toolBound(t task.Task, reply int) int {
	largest := 0
	for _, d := range t.Version.Tools {
		largest = max(largest, t.Policy.Tools[d.Name].MaxResultBytes)
	}
	limits := t.Policy.Limits
	return llm.Request{Functions: t.Functions()}.MaxInput() + limits.Calls*(reply+framingTokens) + limits.Tools.All*largest
}

// largestCap bounds a model's cap in a stage whose replies so far had at most
// previous. If it serves another stage too, it may have been cut off there.
func largestCap(p task.Policy, model task.Model, stage, previous int) int {
	for other, own := range p.Models {
		if other != stage && (own.Name == model.Name || p.ReaskModel(other).Name == model.Name) {
			return maxCapGrowth * model.MaxOutputTokens
		}
	}
	return capAfter(model, previous)
}
