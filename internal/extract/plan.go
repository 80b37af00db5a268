package extract

import (
	"fmt"
	"slices"

	"winnow/internal/content"
	"winnow/internal/lists"
	"winnow/internal/parse"
	"winnow/internal/task"
)

// plan returns a stage's next call, or says why no call would do. decline is
// another model's claim that a value is missing, for this one to check.
func (r *reading) plan(s stage, decline string) (*CallModel, *giveUp) {
	own, retry := r.Policy.Models[s.index], r.Policy.ReaskModel(s.index)
	toOwn, ownUnfit := r.callTo(own, s, decline)
	if len(s.answers) == 0 || retry.Name == own.Name {
		return toOwn, ownUnfit
	}

	toRetry, retryUnfit := r.callTo(retry, s, decline)
	skipRetry := retryUnfit != nil || r.now.isDown(retry.Name) && r.Policy.FallbackOnUnavailable
	if skipRetry && ownUnfit == nil {
		return toOwn, nil
	}
	return toRetry, retryUnfit
}

// callTo returns a stage's next call to a model, or says why that model cannot take it.
func (r *reading) callTo(model task.Model, s stage, decline string) (*CallModel, *giveUp) {
	call := r.compose(model, s, decline)
	if len(call.images) > 0 && !model.SeesImages {
		return nil, &giveUp{reason: Unreadable, message: "the document is or has an image, and " + task.ErrNoModelSeesImages.Error()}
	}
	failures := lists.Filter(s.failures, func(f Attempt) bool { return f.Model == model.Name })
	r.chooseTier(&call, model, failures)
	for _, f := range failures {
		if f.Batched { // the rate limiter has not seen it
			continue
		}
		if f.Outcome.countsInBackoff() && call.FailingSince.IsZero() {
			call.FailingSince = f.Started
		}
		if f.Outcome == Unconfirmed {
			call.UnconfirmedAt = f.ended()
		}
	}

	previous := r.replyThatSetsCap(s, model)
	call.Cap = outputCap(model, previous, failures)
	r.addExamples(&call, model, previous.CutOff)
	if size := model.ContextTokens; size > 0 {
		input := call.InputTokens()
		room := (size - input) / minCap * minCap // rounded, since each distinct cap is stored as a row of settings
		if room < min(minCap, call.Cap) {
			return nil, s.tooLong(fmt.Sprintf("the request is about %d tokens, and %s has a context of %d",
				input, model.Name, size), Attempt{})
		}
		call.Cap = min(call.Cap, room)
	}
	if previous.CutOff && call.Cap <= previous.Cap {
		return nil, giveUpOn(InvalidOutput, previous) // the reply would be cut off in the same place
	}
	return &call, nil
}

// compose writes what a stage's next call says to a model.
func (r *reading) compose(model task.Model, s stage, decline string) CallModel {
	call := CallModel{
		Call:       Call{Stage: s.index, Model: model.Name, Purpose: Reask},
		Quarantine: quarantineAfter(crashesInARow(r.attempts)),
		prompt:     r.Prompt(s.index),
		message:    r.message,
		images:     content.Images(r.doc.Pictures),
		functions:  r.Functions(),
		mustAnswer: r.firstOverToolLimit() >= 0,
	}

	// Every model is shown every tool call, so that none is made twice. The latest bad reply keeps its place among them.
	last, isReask := s.lastAnswer()
	toolsBefore, toolsAfter := r.toolMessages(last.N, model)
	call.Tail = slices.Concat(r.tableHeader(), r.keptItems(), reusedRecordFeedback(r.history.Events), secondOpinionRequest(decline), toolsBefore)
	switch {
	case !isReask && s.index == 0:
		call.Purpose = First
	case !isReask:
		call.Purpose = Fallback
	case r.Policy.FixOnly && needsOnlySyntaxFix(last) && toolsAfter == nil:
		call.OmitsDocument, call.message, call.images = true, "", nil
		call.Tail, call.functions, call.mustAnswer = syntaxFixRequest(&last, len(s.answers)), nil, false
	default:
		call.Tail = append(call.Tail, r.reask(&call, &s, len(toolsBefore) > 0)...)
	}
	if call.Patch == nil && !call.OmitsDocument {
		call.Tail = append(r.neighbourExample(), call.Tail...)
	}
	call.Tail = append(call.Tail, toolsAfter...)
	if s.calledTools {
		call.Purpose = AfterTools
	}
	return call
}

// needsOnlySyntaxFix reports whether a reply can be fixed without the document. A reply
// that lacks a value, or gives two, cannot: the model would have to guess.
func needsOnlySyntaxFix(a Attempt) bool {
	return a.Outcome == Syntax && a.Patch == nil &&
		!slices.ContainsFunc(a.Problems, func(p parse.Problem) bool { return p.Kind != parse.Syntax || p.NeedsDocument })
}
