// Package extract decides what happens next to one document.
//
// [Next] maps a task, a document and its [History] to one [Step]. Every retry,
// fallback, limit, tool call and question is a case of it, and a job that is delivered
// again after a crash is the same function on its stored history. The package does
// no I/O and reads no clock: time and chance arrive in [Conditions].
package extract

import (
	"slices"

	"winnow/internal/llm"
	"winnow/internal/task"
)

// Next decides the next step of a job. A record comes from a cache or else from the
// models, and then goes to the checker and to a person if the task asks for them.
//
// The history may hold any number of [Running] attempts. While it holds one, the step
// is [CallModel] or [AwaitCalls], so a job never leaves its worker with a call in flight.
func Next(t task.Task, doc task.Document, history History, now Conditions) Step {
	doc = t.Version.Divide(doc)
	step := limitResends(t, consultCaches(t, doc, history, now), history, 0)
	if step == nil {
		step = askModels(t, doc, history, now)
	}
	if _, asks := step.(CallModel); !asks && slices.ContainsFunc(history.Attempts, Attempt.isRunning) {
		return AwaitCalls{Until: wakeTime(step)}
	}
	if end, ok := step.(End); ok && end.Status == Succeeded {
		return verifyAndReview(t, doc, end, history, now)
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
	task.Task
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
