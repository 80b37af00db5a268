package extract

import "winnow/internal/task"

const (
	// maxCapGrowth is how many times its configured size a model's cap can become after replies were cut off.
	maxCapGrowth = 8
	// capDivisor divides a cap that leaves too little of the context for the prompt.
	capDivisor = 4
	// minCap is the least room for a reply that is worth a call.
	minCap = 64
)

// outputCap is the limit on output tokens for a model's next call. It grows after a reply that was
// cut off, and shrinks after a failure in which the endpoint said that it leaves too little of the context.
func outputCap(model task.Model, previous Attempt, failures []Attempt) int {
	limit := model.MaxOutputTokens
	switch {
	case previous.CutOff:
		limit = raisedCap(model, previous.Cap)
	case previous.Model == model.Name:
		limit = previous.Cap
	}
	for _, f := range failures {
		if capCanShrink(f) {
			limit = min(limit, f.Cap/capDivisor)
		}
	}
	return limit
}

// replyThatSetsCap is the reply that shows how much room the next one needs, or zero. That is the
// stage's last reply, unless the model was cut off at a cap as large in another stage. Without
// that exception, a model that serves two stages could be sent the same request in each.
func (r *reading) replyThatSetsCap(s stage, model task.Model) Attempt {
	previous, _ := s.lastAnswer()
	for _, a := range r.attempts {
		wasCutOff := a.Outcome == Truncated && a.Model == model.Name && r.Prompt(a.Stage) == r.Prompt(s.index)
		if wasCutOff && (a.Cap >= previous.Cap || !previous.CutOff && previous.Model != model.Name) {
			previous = a
		}
	}
	return previous
}

// raisedCap is a model's cap after a reply was cut off at cutAt tokens.
func raisedCap(model task.Model, cutAt int) int {
	return max(model.MaxOutputTokens, min(2*cutAt, maxCapGrowth*model.MaxOutputTokens))
}

func capCanShrink(f Attempt) bool { return f.CapTooLarge && f.Cap/capDivisor >= minCap }
