package extract

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"winnow/internal/jsonvalue"
	"winnow/internal/lists"
	"winnow/internal/llm"
)

const (
	// maxBadRequests is low because a request that the provider calls invalid fails the same way each time.
	maxBadRequests = 2
	// defaultMaxIsolatedFailures stands in for a [Health.MaxIsolatedFailures] of 0.
	defaultMaxIsolatedFailures = 5
)

// stage is a reading's progress with one entry of [task.Policy.Models].
type stage struct {
	index int
	// answers are the replies so far, none of them accepted.
	answers []Attempt
	// failures are the calls since the last reply that brought nothing to check.
	failures []Attempt
	spent    time.Duration
	// calledTools says that the stage's latest reply was a call to tools.
	calledTools bool

	// Exactly one of these is set.
	next   *CallModel
	gaveUp *giveUp
}

// stages lists the stages that the reading may use, up to the first whose failure is final.
func (r *reading) stages() []stage {
	stages := make([]stage, len(r.Policy.Models))
	// decline is a model's claim that a value is missing, which needs a second opinion.
	var decline string
	for i := range stages {
		s := r.stageSoFar(i)
		s.gaveUp = cmp.Or(r.giveUpOnFailures(s), r.giveUpOnAnswers(s))
		if s.gaveUpFor(NotInDocument) {
			if !r.Policy.SecondOpinion || decline != "" {
				return []stage{s} // that is an answer, so no other model is waited for
			}
			decline = s.gaveUp.message
		}
		stages[i] = s
	}

	for i := range stages {
		s := &stages[i]
		if s.gaveUp == nil {
			s.next, s.gaveUp = r.plan(*s, decline)
		}
		if s.gaveUpFor(InvalidOutput) && !r.Policy.FallbackOnInvalid {
			return stages[:i+1]
		}
	}
	return stages
}

// stageSoFar collects the attempts of one stage. Attempts by a model that the
// policy no longer has in that place belong to no stage.
func (r *reading) stageSoFar(index int) stage {
	s := stage{index: index}
	own, retry := r.Policy.Models[index], r.Policy.ReaskModel(index)
	for _, a := range r.attempts {
		if a.Stage != index || a.Model != own.Name && a.Model != retry.Name {
			continue
		}
		s.spent += a.timeInCall()
		switch {
		case a.Outcome.wasChecked():
			s.answers, s.failures, s.calledTools = append(s.answers, a), nil, false
		case a.Outcome == ToolCall:
			s.failures, s.calledTools = nil, true
		case a.hasFailed():
			s.failures = append(s.failures, a)
		}
	}
	return s
}

// giveUpOnFailures says why a stage's failed calls leave it nothing to try, or returns nil.
func (r *reading) giveUpOnFailures(s stage) *giveUp {
	var isolated, badRequests int
	for _, f := range s.failures {
		switch {
		case r.mayBlameExamples(&f):
			continue
		case f.Outcome == Refusal, f.Outcome.is(llm.ContentFilter):
			return giveUpOn(Refused, f)
		case f.Outcome.is(llm.ContextOverflow) && !capCanShrink(f):
			return s.tooLong(f.Error, f)
		case !f.Isolated:
			continue
		case f.Outcome.is(llm.BadRequest):
			badRequests++
		}
		isolated++
		if badRequests >= maxBadRequests || isolated >= cmp.Or(r.now.Models[f.Model].MaxIsolatedFailures, defaultMaxIsolatedFailures) {
			message := fmt.Sprintf("failed %d times while %s answered other requests: %s", isolated, f.Model, f.Error)
			return &giveUp{ProviderError, message, f}
		}
	}
	return nil
}

// giveUpOnAnswers says why a stage's bad replies leave it nothing to try, or returns nil.
func (r *reading) giveUpOnAnswers(s stage) *giveUp {
	last, ok := s.lastAnswer()
	if !ok || last.sentBack {
		return nil
	}
	canFallBack := r.Policy.FallbackOnInvalid && s.index < len(r.Policy.Models)-1
	// A record that a reviewer has sent back does not use up a re-ask.
	outOfReasks := lists.Count(s.answers, func(a Attempt) bool { return !a.sentBack }) > r.Policy.MaxRetries
	switch {
	case declines(last) && (last.Problems == nil || outOfReasks || s.declinedBefore()):
		// A decline is questioned only once, since a model that is pressed harder invents the value.
		return giveUpOn(NotInDocument, last)
	case outOfReasks, last.FitsSimple, canFallBack && s.repeatsItself():
		return giveUpOn(InvalidOutput, last)
	default:
		return nil
	}
}

// tooLong gives up on a request that does not fit the model's context. If the document
// alone did fit, the fault lies with the bad reply that made the request longer.
func (s stage) tooLong(message string, cause Attempt) *giveUp {
	if last, ok := s.lastAnswer(); ok {
		return &giveUp{InvalidOutput, last.Error + " (there was no room to ask again)", last}
	}
	return &giveUp{TooLong, message, cause}
}

func (s stage) gaveUpFor(reason Reason) bool { return s.gaveUp != nil && s.gaveUp.reason == reason }

func (s stage) lastAnswer() (Attempt, bool) { return lastOrZero(s.answers), len(s.answers) > 0 }

func (s stage) repeatsItself() bool {
	if len(s.answers) < 2 {
		return false
	}
	before, last := s.answers[len(s.answers)-2], s.answers[len(s.answers)-1]
	same := last.Reply == before.Reply || last.IsPatched && jsonvalue.Equal(last.Candidate, before.Candidate)
	return last.Model == before.Model && same && !last.CutOff
}

func (s stage) declinedBefore() bool {
	return slices.ContainsFunc(s.answers[:len(s.answers)-1], declines)
}

// declines reports whether a model that saw the document says that it lacks a value.
func declines(a Attempt) bool { return a.Outcome == Declined && !a.OmitsDocument }

// tries lists the failures that count in the backoff.
func (s stage) tries() []Attempt {
	return lists.Filter(s.failures, func(f Attempt) bool { return f.Outcome.countsInBackoff() })
}
