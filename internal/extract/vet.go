package extract

import (
	"fmt"
	"math/bits"

	"winnow/internal/chat"
)

// Vet restates a response whose true meaning shows only beside the request, so
// that neither the model's gate nor the job draws the wrong lesson from it.
func (t Task) Vet(ask Ask, response chat.Response) chat.Response {
	failure := response.Failure
	switch {
	case ask.Purpose == Embed, ask.Purpose == Check:
	case failure == nil && response.Usage != nil && promptWasCut(ask, response.Usage.Input):
		response.Failure = &chat.Failure{
			Class: chat.ContextOverflow,
			Message: fmt.Sprintf("the server read only %d of about %d tokens of the prompt and did not say so; give the model a larger context",
				response.Usage.Input, ask.InputTokens()),
		}
	case failure != nil && t.raisedCap(ask) && mayBlameTheCap(response):
		// Only this document needed the larger cap, so the endpoint is not at fault.
		restated := *failure
		restated.Class, restated.Parameter = chat.ContextOverflow, ""
		response.Failure = &restated
	}
	return response
}

func (t Task) raisedCap(ask Ask) bool {
	model := t.Policy.Models[ask.Stage]
	if model.Name != ask.Model {
		model = t.Policy.reaskModel(ask.Stage)
	}
	return ask.Cap > model.MaxOutputTokens
}

func mayBlameTheCap(response chat.Response) bool {
	switch f := response.Failure; f.Class {
	case chat.BadRequest:
		return !faultsTheReply(response)
	case chat.UnsupportedParameter:
		return f.Parameter != chat.ParamOutput && f.Parameter != chat.ParamTemperature
	default:
		return false
	}
}

// promptWasCut catches a server, such as Ollama, that drops part of a long
// prompt and answers all the same. Estimates are rough, so it takes either a
// gross shortfall, or a clear one that stops just where a context would end.
func promptWasCut(ask Ask, counted int) bool {
	if counted < chat.SmallestContext {
		return false
	}
	var estimate int
	for _, m := range ask.Request(chat.Dialect{Mode: chat.Text}).Messages {
		estimate += chat.ThriftyTokens(m.Content)
	}
	nextPowerOfTwo := 1 << bits.Len(uint(counted-1))
	return counted < estimate/2 || nextPowerOfTwo-counted < 8 && counted < estimate*4/5
}
