package extract

import (
	"slices"

	"winnow/internal/llm"
	"winnow/internal/task"
)

// An endpoint that is out of order can answer in ways that blame the document: too
// long, filtered, an empty reply. Such an attempt is suspect. The model's gate, which
// sees the other documents, confirms it or not; one that it does not is sent again.

const noDocument = "This is a test of the connection. There is no document."

// NeedsConfirmation reports whether an attempt that has just had a response must be confirmed before it
// counts against the document. The history may hold the attempt, running or complete, or lack it.
func NeedsConfirmation(t task.Task, doc task.Document, h History, latest Attempt, response llm.Response, now Conditions) bool {
	void := response.IsNonAnswer()
	rejects := func() bool {
		h := h.With(latest)
		r, _ := readingOf(t, t.Version.Divide(doc), h, latest.Part)
		end, ends := r.next(h.lifetimeCalls(), now).(End)
		return ends && end.Status == Rejected
	}
	switch {
	case latest.Purpose == Embed, capCanShrink(latest):
		return false
	case latest.Outcome.usesATry():
		return latest.Isolated && rejects() // quick retries can all fall in an outage that has just begun
	case !void && latest.Outcome != Syntax && latest.Outcome != Schema:
		return false
	}
	alike := slices.DeleteFunc(slices.Clone(h.Attempts), func(a Attempt) bool {
		return a.N == latest.N || a.Model != latest.Model || a.Outcome != latest.Outcome || a.Reply != latest.Reply
	})
	switch {
	case slices.ContainsFunc(alike, func(a Attempt) bool { return a.Isolated }):
		return false // it has been confirmed before
	case void, len(alike) > 0:
		return true
	default:
		return rejects() // bad replies are common, so a new one is held up only if it would be the last
	}
}

// AsUnconfirmed returns a suspect attempt, which had this response, as one that says nothing of the document.
func (a Attempt) AsUnconfirmed(response llm.Response) Attempt {
	a.Outcome, a.Error = Unconfirmed, response.Summary()
	a.Reply, a.ParsedReply, a.Isolated, a.CapTooLarge = "", task.ParsedReply{}, false, false
	return a
}

// HealthCheck returns a request that holds no document, to be sent in the place of this one.
// A plain one leaves out the task too, so that a model in good order cannot answer it as it does a document.
func (a CallModel) HealthCheck(plain bool) CallModel {
	check := CallModel{Call: a.Call, Concurrent: a.Concurrent, Tail: []llm.Message{{Role: llm.User, Content: noDocument}}, prompt: a.prompt, functions: a.functions}
	check.Purpose, check.OmitsDocument = HealthCheck, true // the cap stays, since a model may think at length before any answer
	if plain {
		check.prompt, check.functions = &task.Prompt{Schema: a.prompt.Schema}, nil
		check.Tail[0].Content += " Answer with the word OK."
	}
	return check
}

// AssessHealthCheck completes the attempt of a check, given why it failed or nil. Its reply is about no document, and is not kept.
func AssessHealthCheck(a Attempt, failure *llm.Failure) Attempt {
	a.Outcome, a.Reply = Healthy, ""
	if failure != nil {
		a.Outcome, a.Error, a.RetryAfter = Outcome(failure.Class), failure.Message, failure.RetryAfter
	}
	return a
}
