package extract

import (
	"cmp"
	"slices"

	"winnow/internal/lists"
	"winnow/internal/llm"
	"winnow/internal/task"
)

// A broken endpoint can answer in ways that blame the document: too long, filtered, an empty
// reply. So such an attempt does not count until it is confirmed. The rate limiter, which sees
// the calls for other documents, confirms it if the endpoint works, and may send a health check
// to find that out. An attempt that is not confirmed is sent again.

const healthCheckText = "This is a test of the connection. There is no document."

// NeedsConfirmation reports whether an attempt that has just had a response must be confirmed before it
// counts against the document. The history may hold the attempt, running or complete, or lack it.
func NeedsConfirmation(t task.Task, doc task.Document, h History, latest Attempt, response llm.Response, now Conditions) bool {
	nonAnswer := response.IsNonAnswer()
	wouldReject := func() bool {
		j := newJob(t, doc, h.With(latest), now)
		r, _ := j.readingOfCall(latest.Call)
		end, _ := r.next(j.history.lifetimeCalls()).(End)
		return end.Status == Rejected
	}
	switch {
	case latest.Purpose == Embed, capCanShrink(latest):
		return false
	case latest.Outcome.countsInBackoff():
		return latest.Isolated && wouldReject() // quick retries can all fall in an outage that has just begun
	case !nonAnswer && latest.Outcome != Syntax && latest.Outcome != Schema:
		return false
	}
	alike := lists.Filter(h.Attempts, func(a Attempt) bool {
		return a.N != latest.N && a.Model == latest.Model && a.Outcome == latest.Outcome && a.Reply == latest.Reply
	})
	switch {
	case slices.ContainsFunc(alike, func(a Attempt) bool { return a.Isolated }):
		return false // the same response has been confirmed before
	case nonAnswer, len(alike) > 0:
		return true
	default:
		return wouldReject() // bad replies are common, so a new one is confirmed only if it would be the last
	}
}

// AsUnconfirmed returns the attempt, which had this response, as one that does not count against the document.
func (a Attempt) AsUnconfirmed(response llm.Response) Attempt {
	a.Outcome, a.Error = Unconfirmed, response.Summary()
	a.Reply, a.ParsedReply, a.Isolated, a.CapTooLarge = "", task.ParsedReply{}, false, false
	return a
}

// HealthCheck returns a call with no document, to be sent in place of this one. A plain check
// leaves out the task too, so that a working model cannot answer it as it answers a document.
func (c CallModel) HealthCheck(plain bool) CallModel {
	check := CallModel{Call: c.Call, Concurrent: c.Concurrent, Tail: userMessage(healthCheckText), prompt: cmp.Or(c.prompt.Whole, c.prompt), functions: c.functions}
	check.Rival = 0
	check.Purpose, check.OmitsDocument, check.Patch = HealthCheck, true, nil // the cap stays, since a model may think at length before any answer
	if plain {
		check.prompt, check.functions = &task.Prompt{Schema: check.prompt.Schema}, nil
		check.Tail[0].Content += " Answer with the word OK."
	}
	return check
}

// AssessHealthCheck completes the attempt of a health check. failure is nil if it passed. The reply is not kept.
func AssessHealthCheck(a Attempt, failure *llm.Failure) Attempt {
	a.Outcome, a.Reply = Healthy, ""
	if failure != nil {
		a.fail(failure)
	}
	return a
}

// Probe returns a small call that shows whether a model takes the task's schema and tools, or gives an embedding.
func Probe(t task.Task, model string) CallModel {
	if !slices.Contains(t.Policy.ModelNames(), model) {
		return embeddingCall(t.Version, model, healthCheckText)
	}
	return CallModel{Call: Call{Model: model, Cap: minCap}, prompt: t.Version.FullPrompt, functions: t.Functions()}.HealthCheck(false)
}
