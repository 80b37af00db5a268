package extract

import (
	"slices"
	"time"

	"winnow/internal/llm"
)

const (
	// longWait is the longest that a job waits in its worker, or waits for a
	// model when another could take it. It outlasts a quota's one-minute window.
	longWait = 90 * time.Second
	// probeHandicap lets a document that has not failed be the one to try a
	// model that is down: its failure says more about the model.
	probeHandicap = 100 * time.Millisecond
)

// route picks among the stages that have a request ready, and says when to send it.
func (j job) route(stages []stage) Step {
	open := slices.DeleteFunc(slices.Clone(stages), func(s stage) bool { return s.gaveUp != nil })
	hasMovedOn := len(open) < len(stages) || open[0].next.Model != j.Policy.Models[0].Name
	if !j.Policy.FallbackOnUnavailable && !j.isSlow(open[0]) {
		open = open[:1]
	}

	var best *stage
	for i, s := range open {
		if !j.isDown(s.next.Model) && (best == nil || j.prefers(s, *best)) {
			best = &open[i]
		}
	}
	if best == nil {
		return j.awaitModel(open, hasMovedOn)
	}

	return j.now.notBefore(j.readyAt(*best), *best.next)
}

// notBefore returns a step if its time has come, and otherwise the wait for it.
func (c Conditions) notBefore(at time.Time, step Step) Step {
	switch {
	case !at.After(c.Now):
		return step
	case at.Sub(c.Now) > longWait:
		return Shelve{Until: at}
	default:
		return Wait{Until: at}
	}
}

// prefers reports whether a later stage should go before an earlier one. Stages
// take turns of [task.Backoff.Tries] failed calls each, and a model that is already
// being corrected keeps the job.
func (j job) prefers(later, earlier stage) bool {
	if a, b := j.isSentAway(later), j.isSentAway(earlier); a != b {
		return b
	}
	if a, b := j.isSlow(later), j.isSlow(earlier); a != b {
		return b
	}
	if a, b := j.turnsUsed(later), j.turnsUsed(earlier); a != b {
		return a < b
	}
	return len(later.answers) > 0 || later.calledTools
}

func (j job) isDown(model string) bool { return j.now.Models[model].Down }

// isSentAway reports whether a failed call has left a stage with a long wait.
func (j job) isSentAway(s stage) bool {
	return len(s.failures) > 0 && j.readyAt(s).Sub(j.now.Now) > longWait
}

func (j job) isSlow(s stage) bool {
	limit := j.Policy.Models[s.index].TimeLimit
	return limit > 0 && s.spent >= limit
}

func (j job) turnsUsed(s stage) int { return len(s.tries()) / max(1, j.Policy.Backoff.Tries) }

// readyAt is the earliest time for a stage's next call.
func (j job) readyAt(s stage) time.Time {
	if len(s.failures) == 0 {
		if last, ok := s.lastAnswer(); ok && !s.calledTools && j.Policy.RetryDelay > 0 {
			return last.ended().Add(j.Policy.RetryDelay)
		}
		return time.Time{}
	}

	last := s.failures[len(s.failures)-1]
	switch {
	case last.Outcome.usesATry():
		return last.ended().Add(max(j.Policy.Backoff.Delay(len(s.tries()), j.now.Random), last.RetryAfter))
	case last.Outcome.is(llm.RateLimited) && last.RetryAfter <= longWait:
		// The gate waits too, but a gate does not outlive its worker.
		return last.ended().Add(last.RetryAfter)
	default:
		return time.Time{}
	}
}

// awaitModel waits for the first of the open stages' models to be tried again.
// A job that has moved on from a model is shelved, since new jobs can still go to
// that one. Otherwise they would all end up here, so the job stays and fetching stops.
func (j job) awaitModel(open []stage, hasMovedOn bool) Step {
	var (
		until     time.Time
		model     string
		hasFailed bool
	)
	for _, s := range open {
		hasFailed = hasFailed || !s.next.FailingSince.IsZero()
		if at := j.now.Models[s.next.Model].Until; !at.IsZero() && (until.IsZero() || at.Before(until)) {
			until, model = at, s.next.Model
		}
	}
	switch {
	case until.IsZero():
		return Wait{Blocking: !hasFailed && !hasMovedOn}
	case hasMovedOn:
		return Shelve{Until: until, Model: model}
	case hasFailed:
		return Wait{Until: until.Add(probeHandicap)}
	default:
		return Wait{Until: until, Blocking: true}
	}
}
