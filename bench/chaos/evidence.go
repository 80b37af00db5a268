package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/shopspring/decimal"
)

// evidence is all that a scenario leaves to be checked.
type evidence struct {
	documents, faults int
	// poisoned is the document that kills its workers, or 0.
	poisoned int
	// killed holds the API keys of the processes that were killed.
	killed map[string]bool
	// mayRepeat is how many calls the workers that were killed, frozen or cut off can have had in flight.
	mayRepeat int
	// mayEstimate says that the provider does not promise that a request which it did not run is free.
	mayEstimate bool
	// boughtTwice is the provider's count of requests that it answered in a provider batch and also elsewhere.
	boughtTwice int
	// heldInOutages counts the answers that were given while workers could not write.
	heldInOutages int

	// diverted counts the requests that an outage took, and the workers' checks.
	diverted int

	calls    []call
	outcomes []outcome
	// attempts are in the order in which each document's were booked.
	attempts []attempt
	// total is the cost that the view batches shows.
	total decimal.Decimal
	// messages and objects are what is left in NATS.
	messages, objects int
	// announced holds each document's messages in the stream of results, and exported its export line.
	announced map[lineKey][]string
	exported  map[lineKey]string

	// violations and notes are what was seen on the way.
	violations violations
	notes      []string
}

// outcome is a job, of any revision.
type outcome struct {
	Document               int
	Status, Reason, Record string
}

// attempt is a ledger row.
type attempt struct {
	Document       int
	Outcome, Reply string
	Input, Output  int
	Cost           decimal.Decimal
	Estimated      bool
	// GivenUp says that the call's worker was taken for dead, though its answer may have come later.
	GivenUp bool
	Batched bool
	Error   string
}

// isDoubted reports whether the row is of a bad reply in a provider batch that had no good one. Since the
// endpoint may have been broken, the request is sent again, live, before its document is rejected.
func (a attempt) isDoubted() bool { return a.Batched && a.Outcome == "unconfirmed" }

// isDiverted reports whether the row is of a request that an outage took, or of a check.
func (a attempt) isDiverted() bool {
	return !a.isDoubted() && slices.Contains([]string{"unconfirmed", "transient", "unknown", "checked"}, a.Outcome)
}

// gather stops the workers, and reads the ledger, the stream and the model server's log.
func (w *world) gather(ctx context.Context) (evidence, error) {
	if err := errors.Join(w.awaitAnnounced(ctx), w.stopWorkers()); err != nil {
		return evidence{}, err
	}
	messages, objects, err := w.leftovers(ctx)
	if err != nil {
		return evidence{}, err
	}
	if w.seen.heldInOutages > 0 {
		w.notef("%d replies reached workers while they could not write", w.seen.heldInOutages)
	}
	for _, p := range w.processes {
		for n := strings.Count(p.Log(), "a worker is gone"); w.crowded && n > 0; n-- {
			w.mayOvertake()
		}
	}
	var e evidence
	w.note(func(seen *evidence) { e = *seen })
	e.documents, e.calls, e.messages, e.objects = w.submitted, w.model.calls(), messages, objects

	e.diverted = w.model.diversions()

	var outcomesErr, attemptsErr, announcedErr, exportErr error
	e.announced, announcedErr = w.announcements(ctx)
	e.exported, exportErr = w.exportLines(ctx)
	e.outcomes, outcomesErr = query[outcome](ctx, w.db, `
		SELECT document_id::integer, status, coalesce(reason, ''), coalesce(record::text, '') FROM winnow_private.job`)
	e.attempts, attemptsErr = query[attempt](ctx, w.db, `
		SELECT j.document_id::integer, outcome, coalesce(reply, ''), input_tokens, output_tokens, cost_usd, estimated, worker_died, batched, coalesce(a.error, '')
		FROM winnow_private.attempt a JOIN winnow_private.job j ON j.id = a.job ORDER BY a.job, a.n`)
	batches, err := query[struct{ Cost decimal.Decimal }](ctx, w.db, `SELECT cost_usd FROM winnow.batches`)
	for _, b := range batches {
		e.total = e.total.Add(b.Cost)
	}
	return e, errors.Join(outcomesErr, attemptsErr, announcedErr, exportErr, err)
}

// leftovers counts what NATS still holds. The pieces of a transfer that was cut
// short count only if the workers' sweep leaves them.
func (w *world) leftovers(ctx context.Context) (messages, objects int, err error) {
	info, err := w.stream(ctx)
	if err != nil {
		return 0, 0, err
	}
	whole, pieces, err := w.objects(ctx)
	if err != nil || whole > 0 || pieces == 0 {
		return int(info.State.Msgs), whole, err
	}
	w.notef("transfers that were cut short left %d pieces for the sweep of the object store", pieces)
	if err := w.dropOrphans(ctx); err != nil {
		return 0, 0, err
	}
	_, pieces, err = w.objects(ctx)
	return int(info.State.Msgs), pieces, err
}
