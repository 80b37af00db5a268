package extract

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"winnow/internal/llm"
)

const (
	// A request that the provider calls invalid fails the same way each time, so
	// a second look is proof enough.
	badRequestPatience = 2
	defaultPatience    = 5
)

// stage is a job's progress with one entry of [task.Policy.Models].
type stage struct {
	index int
	// answers are the replies so far, none of them accepted.
	answers []Attempt
	// failures are the calls since the last answer that brought no reply.
	failures []Attempt
	spent    time.Duration
	// calledTools says that the stage's latest reply was a call to tools.
	calledTools bool

	// Exactly one of these is set.
	next   *CallModel
	gaveUp *giveUp
}

// giveUp is why a stage has nothing more to try.
type giveUp struct {
	reason  Reason
	message string
	cause   Attempt
}

func giveUpOn(reason Reason, cause Attempt) *giveUp { return &giveUp{reason, cause.Error, cause} }

// stages lists the stages that the job may use, up to the first whose failure is final.
func (j job) stages() []stage {
	stages := make([]stage, len(j.Policy.Models))
	var doubt string
	for i := range stages {
		s := j.gather(i)
		s.gaveUp = j.spentStage(s)
		if s.gaveUpFor(NotInDocument) {
			if !j.Policy.SecondOpinion || doubt != "" {
				return []stage{s} // an answer, so models that are down need not be waited for
			}
			doubt = s.gaveUp.message
		}
		stages[i] = s
	}

	for i := range stages {
		s := &stages[i]
		if s.gaveUp == nil {
			s.next, s.gaveUp = j.plan(*s, doubt)
		}
		if s.gaveUpFor(InvalidOutput) && !j.Policy.FallbackOnInvalid {
			return stages[:i+1]
		}
	}
	return stages
}

func (s stage) gaveUpFor(reason Reason) bool { return s.gaveUp != nil && s.gaveUp.reason == reason }

// gather sorts out the attempts of one stage. Those made by a model that the
// policy no longer has in that place belong to no stage.
func (j job) gather(index int) stage {
	s := stage{index: index}
	own, retry := j.Policy.Models[index], j.Policy.ReaskModel(index)
	for _, a := range j.attempts {
		if a.Stage != index || a.Model != own.Name && a.Model != retry.Name {
			continue
		}
		s.spent += a.Duration
		switch {
		case a.Outcome.wasRead():
			s.answers, s.failures, s.calledTools = append(s.answers, a), nil, false
		case a.Outcome == ToolCall:
			s.failures, s.calledTools = nil, true
		case a.Outcome != Interrupted && a.Outcome != Healthy:
			s.failures = append(s.failures, a)
		}
	}
	return s
}

// spentStage says why a stage's history leaves it nothing to try, or nil.
func (j job) spentStage(s stage) *giveUp {
	if g := j.spentOnFailures(s); g != nil {
		return g
	}
	last, ok := s.lastAnswer()
	if !ok || last.sentBack {
		return nil
	}
	canFallBack := j.Policy.FallbackOnInvalid && s.index < len(j.Policy.Models)-1
	reasksUsed := s.faults() > j.Policy.MaxRetries
	switch {
	case declines(last) && (last.Problems == nil || reasksUsed || s.declinedBefore()):
		// An objection to a claim is made once: pressed harder, a model invents the value.
		return giveUpOn(NotInDocument, last)
	case reasksUsed, last.FitsSimple, canFallBack && s.repeatsItself():
		return giveUpOn(InvalidOutput, last)
	default:
		return nil
	}
}

func (j job) spentOnFailures(s stage) *giveUp {
	var isolated, invalid int
	for _, f := range s.failures {
		switch {
		case f.Outcome == Refusal, f.Outcome.is(llm.ContentFilter):
			return giveUpOn(Refused, f)
		case f.Outcome.is(llm.ContextOverflow) && !capCanShrink(f):
			return s.outOfRoom(f.Error, f)
		case !f.Isolated:
			continue
		case f.Outcome.is(llm.BadRequest):
			invalid++
		}
		isolated++
		patience := cmp.Or(j.now.Models[f.Model].MaxIsolatedFailures, defaultPatience)
		if invalid >= badRequestPatience || isolated >= patience {
			message := fmt.Sprintf("failed %d times while %s answered other requests: %s", isolated, f.Model, f.Error)
			return &giveUp{ProviderError, message, f}
		}
	}
	return nil
}

// outOfRoom gives up on a request that does not fit. If the document alone did
// fit, the fault lies with the reply that had to be sent back.
func (s stage) outOfRoom(message string, cause Attempt) *giveUp {
	if last, ok := s.lastAnswer(); ok {
		return &giveUp{InvalidOutput, last.Error + " (there was no room to ask again)", last}
	}
	return &giveUp{TooLong, message, cause}
}

func (s stage) lastAnswer() (Attempt, bool) {
	if len(s.answers) == 0 {
		return Attempt{}, false
	}
	return s.answers[len(s.answers)-1], true
}

// faults counts the answers that use up a re-ask. One that a person has sent back does not.
func (s stage) faults() (n int) {
	for _, a := range s.answers {
		if !a.sentBack {
			n++
		}
	}
	return n
}

func (s stage) repeatsItself() bool {
	if len(s.answers) < 2 {
		return false
	}
	before, last := s.answers[len(s.answers)-2], s.answers[len(s.answers)-1]
	return last.Model == before.Model && last.Reply == before.Reply && !last.CutOff
}

func (s stage) declinedBefore() bool {
	return slices.ContainsFunc(s.answers[:len(s.answers)-1], declines)
}

// declines reports whether a model that saw the document says that it lacks a value.
func declines(a Attempt) bool { return a.Outcome == Declined && !a.OmitsDocument }

// tries lists the failures that count in the backoff.
func (s stage) tries() []Attempt {
	return slices.DeleteFunc(slices.Clone(s.failures), func(f Attempt) bool { return !f.Outcome.usesATry() })
}
