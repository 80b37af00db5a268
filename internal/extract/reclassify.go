package extract

import (
	"fmt"
	"math/bits"

	"winnow/internal/llm"
	"winnow/internal/task"
)

// Reclassify corrects the class of a response whose meaning shows only when it is compared with
// the call. Otherwise the rate limiter or the job would draw the wrong conclusion from it.
func Reclassify(t task.Task, call CallModel, response llm.Response) llm.Response {
	failure := response.Failure
	switch {
	case call.Purpose == Embed, call.Purpose == HealthCheck:
	case failure == nil && response.Usage != nil && promptWasTruncated(call, response.Usage.Input):
		response.Failure = &llm.Failure{
			Class: llm.ContextOverflow,
			Message: fmt.Sprintf("the server read only %d of about %d tokens of the prompt and did not say so; give the model a larger context",
				response.Usage.Input, call.InputTokens()),
		}
	case failure != nil && call.Cap > t.Policy.Model(call.Model).MaxOutputTokens && mayBlameTheCap(response):
		// Only this document needed the larger cap, so the endpoint is not at fault.
		changed := *failure
		changed.Class, changed.Parameter = llm.ContextOverflow, ""
		response.Failure = &changed
	}
	return response
}

func mayBlameTheCap(response llm.Response) bool {
	switch f := response.Failure; f.Class {
	case llm.BadRequest:
		return !providerRejectedReply(response)
	case llm.UnsupportedParameter:
		return f.Parameter != llm.ParamOutput && f.Parameter != llm.ParamTemperature
	default:
		return false
	}
}

// promptWasTruncated catches a server, such as Ollama, that drops part of a long
// prompt and answers all the same. Estimates are rough, so the count of tokens
// must be either far too low, or clearly too low and just under a usual size of context.
func promptWasTruncated(call CallModel, counted int) bool {
	if counted < llm.SmallestContext {
		return false
	}
	var estimate int
	for _, m := range call.Request(llm.Dialect{Mode: llm.Text}).Messages {
		estimate += llm.LowEstimate(m.Content)
	}
	nextPowerOfTwo := 1 << bits.Len(uint(counted-1))
	return counted < estimate/2 || nextPowerOfTwo-counted < 8 && counted < estimate*4/5
}
