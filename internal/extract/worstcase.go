package extract

import (
	"strings"

	"winnow/internal/llm"
	"winnow/internal/task"
)

const (
	// framingTokens covers the fixed words and the extra messages of a re-ask or a second opinion.
	framingTokens = 512
	// exampleFramingTokens covers what a chat template and an output mode put around an example.
	exampleFramingTokens = 64
	// maxTokenRatio is how many tokens one model may count for each token that another wrote.
	maxTokenRatio = 3
)

// RequestSize is the size of a request that a document may need.
type RequestSize struct {
	// Reading is as in [Call].
	Reading       int
	Model         string
	Input, Output int
}

// WorstCase lists the largest requests that could be answered for a document,
// if every reply ran to its cap, before [task.Limits.Calls] is applied. A re-ask
// that either of two models may take is listed for both. Meta is not counted.
func WorstCase(t task.Task, text string) (sizes []RequestSize) {
	for _, n := range t.Policy.Readings() {
		for _, size := range worstCaseOfReading(task.Task{Version: t.Version, Policy: t.Policy.ForReading(n)}, text) {
			if size.Reading = n; n == task.LeadReading && t.Version.Verify {
				size.Input += maxCombinedTokens(t.Policy)
			}
			sizes = append(sizes, size)
		}
	}
	return sizes
}

// maxCombinedTokens is the most that the readers' values add to a record that the checker sends back to the lead.
func maxCombinedTokens(p task.Policy) (tokens int) {
	for _, m := range p.Readers.All() {
		tokens += maxTokenRatio * maxCapGrowth * m.MaxOutputTokens
	}
	return tokens
}

func worstCaseOfReading(t task.Task, text string) []RequestSize {
	if prompt := t.Version.Prompt; prompt != "" {
		text = prompt + strings.Repeat(text, strings.Count(prompt, ".Document"))
	}
	var sizes []RequestSize
	for stage, own := range t.Policy.Models {
		// No mode sends more than the one that sends the schema twice.
		first := CallModel{prompt: t.Prompt(stage), message: text}.Request(llm.Dialect{Mode: llm.JSONSchema}).MaxInput()
		if t.Policy.SecondOpinion {
			first += framingTokens + maxQuoteBytes
		}
		if t.Policy.SemanticCache() != nil {
			first += framingTokens + 2*maxNeighbourBytes
		}
		if n := t.Version.Nearest; n > 0 && !t.UsesSimpleSchema(stage) {
			first += task.MaxSelectionBytes + n*exampleFramingTokens
		}
		reply := largestCap(t.Policy, own, stage, 0)
		if t.Version.HasTools() {
			first += maxToolTokens(t, reply)
			for range t.Policy.Limits.Calls {
				sizes = append(sizes, RequestSize{task.LeadReading, own.Name, first + reply + framingTokens + maxProblemBytes, reply})
			}
		}
		sizes = append(sizes, RequestSize{task.LeadReading, own.Name, first, reply})

		models, ratio := []task.Model{own}, 1
		if retry := t.Policy.ReaskModel(stage); retry.Name != own.Name {
			models, ratio = append(models, retry), maxTokenRatio
		}
		for range t.Policy.MaxRetries {
			previous := reply
			for _, model := range models {
				size := RequestSize{task.LeadReading, model.Name, first + ratio*previous + framingTokens + maxProblemBytes, largestCap(t.Policy, model, stage, previous)}
				sizes, reply = append(sizes, size), max(reply, size.Output)
			}
		}
	}
	return sizes
}

// maxToolTokens is the most that tools add to a request: their descriptions, every reply that calls them, and their results.
func maxToolTokens(t task.Task, reply int) int {
	largest := 0
	for _, d := range t.Version.Tools {
		largest = max(largest, t.Policy.Tools[d.Name].MaxResultBytes)
	}
	limits := t.Policy.Limits
	return llm.Request{Functions: t.Functions()}.MaxInput() + limits.Calls*(reply+framingTokens) + limits.Tools.All*largest
}

// largestCap bounds a model's cap in a stage whose replies so far had at most previous
// tokens. If the model serves another stage too, it may have been cut off there.
func largestCap(p task.Policy, model task.Model, stage, previous int) int {
	for other, own := range p.Models {
		if other != stage && (own.Name == model.Name || p.ReaskModel(other).Name == model.Name) {
			return maxCapGrowth * model.MaxOutputTokens
		}
	}
	return raisedCap(model, previous)
}
