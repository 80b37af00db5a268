package extract

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"winnow/internal/llm"
	"winnow/internal/parse"
	"winnow/internal/task"
)

func accepted(attempts []Attempt) (End, bool) {
	i := slices.IndexFunc(attempts, func(a Attempt) bool { return a.Outcome == Accepted })
	if i < 0 {
		return End{}, false
	}
	a := attempts[i]
	return End{Status: Succeeded, Model: a.Model, Record: a.Record, Evidence: a.Evidence, Unchecked: a.Unchecked, Fallback: a.Stage > 0, attempt: a.N}, true
}

// weight is how much a reason for giving up on a stage says about the document.
// A reject carries the heaviest, and among equals the latest.
func weight(r Reason) int {
	switch r {
	case NotInDocument:
		return 2
	case InvalidOutput, Refused:
		return 1
	case Unreadable: // the model was not even asked
		return -1
	default:
		return 0
	}
}

// exhausted rejects a job that has no stage left to try. A stage whose model is
// merely down has not had its say, so it keeps the job alive.
func (j job) exhausted(stages []stage) (End, bool) {
	var heaviest *giveUp
	for _, s := range stages {
		if s.gaveUp == nil {
			return End{}, false
		}
		if heaviest == nil || weight(s.gaveUp.reason) >= weight(heaviest.reason) {
			heaviest = s.gaveUp
		}
	}
	return j.reject(*heaviest), true
}

func (j job) overLimit(lifetimeCalls int) (End, bool) {
	var (
		calls, steps int
		spent        time.Duration
		last         Attempt
	)
	for _, a := range j.attempts {
		switch {
		case a.Outcome.Answered():
			calls++
			steps++
			spent += a.Duration
			last = a
		case a.Isolated, a.Outcome.is(llm.ContextOverflow), a.Outcome.is(llm.ContentFilter):
			steps++
		}
	}

	var message string
	switch limits := j.Policy.Limits; {
	case limits.Calls > 0 && calls >= limits.Calls:
		message = fmt.Sprintf("reached the limit of %s (limits.calls)", count(limits.Calls, "call"))
	case limits.LifetimeCalls > 0 && lifetimeCalls >= limits.LifetimeCalls:
		message = fmt.Sprintf("reached the limit of %s over all its runs (limits.lifetime.calls)", count(limits.LifetimeCalls, "call"))
	case j.ignoredToolLimit() != "":
		message = "went on calling tools after it had reached " + j.ignoredToolLimit()
	case limits.Steps > 0 && steps >= limits.Steps:
		message = fmt.Sprintf("reached the limit of %s (limits.steps)", count(limits.Steps, "step"))
	case limits.Time > 0 && spent >= limits.Time:
		message = fmt.Sprintf("reached the limit of %s in calls (limits.time)", limits.Time)
	default:
		return End{}, false
	}
	if last.Error != "" {
		message += "; the last reply: " + last.Error
	}
	return j.reject(giveUp{OverLimit, message, last}), true
}

func (j job) reject(g giveUp) End {
	end := Reject(g.reason, g.message)
	end.Model, end.Problems = g.cause.Model, g.cause.Problems
	if g.reason == NotInDocument {
		end.Problems = []parse.Problem{task.DeclineProblem(*g.cause.Decline)}
	}
	end.Candidate = nearestRecord(j.attempts)
	return end
}

// nearestRecord is the candidate that fits the simpler schema, else the latest
// of those with the fewest problems.
func nearestRecord(attempts []Attempt) json.RawMessage {
	var nearest Attempt
	for _, a := range attempts {
		switch {
		case a.FitsSimple:
			return a.Candidate
		case a.Candidate != nil && (nearest.Candidate == nil || len(a.Problems) <= len(nearest.Problems)):
			nearest = a
		}
	}
	return nearest.Candidate
}
