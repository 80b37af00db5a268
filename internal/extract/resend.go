package extract

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"winnow/internal/lists"
	"winnow/internal/task"
)

// A call that brings no usable answer may still be billed, so it cannot be repeated
// for ever. But an outage may be the cause, so it cannot reject the document either.
// When such calls reach one of the job's limits, a person decides whether to go on.

// Wasted reports whether a call may have been billed and brought no answer. A call
// that was interrupted does not count: [crashesWorkers] bounds those.
func (a Attempt) Wasted() bool {
	return a.Billed && a.Purpose != Embed && !a.Outcome.Answered() && !slices.Contains([]Outcome{Healthy, Running, Interrupted, Late}, a.Outcome)
}

// limitResends returns the step, unless it leads to a call that needs a person's approval.
func (j *job) limitResends(step Step, part int) Step {
	h, next := j.history, Call{Reading: j.reader, Part: part}
	switch step := step.(type) {
	case CallModel:
		next.Model = step.Model
	case Wait, Shelve: // the person is asked now, and not when the backoff is over
		if !lastOrZero(j.ownHistory().ofPart(part)).Wasted() {
			return step
		}
	default:
		return step
	}

	switch asked := lastOf(h.Events, ResendEvent); asked.Result {
	case Unanswered:
		return AwaitPerson{asked}
	case Denied:
		cause, _, _ := strings.Cut(asked.Prompt, "\n")
		end := Reject(ProviderError, cause+" Further sends were refused by "+asked.personAndReason())
		end.Candidate = bestCandidate(j.ownHistory().ofPart(0))
		return end
	}
	limit := limitReachedByWaste(j.Policy, h, next)
	if limit == "" {
		return step
	}
	return AwaitPerson{Event{Kind: ResendEvent, Attempt: lastOrZero(h.Attempts).N, Prompt: resendPrompt(h, limit)}}
}

// limitReachedByWaste names the limit that leaves no room for the next call once the
// wasted calls since the last approval are counted too, or returns "".
func limitReachedByWaste(p task.Policy, h History, next Call) string {
	var (
		// ofJob counts the wasted calls of the whole job. The others are about the next call's reading.
		ofJob, calls, toModel int
		spent                 time.Duration
	)
	approval := lastOf(h.Events, ResendEvent)
	if approval.Result != Approved {
		ofJob = h.EarlierWasted
	}
	for _, a := range h.Attempts {
		wasted := a.Wasted() && a.N > approval.Attempt
		if wasted {
			ofJob++
		}
		if a.Reading != next.Reading || a.Part != next.Part || !wasted && !a.Outcome.Answered() {
			continue
		}
		calls, spent = calls+1, spent+a.timeInCall()
		if wasted && a.Model == next.Model {
			toModel++
		}
	}

	switch l := p.Limits; {
	case ofJob == 0:
		return ""
	case reached(h.lifetimeCalls()+ofJob, l.LifetimeCalls):
		return "limits.lifetime.calls"
	case reached(calls, l.Calls):
		return "limits.calls"
	case reached(calls, l.Steps):
		return "limits.steps"
	case reached(spent, l.Time) && toModel >= max(1, p.Backoff.Tries):
		// One long timeout could use up the time, so each model first gets its full number of tries.
		return "limits.time"
	default:
		return ""
	}
}

// resendPrompt gives the cause on its first line, and what to do on the second.
func resendPrompt(h History, limit string) string {
	cause := fmt.Sprintf("%s in earlier runs brought no usable answer, and the document has reached %s.", plural(h.EarlierWasted, "send"), limit)
	if wasted := lists.Filter(h.Attempts, Attempt.Wasted); wasted != nil {
		last := lastOrZero(wasted)
		cause = fmt.Sprintf("%s brought no usable answer and %s, and the document has reached %s. The last, to %s: %s.",
			plural(len(wasted), "send"), describeCost(wasted), limit, last.Model, strings.TrimSuffix(last.Error, "."))
	}
	return cause + "\nIf the model needs more time, raise its `timeout`. " +
		"Then approve, or run `winnow resume`, to allow as many sends again. Refuse to reject the document."
}

func describeCost(wasted []Attempt) string {
	var most decimal.Decimal
	for _, a := range wasted {
		if !a.MaxCost.Valid {
			return "may have been billed"
		}
		most = most.Add(a.MaxCost.Decimal)
	}
	return "may have cost up to $" + most.String()
}
