package extract

import (
	"slices"

	"winnow/internal/llm"
	"winnow/internal/task"
)

// Assess completes an attempt, which follows some earlier ones, with its response.
func Assess(t task.Task, doc task.Document, earlier []Attempt, a Attempt, response llm.Response) Attempt {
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
	case t.Version.HasTools() && !a.CutOff && slices.ContainsFunc(response.Calls, llm.FunctionCall.CallsTool):
		a.Isolated = false
		return assessCalls(t, a, response)
	default:
		a.Isolated = false
		return judge(t, t.Version.Divide(doc), earlier, a)
	}
}

// faultsTheReply reports whether a failure is the provider's own complaint about
// a reply that it sends along. That reply is read like any other.
func faultsTheReply(response llm.Response) bool {
	return response.Failure.Class == llm.BadRequest && response.Reply != ""
}

// Restore reads stored attempts' replies again, under this task's version.
func Restore(t task.Task, doc task.Document, attempts []Attempt) []Attempt {
	doc, attempts = t.Version.Divide(doc), slices.Clone(attempts)
	for i, a := range attempts {
		if a.Outcome.wasRead() {
			attempts[i] = judge(t, doc, attempts[:i], a)
		}
	}
	return attempts
}

func judge(t task.Task, doc task.Document, earlier []Attempt, a Attempt) Attempt {
	r, ok := readingOf(t, doc, History{Attempts: earlier}, a.Part)
	if !ok { // it was asked under a version that divides the document otherwise
		a.Outcome, a.ParsedReply = Interrupted, task.ParsedReply{}
		return a
	}
	a.ParsedReply = r.Version.CheckReply(r.doc, task.Reply{Text: a.Reply, Mode: a.Mode, CutOff: a.CutOff, Simple: r.UsesSimpleSchema(a.Stage)})
	a.Outcome, a.Error = outcomeOf(a.ParsedReply), a.Summary()
	return a
}
