package extract

import (
	"strings"

	"winnow/internal/llm"
)

const (
	// framingTokens covers the fixed words and the extra messages of a re-ask or a second opinion.
	framingTokens = 512
	// retokenizing is how many tokens one model may count for each that another wrote.
	retokenizing = 3
)

// Bound is the size of a request that a document may need.
type Bound struct {
	Model         string
	Input, Output int
}

// WorstCase lists the largest requests that could be answered for a document,
// were every reply to run to its cap, before [Limits.Calls] is applied. A re-ask
// that either of two models may take is listed for both. Meta is not counted.
func (t Task) WorstCase(text string) []Bound {
	if prompt := t.Version.Prompt; prompt != "" {
		text = prompt + strings.Repeat(text, strings.Count(prompt, ".Document"))
	}
	var bounds []Bound
	for stage, own := range t.Policy.Models {
		// No mode sends more than the one that sends the schema twice.
		opening := Ask{form: t.form(stage), message: text}.Request(llm.Dialect{Mode: llm.JSONSchema}).MaxInput()
		if t.Policy.SecondOpinion {
			opening += framingTokens + maxDoubtBytes
		}
		if t.Policy.semantic() != nil {
			opening += framingTokens + 2*MaxNeighbourBytes
		}
		reply := t.Policy.largestCap(own, stage, 0)
		if t.Version.HasTools() {
			opening += t.toolBound(reply)
			for range t.Policy.Limits.Calls {
				bounds = append(bounds, Bound{own.Name, opening + reply + framingTokens + maxProblemBytes, reply})
			}
		}
		bounds = append(bounds, Bound{own.Name, opening, reply})

		takers, echo := []Model{own}, 1
		if retry := t.Policy.reaskModel(stage); retry.Name != own.Name {
			takers, echo = append(takers, retry), retokenizing
		}
		for range t.Policy.MaxRetries {
			previous := reply
			for _, model := range takers {
				bound := Bound{model.Name, opening + echo*previous + framingTokens + maxProblemBytes, t.Policy.largestCap(model, stage, previous)}
				bounds, reply = append(bounds, bound), max(reply, bound.Output)
			}
		}
	}
	return bounds
}

// toolBound is the most that tools add to a request: their descriptions, every reply that calls them, and their results.
func (t Task) toolBound(reply int) int {
	largest := 0
	for _, d := range t.Version.Tools {
		largest = max(largest, t.Policy.Tools[d.Name].MaxResultBytes)
	}
	limits := t.Policy.Limits
	return llm.Request{Functions: t.functions()}.MaxInput() + limits.Calls*(reply+framingTokens) + limits.Tools.All*largest
}

// largestCap bounds a model's cap in a stage whose replies so far had at most
// previous. If it serves another stage too, it may have been cut off there.
func (p Policy) largestCap(model Model, stage, previous int) int {
	for other, own := range p.Models {
		if other != stage && (own.Name == model.Name || p.reaskModel(other).Name == model.Name) {
			return maxCapGrowth * model.MaxOutputTokens
		}
	}
	return model.capAfter(previous)
}
