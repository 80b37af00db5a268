package extract

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"winnow/internal/task"
)

// A call that brings no usable answer may still be billed, so it cannot be repeated
// for ever. But an outage may be the cause, so it cannot reject the document either.
// When such calls reach one of the job's limits, a person decides whether to go on.

// Wasted reports whether a call may have been billed and brought no answer. A call
// that was interrupted does not count: [crashesWorkers] bounds those.
func (a Attempt) Wasted() bool {
	return a.Billed && a.Purpose != Embed && !a.Outcome.Answered() && !slices.Contains([]Outcome{Healthy, Running, Interrupted}, a.Outcome)
}

// limitResends returns the step, unless it leads to a call that needs a person's approval.
func (j job) limitResends(step Step, part int) Step {
	h, next := j.history, Call{Part: part}
	switch step := step.(type) {
	case CallModel:
		next.Model = step.Model
	case Wait, Shelve: // the person is asked now, and not when the backoff is over
		if own := h.ofPart(part); len(own) == 0 || !own[len(own)-1].Wasted() {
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
		end.Candidate = bestCandidate(h.ofPart(0))
		return end
	}
	limit := limitReachedByWaste(j.Policy, h, next)
	if limit == "" {
		return step
	}
	e := Event{Kind: ResendEvent, Prompt: resendPrompt(h, limit)}
	if len(h.Attempts) > 0 {
		e.Attempt = h.Attempts[len(h.Attempts)-1].N
	}
	return AwaitPerson{e}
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
		if a.Part != next.Part || !wasted && !a.Outcome.Answered() {
			continue
		}
		calls, spent = calls+1, spent+a.Duration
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
	var (
		wasted int
		last   Attempt
	)
	cost := decimal.NewNullDecimal(decimal.Zero)
	for _, a := range h.Attempts {
		if a.Wasted() {
			wasted, last = wasted+1, a
			cost = decimal.NullDecimal{Decimal: cost.Decimal.Add(a.MaxCost.Decimal), Valid: cost.Valid && a.MaxCost.Valid}
		}
	}

	cause := fmt.Sprintf("%s in earlier runs brought no usable answer, and the document has reached %s.", plural(h.EarlierWasted, "send"), limit)
	if wasted > 0 {
		billed := "may have been billed"
		if cost.Valid {
			billed = "may have cost up to $" + cost.Decimal.String()
		}
		cause = fmt.Sprintf("%s brought no usable answer and %s, and the document has reached %s. The last, to %s: %s.",
			plural(wasted, "send"), billed, limit, last.Model, strings.TrimSuffix(last.Error, "."))
	}
	return cause + "\nIf the model needs more time, raise its `timeout`. " +
		"Then approve, or run `winnow resume`, to allow as many sends again. Refuse to reject the document."
}
