package extract

import (
	"slices"

	"winnow/internal/llm"
	"winnow/internal/task"
)

// No rate limiter sees the results of a provider batch, so they confirm each other: a response
// counts against its document if others were accepted, and hardly any got the same. Whatever
// is not confirmed in this way is sent again live, where the rate limiter judges it.

// The endpoint is suspected if more than maxAlike documents get one bad response, and more than one for every acceptedPerAlike.
const (
	maxAlike         = 4
	acceptedPerAlike = 10
)

// BatchResults sums up some results of one provider batch. The zero value holds none.
type BatchResults struct {
	accepted int
	alike    map[resultKey]int
}

type resultKey struct {
	outcome Outcome
	reply   string
}

// Add counts an attempt that has been through [Assess].
func (b *BatchResults) Add(a *Attempt) {
	if a.Outcome == Accepted {
		b.accepted++
		return
	}
	if b.alike == nil {
		b.alike = map[resultKey]int{}
	}
	b.alike[resultKey{a.Outcome, a.Reply}]++
}

// Confirm returns one of the attempts as it is to be stored, once all have been added.
func (b *BatchResults) Confirm(t task.Task, doc task.Document, h History, a Attempt, response llm.Response) Attempt {
	isBadReply := a.Outcome.wasChecked() && !response.IsNonAnswer()
	// The last re-asks are a provider batch of hard documents, in which none may be accepted.
	wasHardBefore := isBadReply && slices.ContainsFunc(h.Attempts, func(earlier Attempt) bool {
		return earlier.Model == a.Model && earlier.Isolated && earlier.Outcome.wasChecked()
	})
	isRare := b.alike[resultKey{a.Outcome, a.Reply}] <= max(maxAlike, b.accepted/acceptedPerAlike)
	confirmed := isRare && (b.accepted > 0 || wasHardBefore)

	switch needed := NeedsConfirmation(t, doc, h, a, response, Conditions{}); {
	case needed && !confirmed:
		return a.AsUnconfirmed(response)
	case needed, isBadReply:
		a.Isolated = confirmed
	}
	return a
}

// AssessUnwanted completes an attempt whose job has since begun another round.
func AssessUnwanted(a Attempt, response llm.Response) Attempt {
	if a.Outcome = Late; response.Failure != nil {
		a.fail(response.Failure)
	}
	return a
}
