package extract

import (
	"time"

	"winnow/internal/lists"
	"winnow/internal/llm"
	"winnow/internal/task"
)

// probeDelay makes a job that has failed wait a little longer for a model that is down. A job
// that has not failed then tries the model first, and its result says more about the model.
const probeDelay = 100 * time.Millisecond

// route chooses among the stages that have a call ready, and says when to send it.
func (r *reading) route(stages []stage) Step {
	open := lists.Filter(stages, func(s stage) bool { return s.gaveUp == nil })
	pastFirstModel := len(open) < len(stages) || open[0].next.Model != r.Policy.Models[0].Name || r.reader == task.TieBreakReading
	if !r.Policy.FallbackOnUnavailable && !r.isSlow(open[0]) {
		open = open[:1]
	}

	var best *stage
	for i, s := range open {
		if !r.now.isDown(s.next.Model) && (best == nil || r.prefers(s, *best)) {
			best = &open[i]
		}
	}
	if best == nil {
		return r.waitForModel(open, pastFirstModel)
	}
	return r.now.notBefore(r.readyAt(*best), *best.next)
}

// prefers reports whether a later stage should go before an earlier one. Stages take turns of
// [task.Backoff.Tries] failed calls each, and a stage whose model has already replied keeps the job.
func (r *reading) prefers(later, earlier stage) bool {
	if a, b := r.mustWaitLong(later), r.mustWaitLong(earlier); a != b {
		return b
	}
	if a, b := r.isSlow(later), r.isSlow(earlier); a != b {
		return b
	}
	if a, b := r.turnsUsed(later), r.turnsUsed(earlier); a != b {
		return a < b
	}
	return len(later.answers) > 0 || later.calledTools
}

// mustWaitLong reports whether a failed call has left a stage with more than [longWait] to wait.
func (r *reading) mustWaitLong(s stage) bool {
	return len(s.failures) > 0 && r.readyAt(s).Sub(r.now.Now) > longWait
}

func (r *reading) isSlow(s stage) bool { return reached(s.spent, r.Policy.Models[s.index].TimeLimit) }

func (r *reading) turnsUsed(s stage) int { return len(s.tries()) / max(1, r.Policy.Backoff.Tries) }

// readyAt is the earliest time for a stage's next call.
func (r *reading) readyAt(s stage) time.Time {
	if len(s.failures) == 0 {
		if last, ok := s.lastAnswer(); ok && !s.calledTools && r.Policy.RetryDelay > 0 {
			return last.ended().Add(r.Policy.RetryDelay)
		}
		return time.Time{}
	}

	last := lastOrZero(s.failures)
	switch {
	case last.Outcome.countsInBackoff():
		return last.ended().Add(max(r.Policy.Backoff.Delay(len(s.tries()), r.now.Random), last.RetryAfter))
	case last.Outcome.is(llm.RateLimited) && last.RetryAfter <= longWait:
		// The rate limiter waits too, but it forgets that when its worker stops.
		return last.ended().Add(last.RetryAfter)
	default:
		return time.Time{}
	}
}

// waitForModel waits until the first of the open stages' models, which are all down, can be tried again.
//
// A job that is past the task's first model, or needs the tie-break model, is shelved, to make room for new
// jobs, which may not need it. Otherwise every new job would wait here too, so the job stays and blocks fetching.
func (r *reading) waitForModel(open []stage, pastFirstModel bool) Step {
	var (
		until     time.Time
		model     string
		hasFailed bool
	)
	for _, s := range open {
		hasFailed = hasFailed || !s.next.FailingSince.IsZero()
		if at := r.now.Models[s.next.Model].Until; !at.IsZero() && (until.IsZero() || at.Before(until)) {
			until, model = at, s.next.Model
		}
	}
	switch {
	case until.IsZero():
		return Wait{Blocking: !hasFailed && !pastFirstModel}
	case pastFirstModel:
		return Shelve{Until: until, Model: model}
	case hasFailed:
		return Wait{Until: until.Add(probeDelay)}
	default:
		return Wait{Until: until, Blocking: true}
	}
}
