package main

import (
	"maps"
	"slices"

	"github.com/shopspring/decimal"

	"winnow/bench/internal/rig"
)

// replyLimit is how many bad replies reject a document: the first, and the default of three re-asks.
const replyLimit = 4

// history is what the server and the ledger have of one document.
type history struct {
	document int
	calls    []call
	attempts []attempt
	outcomes []outcome
}

// check compares the ledger with the model server's log.
func check(e evidence) verdict {
	v := verdict{violations: maps.Clone(e.violations)}
	histories := make([]history, e.documents+1) // the first gathers what belongs to no document
	of := func(document int) *history {
		if document > e.documents {
			document = 0
		}
		return &histories[document]
	}
	var total decimal.Decimal
	for _, c := range e.calls {
		of(c.document).calls = append(of(c.document).calls, c)
	}
	diverted := 0
	for _, a := range e.attempts {
		switch total = total.Add(a.Cost); {
		case a.isDiverted():
			diverted++
		case a.Outcome == "not_run":
			if !a.Cost.IsZero() && (!a.Estimated || !e.mayEstimate) {
				v.addf(booksAgree, "document %d has a request that was not run, and is booked at $%s", a.Document, a.Cost)
			}
		default:
			of(a.Document).attempts = append(of(a.Document).attempts, a)
		}
	}
	if diverted != e.diverted {
		v.addf(booksAgree, "%d requests were checks or fell in an outage, and %d are booked so", e.diverted, diverted)
	}
	for _, o := range e.outcomes {
		of(o.Document).outcomes = append(of(o.Document).outcomes, o)
	}

	for document, h := range histories {
		if h.document = document; document > 0 {
			v.checkOutcome(h, document == e.poisoned)
			v.checkBooks(h, e.killed)
			v.checkRepeats(h)
		} else if n := len(h.calls) + len(h.attempts) + len(h.outcomes); n > 0 {
			v.addf(oneOutcome, "%d calls and rows are about no known document", n)
		}
	}
	if !total.Equal(e.total) {
		v.addf(booksAgree, "the batches cost $%s, and their calls $%s", e.total, total)
	}
	if e.boughtTwice > v.doubted {
		v.addf(boughtOnce, "the provider answered %d requests twice, and %d were in doubt", e.boughtTwice, v.doubted)
	}
	if v.repeated > e.mayRepeat+v.doubted {
		v.addf(boughtOnce, "%d calls were repeated, and at most %d were in flight at the faults", v.repeated, e.mayRepeat)
	}
	if e.messages+e.objects > 0 {
		v.addf(nothingLeft, "the stream holds %d messages, and the object store %d", e.messages, e.objects)
	}
	v.checkAnnounced(e)
	return v
}

// source finds the call whose reply a row holds, or quotes in its error.
func (h history) source(a attempt) (call, bool) {
	i := slices.IndexFunc(h.calls, func(c call) bool {
		return c.answered && (c.reply() == a.Reply || a.isDoubted() && c.ticket == numberIn(ticketPattern, a.Error))
	})
	if i < 0 {
		return call{}, false
	}
	return h.calls[i], true
}

func (v *verdict) checkOutcome(h history, poisoned bool) {
	if len(h.outcomes) != 1 {
		v.addf(oneOutcome, "document %d has %d outcomes", h.document, len(h.outcomes))
		return
	}
	o := h.outcomes[0]
	var bad, good int
	var isStoredRecord bool
	for _, a := range h.attempts {
		if c, ok := h.source(a); ok && c.bad {
			bad++
		} else if ok {
			good, isStoredRecord = good+1, isStoredRecord || c.record() == o.Record
		}
	}
	var right bool
	switch {
	case poisoned:
		right = o.Reason == "internal"
	case good > 0:
		right = o.Status == "succeeded" && isStoredRecord
	default:
		right = o.Reason == "invalid_output" && bad >= replyLimit
	}
	if !right {
		v.addf(oneOutcome, "document %d is %s after %d bad and %d good replies: %s", h.document, o.Status, bad, good, o.Reason+o.Record)
	}
	if o.Status == "rejected" {
		v.rejected++
	}
}

// cost is the server's own reckoning. A provider batch costs half.
func (c call) cost() decimal.Decimal {
	input := decimal.RequireFromString(rig.InputPrice).Mul(decimal.NewFromInt(int64(c.input)))
	output := decimal.RequireFromString(rig.OutputPrice).Mul(decimal.NewFromInt(int64(c.output)))
	if c.batched {
		return input.Add(output).Mul(decimal.New(5, -7))
	}
	return input.Add(output).Shift(-6)
}

func (v *verdict) checkBooks(h history, killed map[string]bool) {
	stored, interrupted := map[int]bool{}, 0
	for _, a := range h.attempts {
		switch c, found := h.source(a); {
		case a.Outcome == "interrupted" && a.Estimated:
			interrupted++
		case !found || stored[c.ticket]:
			v.addf(booksAgree, "document %d has a row, %s, that matches no request of its own", h.document, a.Outcome)
		default:
			stored[c.ticket] = true
			if a.Estimated || a.Input != c.input || a.Output != c.output || !a.Cost.Equal(c.cost()) {
				v.addf(booksAgree, "call %d used %d+%d tokens for $%s, and is booked as %d+%d for $%s",
					c.ticket, c.input, c.output, c.cost(), a.Input, a.Output, a.Cost)
			}
		}
	}
	// A process may die between booking a call and sending it, but never the other way round.
	if unbooked := len(h.calls) - len(stored) - interrupted; unbooked > 0 {
		v.addf(booksAgree, "document %d has %d requests with no finished row", h.document, unbooked)
	}
	for _, c := range h.calls {
		if c.answered && !stored[c.ticket] && !killed[c.caller] {
			v.addf(outageKept, "the reply to call %d reached a worker that lived, and is not in the ledger", c.ticket)
		}
		if c.bad {
			v.bad++
		}
	}
	v.interrupted += interrupted
}

// checkRepeats holds that after a reply was stored, nothing of its depth or less was
// asked, but for calls that a worker had booked earlier, before it was given up.
func (v *verdict) checkRepeats(h history) {
	givenUp, deepest := 0, -1
	for _, a := range h.attempts {
		c, found := h.source(a)
		if found && c.depth <= deepest {
			v.addf(boughtOnce, "call %d went back to depth %d of document %d", c.ticket, c.depth, h.document)
		}
		if a.isDoubted() {
			givenUp, v.doubted = givenUp+1, v.doubted+1
			continue
		}
		if !found || a.GivenUp {
			if givenUp++; found {
				v.late++
			}
			continue
		}
		deepest = c.depth
		again := slices.DeleteFunc(slices.Clone(h.calls), func(d call) bool { return d.ticket <= c.ticket || d.depth > c.depth && c.bad })
		if len(again) > givenUp {
			v.addf(boughtOnce, "call %d asked again for the stored reply to call %d", again[len(again)-1].ticket, c.ticket)
		}
	}

	asked := map[int]bool{}
	for _, c := range h.calls {
		if asked[c.depth] {
			if v.repeated++; c.depth > 0 {
				v.resumed++
			}
		}
		asked[c.depth] = true
	}
}
