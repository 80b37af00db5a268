package extract

import (
	"fmt"
	"slices"

	"winnow/internal/parse"
	"winnow/internal/task"
)

const (
	// maxCapGrowth bounds how far cut-off replies raise a model's output cap.
	maxCapGrowth = 8
	// capShrink divides a cap that leaves too little of the context.
	capShrink = 4
	// minCap is the least room for a reply that is worth a call.
	minCap = 64
)

// plan writes a stage's next request, or says why none would do. doubt is
// another model's claim that a value is missing, for this one to check.
func (j job) plan(s stage, doubt string) (*CallModel, *giveUp) {
	own, retry := j.Policy.Models[s.index], j.Policy.ReaskModel(s.index)
	if len(s.answers) == 0 || retry.Name == own.Name {
		return j.address(j.compose(s, doubt, own), s, own)
	}

	toRetry, retryUnfit := j.address(j.compose(s, doubt, retry), s, retry)
	toOwn, ownUnfit := j.address(j.compose(s, doubt, own), s, own)
	passedOver := j.isDown(retry.Name) && j.Policy.FallbackOnUnavailable
	if ownUnfit == nil && (retryUnfit != nil || passedOver) {
		return toOwn, nil
	}
	return toRetry, retryUnfit
}

// compose writes what a stage's next request says to a model.
func (j job) compose(s stage, doubt string, model task.Model) CallModel {
	ask := CallModel{Call: Call{Stage: s.index, Purpose: Reask}, prompt: j.Prompt(s.index), message: j.message, images: j.images}
	ask.Quarantine, ask.functions, ask.mustAnswer = companyFor(j.attempts), j.Functions(), j.reachedToolLimit() >= 0

	// Every model is shown every tool call, so that none is made twice. The latest bad reply has its place among them.
	last, isReask := s.lastAnswer()
	before, after := j.toolMessages(last.N, model)
	ask.Tail = slices.Concat(j.example, turnedBack(j.history.Events), secondOpinion(doubt), before)
	switch {
	case !isReask && s.index == 0:
		ask.Purpose = First
	case !isReask:
		ask.Purpose = Fallback
	case last.CutOff:
		ask.Tail = append(ask.Tail, freshStart(last, len(s.answers)))
	case j.Policy.FixOnly && needsOnlyAFix(last) && after == nil:
		ask.OmitsDocument, ask.Tail, ask.functions, ask.mustAnswer = true, fixRequest(last, len(s.answers)), nil, false
	default:
		ask.Tail = append(ask.Tail, feedback(last, len(s.answers), ask.HasTools())...)
	}
	if ask.Tail = append(ask.Tail, after...); s.calledTools {
		ask.Purpose = AfterTools
	}
	return ask
}

// needsOnlyAFix reports whether a reply can be mended without the document. One
// that lacks a value, or gives two, cannot: the model would have to guess.
func needsOnlyAFix(a Attempt) bool {
	return a.Outcome == Syntax &&
		!slices.ContainsFunc(a.Problems, func(p parse.Problem) bool { return p.Kind != parse.Syntax || p.NeedsDocument })
}

// address fits a request to a model, or says why it does not fit.
func (j job) address(ask CallModel, s stage, model task.Model) (*CallModel, *giveUp) {
	if len(ask.images) > 0 && !ask.OmitsDocument && !model.SeesImages {
		return nil, &giveUp{reason: Unreadable, message: "the document is or has an image, and no model of the task sees images; " +
			"give one that does `images: true`, and replay"}
	}
	ask.Model = model.Name
	tries := s.tries()
	if i := slices.IndexFunc(tries, func(f Attempt) bool { return f.Model == model.Name }); i >= 0 {
		ask.FailingSince = tries[i].Started
	}

	for _, f := range s.failures {
		if f.Model == model.Name && f.Outcome == Unconfirmed {
			ask.UnconfirmedAt = f.ended()
		}
	}

	previous := j.precedent(s, model)
	ask.Cap = outputCap(model, previous, s.failures)
	if size := model.ContextTokens; size > 0 {
		input := ask.InputTokens()
		room := (size - input) / minCap * minCap // few distinct caps, so few distinct stored settings
		if room < min(minCap, ask.Cap) {
			return nil, s.outOfRoom(fmt.Sprintf("the request is about %d tokens, and %s has a context of %d",
				input, model.Name, size), Attempt{})
		}
		ask.Cap = min(ask.Cap, room)
	}
	if previous.CutOff && ask.Cap <= previous.Cap {
		return nil, giveUpOn(InvalidOutput, previous) // it would be cut off in the same place
	}
	return &ask, nil
}

// precedent is the reply that shows how much room the next one needs, or zero.
// That is the stage's last, unless the model has been cut off at a cap as large:
// one that serves two stages could otherwise be sent the same request in each.
func (j job) precedent(s stage, model task.Model) Attempt {
	previous, _ := s.lastAnswer()
	for _, a := range j.attempts {
		wasCutOff := a.Outcome == Truncated && a.Model == model.Name && j.Prompt(a.Stage) == j.Prompt(s.index)
		if wasCutOff && (a.Cap >= previous.Cap || !previous.CutOff && previous.Model != model.Name) {
			previous = a
		}
	}
	return previous
}

// outputCap grows after a reply that was cut off, and shrinks after the
// endpoint said that it leaves too little of the context.
func outputCap(model task.Model, previous Attempt, failures []Attempt) int {
	limit := model.MaxOutputTokens
	switch {
	case previous.CutOff:
		limit = capAfter(model, previous.Cap)
	case previous.Model == model.Name:
		limit = previous.Cap
	}
	for _, f := range failures {
		if f.Model == model.Name && capCanShrink(f) {
			limit = min(limit, f.Cap/capShrink)
		}
	}
	return limit
}

// capAfter is the model's cap after a reply was cut off at another.
func capAfter(m task.Model, cutAt int) int {
	return max(m.MaxOutputTokens, min(2*cutAt, maxCapGrowth*m.MaxOutputTokens))
}

func capCanShrink(f Attempt) bool { return f.CapTooLarge && f.Cap/capShrink >= minCap }
