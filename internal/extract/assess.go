package extract

import (
	"cmp"
	"slices"

	"winnow/internal/lists"
	"winnow/internal/llm"
	"winnow/internal/task"
)

// Assess completes an attempt with its response. earlier holds the job's other attempts.
func Assess(t task.Task, doc task.Document, earlier []Attempt, a Attempt, response llm.Response) Attempt {
	a.Reply, a.CutOff = response.Reply, response.FinishReason == llm.FinishLength
	switch f := response.Failure; {
	case f != nil && !providerRejectedReply(response):
		a.fail(f)
		a.CapTooLarge = f.Class == llm.ContextOverflow && f.Parameter != ""
	case a.Purpose == Embed && response.IsVector:
		a.Outcome = Embedded
	case a.Purpose == Embed:
		a.Outcome, a.Error = Outcome(llm.Unknown), "the response holds no embedding"
	case response.Refusal != "":
		a.Outcome, a.Error, a.Reply = Refusal, "the model refused: "+response.Refusal, cmp.Or(a.Reply, response.Refusal)
	case t.Version.HasTools() && !a.CutOff && slices.ContainsFunc(response.Calls, llm.FunctionCall.CallsTool):
		a.Isolated = false
		a = assessToolCalls(t, a, response)
	default:
		a.Isolated = false
		j := newJob(t, doc, History{Attempts: earlier}, Conditions{})
		a = j.checkReply(a)
		a.Logprobs = j.logprobs(&a, response.Tokens)
	}
	return a
}

// providerRejectedReply reports whether a failure is the provider's own complaint about
// a reply that it sends along. That reply is checked like any other.
func providerRejectedReply(response llm.Response) bool {
	return response.Failure.Class == llm.BadRequest && response.Reply != ""
}

// Restore checks the replies of stored attempts again, under the task's version.
func Restore(t task.Task, doc task.Document, attempts []Attempt) []Attempt {
	j, attempts := newJob(t, doc, History{}, Conditions{}), slices.Clone(attempts)
	for i, a := range attempts {
		if a.Outcome.wasChecked() {
			j.history.Attempts = attempts[:i]
			attempts[i] = j.checkReply(a)
		}
	}
	return attempts
}

// checkReply sets an attempt's outcome from its reply.
func (j *job) checkReply(a Attempt) Attempt {
	r, ok := j.readingOfCall(a.Call)
	if ok {
		a.ParsedReply, ok = r.parse(&a)
	}
	if !ok { // the attempt was made for a reader that is gone, or under a version with other parts or fields
		a.discardReply()
		return a
	}
	switch a.Error = a.Summary(); {
	case a.Record != nil:
		a.Outcome = Accepted
	case a.Decline != nil:
		a.Outcome = Declined
	default:
		a.Outcome = Outcome(a.Problems[0].Kind)
	}
	return a
}

// parse reports false for a patch that has nothing to go into.
func (r *reading) parse(a *Attempt) (task.ParsedReply, bool) {
	reply := task.Reply{Text: a.Reply, Mode: a.Mode, CutOff: a.CutOff, Simple: r.UsesSimpleSchema(a.Stage)}
	if a.Patch == nil {
		return r.Version.CheckReply(r.doc, reply), true
	}
	return r.Version.CheckPatch(r.doc, r.patchedBy(a).ParsedReply, a.Patch.Fields, reply)
}

// patchedBy returns the attempt that a patch goes into, or zero.
func (r *reading) patchedBy(a *Attempt) Attempt {
	return lastOrZero(lists.Filter(r.history.Attempts, func(earlier Attempt) bool { return earlier.N == a.Patch.Of }))
}
