package extract

import (
	"fmt"
	"slices"
	"time"

	"winnow/internal/task"
)

// A reading is the attempts that give one record: for a whole document, for one part of
// a long one, or for the tie-break between parts. Every reading follows the same rules
// (ask, re-ask, fall back) and has at most one attempt running. The readings of a job
// can be in flight together.
type reading struct {
	// Task has the version that this reading is asked under.
	task.Task
	// part is the [Call.Part] of its attempts.
	part int
	doc  task.Document
	// history holds only what concerns this reading.
	history History
	// adapt turns a step of the reading into a step of its job.
	adapt func(Step) Step
}

// readings lists the readings that a document starts with.
func readings(t task.Task, doc task.Document, h History) []reading {
	if !doc.IsSplit() {
		return []reading{wholeReading(t, doc, h)}
	}
	byPart := groupByPart(h.Attempts)
	readings := make([]reading, doc.PartCount())
	for i := range readings {
		readings[i] = partReading(t, doc, i+1, byPart[i+1])
	}
	return readings
}

// readingOf returns the reading that a [Call.Part] names, if the document has it.
func readingOf(t task.Task, doc task.Document, h History, part int) (reading, bool) {
	switch {
	case !doc.IsSplit():
		return wholeReading(t, doc, h), part == 0
	case part == TieBreakPart:
		byPart := groupByPart(h.Attempts)
		return tieBreak(t, doc, merge(t.Version, doc, byPart, nil), byPart[part]), true
	case doc.HasPart(part):
		return partReading(t, doc, part, groupByPart(h.Attempts)[part]), true
	default:
		return reading{}, false
	}
}

func wholeReading(t task.Task, doc task.Document, h History) reading {
	return reading{Task: t, doc: doc, history: h, adapt: func(s Step) Step { return s }}
}

func partReading(t task.Task, doc task.Document, part int, attempts []Attempt) reading {
	return reading{
		Task: task.Task{Version: t.Version.ForParts, Policy: t.Policy}, part: part, doc: doc.Part(part), history: History{Attempts: attempts},
		adapt: func(s Step) Step { return nameReject(s, fmt.Sprintf("part %d of %d", part, doc.PartCount())) },
	}
}

// askModels returns the next step towards a record from the models, or the End that holds it.
func askModels(t task.Task, doc task.Document, h History, now Conditions) Step {
	records, step := advance(t, readings(t, doc, h), h, now)
	if step != nil {
		return step
	}
	return combine(t, doc, records, h, now)
}

// advance returns the record of every reading, or else the job's next step.
//
// A reading that waits does not hold up the later ones. A reading that is rejected, or needs
// a person, does: they get no more attempts. The earlier ones are finished first, so that the
// outcome does not depend on which reply came first.
func advance(t task.Task, readings []reading, h History, now Conditions) (records []End, _ Step) {
	var wait Step
	lifetimeCalls := h.lifetimeCalls()
	for i, r := range readings {
		switch step := limitResends(t, r.adapt(r.next(lifetimeCalls, now)), h, r.part).(type) {
		case CallModel:
			step.Part, step.Concurrent = r.part, len(readings) > 1
			return nil, step
		case Wait, Shelve, AwaitCalls:
			wait = sooner(wait, step)
		default:
			if end, ok := step.(End); ok && end.Status == Succeeded {
				records = append(records, end)
			} else if len(records) == i {
				return nil, step
			} else {
				return nil, wait
			}
		}
	}
	return records, wait
}

// sooner returns the wait that ends first. The first may be nil.
func sooner(a, b Step) Step {
	_, aRuns := a.(AwaitCalls)
	_, bRuns := b.(AwaitCalls)
	if a == nil || aRuns || !bRuns && wakeTime(b).Before(wakeTime(a)) {
		return b
	}
	return a
}

// wakeTime is when a wait ends. It is zero if that is not known, and for any other step.
func wakeTime(step Step) time.Time {
	switch step := step.(type) {
	case Wait:
		return step.Until
	case Shelve:
		return step.Until
	default:
		return time.Time{}
	}
}

// next decides the reading's own next step, given the count of its job's calls in [History.lifetimeCalls].
func (r reading) next(lifetimeCalls int, now Conditions) Step {
	attempts := withObjections(r.history.Attempts, r.history.Events)
	// What has been paid for is kept, whatever has happened to the batch since.
	if end, ok := accepted(attempts); ok {
		return end
	}
	if slices.ContainsFunc(attempts, Attempt.isRunning) {
		return AwaitCalls{}
	}
	message, err := r.Version.Render(r.doc)
	if err != nil {
		return Reject(Unreadable, err.Error())
	}

	j := job{Task: r.Task, message: message, images: r.doc.Images, attempts: attempts, history: r.history, now: now}
	j.example, j.turns = neighbourExample(r.Version, r.history), j.readTurns()
	stages := j.stages()
	if end, ok := j.exhausted(stages); ok {
		return end
	}
	if end, ok := j.overLimit(lifetimeCalls); ok {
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
