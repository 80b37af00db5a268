package extract

import (
	"fmt"
	"math/bits"

	"winnow/internal/llm"
	"winnow/internal/task"
)

// Reclassify restates a response whose true meaning shows only beside the request, so
// that neither the model's gate nor the job draws the wrong lesson from it.
func Reclassify(t task.Task, ask CallModel, response llm.Response) llm.Response {
	failure := response.Failure
	switch {
	case ask.Purpose == Embed, ask.Purpose == HealthCheck:
	case failure == nil && response.Usage != nil && promptWasCut(ask, response.Usage.Input):
		response.Failure = &llm.Failure{
			Class: llm.ContextOverflow,
			Message: fmt.Sprintf("the server read only %d of about %d tokens of the prompt and did not say so; give the model a larger context",
				response.Usage.Input, ask.InputTokens()),
		}
	case failure != nil && raisedCap(t, ask) && mayBlameTheCap(response):
		// Only this document needed the larger cap, so the endpoint is not at fault.
		restated := *failure
		restated.Class, restated.Parameter = llm.ContextOverflow, ""
		response.Failure = &restated
	}
	return response
}

func raisedCap(t task.Task, ask CallModel) bool {
	model := t.Policy.Models[ask.Stage]
	if model.Name != ask.Model {
		model = t.Policy.ReaskModel(ask.Stage)
	}
	return ask.Cap > model.MaxOutputTokens
}

func mayBlameTheCap(response llm.Response) bool {
	switch f := response.Failure; f.Class {
	case llm.BadRequest:
		return !faultsTheReply(response)
	case llm.UnsupportedParameter:
		return f.Parameter != llm.ParamOutput && f.Parameter != llm.ParamTemperature
	default:
		return false
	}
}

// promptWasCut catches a server, such as Ollama, that drops part of a long
// prompt and answers all the same. Estimates are rough, so it takes either a
// gross shortfall, or a clear one that stops just where a context would end.
func promptWasCut(ask CallModel, counted int) bool {
	if counted < llm.SmallestContext {
		return false
	}
	var estimate int
	for _, m := range ask.Request(llm.Dialect{Mode: llm.Text}).Messages {
		estimate += llm.LowEstimate(m.Content)
	}
	nextPowerOfTwo := 1 << bits.Len(uint(counted-1))
	return counted < estimate/2 || nextPowerOfTwo-counted < 8 && counted < estimate*4/5
}
