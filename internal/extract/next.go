package extract

import "winnow/internal/llm"

// Next decides the next step of a job. A record comes from a cache or else from
// the models, and is the job's once the checker and a person have had their say.
func Next(task Task, doc Document, history History, now Conditions) Step {
	doc = task.Version.Divide(doc)
	step := task.consultCaches(doc, history, now)
	switch {
	case step != nil:
	case doc.isSplit():
		step = task.limitLifetime(nextOfParts(task, doc, history.Attempts, now), history)
	default:
		step = nextOfWhole(task, doc, history, now)
	}
	if end, ok := step.(End); ok && end.Status == Succeeded {
		return task.verifyAndReview(doc, end, history, now)
	}
	return task.limitResends(step, history)
}

// nextOfWhole decides how to get a record from the models for a text that fits one request.
func nextOfWhole(task Task, doc Document, history History, now Conditions) Step {
	attempts := withObjections(history.Attempts, history.Events)
	// What has been paid for is kept, whatever has happened to the batch since.
	if end, ok := accepted(attempts); ok {
		return end
	}
	message, err := task.Version.Render(doc)
	if err != nil {
		return Reject(Unreadable, err.Error())
	}

	j := job{Task: task, message: message, images: doc.Images, attempts: attempts, history: history, now: now}
	j.example, j.turns = task.Version.neighbourExample(history), j.readTurns()
	stages := j.stages()
	if end, ok := j.exhausted(stages); ok {
		return end
	}
	if end, ok := j.overLimit(); ok {
		return end
	}
	if end, ok := j.killsWorkers(); ok {
		return end
	}
	if step := now.halt(); step != nil {
		return step
	}
	if step := j.nextToolStep(); step != nil {
		return step
	}
	return j.route(stages)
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
