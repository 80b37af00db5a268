package extract

import (
	"slices"

	"winnow/internal/llm"
)

// Next decides the next step of a job. A record comes from a cache or else from the
// models, and then goes to the checker and to a person if the task asks for them.
//
// The history may hold any number of [Running] attempts. While it holds one, the step
// is [Ask] or [AwaitCalls], so a job never leaves its worker with a call in flight.
func Next(task Task, doc Document, history History, now Conditions) Step {
	doc = task.Version.Divide(doc)
	step := task.limitResends(task.consultCaches(doc, history, now), history, 0)
	if step == nil {
		step = task.askModels(doc, history, now)
	}
	if _, asks := step.(Ask); !asks && slices.ContainsFunc(history.Attempts, Attempt.isRunning) {
		return AwaitCalls{Until: wakeTime(step)}
	}
	if end, ok := step.(End); ok && end.Status == Succeeded {
		return task.verifyAndReview(doc, end, history, now)
	}
	return step
}

// halt is the step that the batch's state forces on a job with work left, or nil.
func (c Conditions) halt() Step {
	switch c.Batch {
	case BatchCancelled:
		return End{Status: Cancelled}
	case BatchParked:
		return Park{}
	default:
		return nil
	}
}

// job is the input of one decision.
type job struct {
	Task
	// message is the document as the model sees it, and example what the semantic cache adds.
	message string
	example []llm.Message
	images  []llm.Image
	// attempts are the history's, with the objections to their records.
	attempts []Attempt
	turns    []turn
	history  History
	now      Conditions
}
