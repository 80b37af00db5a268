// Package extract decides what happens next to one document.
//
// [Next] maps a task, a document and its [History] to one [Step]. Every retry, fallback,
// limit, tool call and question is a case of it. A job that is delivered again after a
// crash needs no code of its own: it is the same function on its stored history. The
// package does no I/O and reads no clock: time and chance arrive in [Conditions].
//
// The decision has three levels:
//
//   - A job (next.go) gets a record from a cache or from its readings, and has it verified.
//   - A reading (reading.go) gets one record from the models, for the document or for a part of it.
//     The readings of a job can be in flight together, and combine.go makes one record of theirs.
//     With readers (readers.go), all of that is done once for each, and vote.go combines the results.
//   - A stage (stage.go) is one model's share of a reading: a first call, and then re-asks.
//     The later stages are the fallbacks, and route.go chooses the stage that calls next.
//
// A record whose schema has grown (growth.go) goes the same way, under a version that asks for the new fields alone.
package extract

import (
	"slices"

	"winnow/internal/task"
)

// job is the input of one decision. It and [reading] are large, so their methods take pointers: copies
// in every frame would double the stack of each of the thousands of jobs that a worker holds.
type job struct {
	task.Task
	// doc has been divided into parts.
	doc     task.Document
	history History
	now     Conditions
	// reader is the [Call.Reading] whose view of the job this is.
	reader int
}

func newJob(t task.Task, doc task.Document, history History, now Conditions) job {
	now.Live = now.Live || doc.Live || history.personHasAnswered()
	if growing, err := t.Version.Growing(doc.Growth); err == nil { // else keptRecord ends the job
		t.Version = growing
	}
	return job{Task: t, doc: t.Version.Divide(doc), history: history, now: now}
}

// Next decides the next step of a job.
//
// The history may hold any number of [Running] attempts. While one of them is live, the step is [CallModel] or
// [AwaitCalls], so a job never leaves its worker with a call in flight. For those in a provider batch, see tier.go.
func Next(t task.Task, doc task.Document, history History, now Conditions) Step {
	j := newJob(t, doc, history, now)
	step := j.keptRecord()
	if step == nil {
		step = j.rejectUnseenScan()
	}
	if step == nil {
		step = j.recordFromCaches()
	}
	if step == nil {
		if step = j.recordFromModels(); j.needsExamples(step) {
			return LookUpExamples{}
		}
	}
	if _, calls := step.(CallModel); !calls && slices.ContainsFunc(history.Attempts, Attempt.isAwaited) {
		if slices.ContainsFunc(history.Attempts, Attempt.isRunningLive) {
			return AwaitCalls{Until: wakeTime(step)}
		}
		return j.awaitBatch(step)
	}
	if end, ok := succeeded(step); ok {
		return j.verifyAndReview(end)
	}
	return step
}

// rejectUnseenScan returns nil unless the document has a scan that no model will be sent.
func (j *job) rejectUnseenScan() Step {
	if err := j.Version.CheckScans(&j.doc); err != nil {
		return Reject(Unreadable, err.Error())
	}
	return nil
}

// recordFromModels returns the End that holds the models' record, or else the next step towards it.
func (j *job) recordFromModels() Step {
	if j.Policy.Readers != nil {
		return j.recordFromReaders()
	}
	records, step := j.advance(j.readings())
	if step != nil {
		return step
	}
	return j.combine(records)
}
