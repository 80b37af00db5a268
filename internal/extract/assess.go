package extract

import (
	"slices"

	"winnow/internal/llm"
)

// Assess completes an attempt, which follows some earlier ones, with its response.
func (t Task) Assess(doc Document, earlier []Attempt, a Attempt, response llm.Response) Attempt {
	a.Reply, a.CutOff = response.Reply, response.FinishReason == llm.FinishLength
	switch f := response.Failure; {
	case f != nil && !faultsTheReply(response):
		a.Outcome, a.Error, a.RetryAfter = Outcome(f.Class), f.Message, f.RetryAfter
		a.CapTooLarge = f.Class == llm.ContextOverflow && f.Parameter != ""
		return a
	case a.Purpose == Embed && response.IsVector:
		a.Outcome = Embedded
		return a
	case a.Purpose == Embed:
		a.Outcome, a.Error = Outcome(llm.Unknown), "the response holds no embedding"
		return a
	case response.Refusal != "":
		a.Outcome, a.Error = Refusal, "the model refused: "+response.Refusal
		if a.Reply == "" {
			a.Reply = response.Refusal
		}
		return a
	case t.Version.HasTools() && !a.CutOff && slices.ContainsFunc(response.Calls, callsATool):
		a.Isolated = false
		return t.assessCalls(a, response)
	default:
		a.Isolated = false
		return t.judge(t.Version.Divide(doc), earlier, a)
	}
}

// faultsTheReply reports whether a failure is the provider's own complaint about
// a reply that it sends along. That reply is read like any other.
func faultsTheReply(response llm.Response) bool {
	return response.Failure.Class == llm.BadRequest && response.Reply != ""
}

// Restore reads stored attempts' replies again, under this task's version.
func (t Task) Restore(doc Document, attempts []Attempt) []Attempt {
	doc, attempts = t.Version.Divide(doc), slices.Clone(attempts)
	for i, a := range attempts {
		if a.Outcome.wasRead() {
			attempts[i] = t.judge(doc, attempts[:i], a)
		}
	}
	return attempts
}

func (t Task) judge(doc Document, earlier []Attempt, a Attempt) Attempt {
	r, ok := t.readingOf(doc, History{Attempts: earlier}, a.Part)
	if !ok { // it was asked under a version that divides the document otherwise
		a.Outcome, a.ParsedReply = Interrupted, ParsedReply{}
		return a
	}
	t, doc = r.Task, r.doc
	read := t.Version.read
	if t.form(a.Stage) == t.Version.simple {
		read = t.Version.readSimple
	}
	a.Outcome, a.ParsedReply = read(doc, a.Reply, readAs{wire: usesWire(a.Mode), cutOff: a.CutOff})
	a.Error = a.Summary()
	return a
}
