package extract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"winnow/internal/lists"
	"winnow/internal/llm"
	"winnow/internal/task"
)

// readings lists the readings that a job starts with.
func (j *job) readings() []reading {
	if !j.doc.IsSplit() {
		return []reading{j.wholeReading()}
	}
	byPart := j.ownHistory().byPart()
	readings := make([]reading, j.doc.PartCount())
	for i := range readings {
		readings[i] = j.partReading(i+1, byPart[i+1])
	}
	return readings
}

// readingOf returns the reading that a [Call.Part] names, if the job has it.
func (j *job) readingOf(part int) (reading, bool) {
	switch {
	case !j.doc.IsSplit():
		return j.wholeReading(), part == 0
	case part == SettlePart:
		return j.settleReading(j.mergeParts(nil)), true
	case j.doc.HasPart(part):
		return j.partReading(part, j.ownHistory().ofPart(part)), true
	default:
		return reading{}, false
	}
}

func (j *job) wholeReading() reading {
	r := reading{job: *j, adapt: func(s Step) Step { return s }}
	r.history = j.ownHistory()
	return r
}

func (j *job) partReading(part int, attempts []Attempt) reading {
	parts := j.doc.PartCount()
	return reading{
		job:   j.with(j.Version.ForParts, j.doc.Part(part), attempts),
		part:  part,
		adapt: func(s Step) Step { return labelReject(s, fmt.Sprintf("part %d of %d", part, parts)) },
	}
}

// tableHeader shows a part the header of its table. It is in the tail, which is
// stored, so that a call is still shown as it was sent when headers are found differently.
func (r *reading) tableHeader() []llm.Message {
	if r.doc.Header == "" {
		return nil
	}
	const notice = "This part goes on with a table. Its first lines are repeated here to show what the columns mean. " +
		"They belong to an earlier part, so list no item from them.\n"
	return []llm.Message{{Role: beforeDocument, Content: notice + strings.TrimSuffix(r.doc.Header, "\n")}}
}

// with returns the job as a reading sees it that has its own version, document and attempts.
func (j *job) with(v *task.Version, doc task.Document, attempts []Attempt) job {
	seen := *j
	seen.Version, seen.doc, seen.history = v, doc, History{Attempts: attempts}
	return seen
}

// labelReject says in a reject which reading it came from. It leaves any other step as it is.
func labelReject(step Step, label string) Step {
	end, ok := step.(End)
	if !ok || end.Status != Rejected {
		return step
	}
	// A model that declines a part has failed to read it. Taking that for an empty part could lose the items of a list.
	if end.Reason == NotInDocument {
		end.Reason = InvalidOutput
	}
	end.Error, end.Candidate = label+": "+end.Error, nil
	return end
}

// advance returns the record of every reading, or else the job's next step.
//
// A reading that waits does not hold up the later ones, unless its last call brought no answer: the
// others would probably be wasted too. A reading that is rejected, or needs a person, also holds them up.
// The earlier ones are finished first, so that the outcome does not depend on which reply came first.
func (j *job) advance(readings []reading) (records []End, _ Step) {
	var wait Step
	lifetimeCalls := j.history.lifetimeCalls()
	for i := range readings {
		r := &readings[i]
		switch step := j.limitResends(r.adapt(r.next(lifetimeCalls)), r.part).(type) {
		case CallModel:
			if !j.mayRunAnother(lifetimeCalls, len(readings)-len(records)) {
				return nil, sooner(wait, AwaitCalls{})
			}
			r.label(&step.Call)
			step.Concurrent = len(readings) > 1
			return nil, step
		case Wait, Shelve, AwaitCalls:
			if wait = sooner(wait, step); r.isFailing() {
				return nil, wait
			}
		default:
			end, ok := succeeded(step)
			if !ok {
				return nil, cmp.Or(wait, step)
			}
			records = append(records, end)
		}
	}
	return records, wait
}

// mayRunAnother keeps so few calls in flight that, if all of them were wasted,
// limits.lifetime.calls would still leave one call for each unfinished reading.
func (j *job) mayRunAnother(lifetimeCalls, unfinished int) bool {
	limit := j.Policy.Limits.LifetimeCalls
	if limit == 0 || !slices.ContainsFunc(j.history.Attempts, Attempt.isAwaited) {
		return true
	}
	used := lifetimeCalls + j.history.EarlierWasted + lists.Count(j.history.Attempts, Attempt.Wasted)
	return used+unfinished < limit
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
