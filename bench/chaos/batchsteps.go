package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"winnow/internal/llm"
	"winnow/internal/llm/simulate/apis"
	"winnow/internal/wait"
)

// manyResults is so many that a worker books some before it has read half.
const manyResults = 700

// step is a moment in the life of a provider batch, and what goes wrong then.
type step struct {
	name string
	when apis.Moment
	op   apis.Op
	// then is what becomes of the call, after its worker has been killed or spared.
	then   apis.Fault
	spared bool
}

func steps() []step {
	return []step{
		{name: "during the upload", when: apis.Receiving, op: apis.Upload, then: apis.Drop},
		{name: "after the upload, before its response", when: apis.After, op: apis.Upload, then: apis.Drop},
		{name: "before the create has arrived", when: apis.Receiving, op: apis.Create, then: apis.Drop},
		{name: "before a create that is accepted late", when: apis.Before, op: apis.Create},
		{name: "after the create, before its response", when: apis.After, op: apis.Create, then: apis.Drop},
		{name: "the create's response is lost", when: apis.After, op: apis.Create, then: apis.Drop, spared: true},
		{name: "while polling", when: apis.After, op: apis.Poll, then: apis.Drop},
		{name: "before the cancel has arrived", when: apis.Before, op: apis.Cancel, then: apis.Drop},
		{name: "after the cancel, before its response", when: apis.After, op: apis.Cancel, then: apis.Drop},
		{name: "halfway through the results", when: apis.Sending, op: apis.Results, then: apis.Drop},
		{name: "the results break off halfway", when: apis.Sending, op: apis.Results, then: apis.Drop, spared: true},
		{name: "before the first delete", when: apis.Before, op: apis.Delete, then: apis.Drop},
		{name: "after the first delete", when: apis.After, op: apis.Delete, then: apis.Drop},
	}
}

// take has the first call that reaches the step go wrong.
func (n *night) take(ctx context.Context, s step) error {
	var reached, done atomic.Bool
	n.provider.Hook(func(e apis.Event) apis.Fault {
		if e.When != s.when || e.Op != s.op || reached.Swap(true) {
			return apis.Proceed
		}
		defer done.Store(true)
		n.strike(ctx, s, e)
		return s.then
	})
	send, size := n.enqueue, n.partSize()
	switch s.op {
	case apis.Cancel:
		if send = n.enqueueAndHurry; n.api == llm.Gemini {
			n.liveAtKills += n.window()
		}
	case apis.Results:
		size = max(size, manyResults)
	default:
	}
	if err := send(ctx, n.nextPart(size, false)); err != nil {
		return err
	}
	if err := n.await(ctx, "the step", done.Load); err != nil {
		return err
	}
	return n.settle(ctx)
}

func (n *night) strike(ctx context.Context, s step, e apis.Event) {
	switch s.op {
	case apis.Create:
		n.addStranger(ctx)
	case apis.Results:
		s.name += fmt.Sprintf(", with %d of %d booked", n.awaitBooked(ctx, e.Batch), e.Batch.Len())
	default:
	}
	if !s.spared {
		n.kill(e.Header.Get(callerHeader))
	}
	n.hit(s.name)
	if s.then == apis.Proceed {
		_ = n.outlast(ctx) // so that another worker is looking for the batch before it exists
	}
}

// awaitBooked gives the worker a moment to book some of a provider batch's results, and counts them.
func (n *night) awaitBooked(ctx context.Context, b *apis.Batch) (booked int) {
	for end := time.Now().Add(5 * time.Second); booked < 1 && time.Now().Before(end) && wait.For(ctx, pollEvery) == nil; {
		booked = n.count(ctx, `SELECT requests - (SELECT count(*) FROM winnow_private.batched_request WHERE provider_batch = p.id)
			FROM winnow_private.provider_batch p WHERE provider_id LIKE '%`+b.ID+`'`)
	}
	if booked < 1 {
		n.violatef(everyStep, "none of the first half of %d results was booked", b.Len())
	}
	return booked
}

func (n *night) hit(name string) {
	n.logf("%s", name)
	n.note(func(e *evidence) { e.faults++ })
}

// addStranger creates a batch of the size of the one that is being sent. It ends a little after ours could have.
func (n *night) addStranger(ctx context.Context) {
	size := n.count(ctx, `SELECT coalesce(max(requests), 0) FROM winnow.provider_batches WHERE state = 'submitting'`)
	if size < 1 {
		n.violatef(boughtOnce, "a create was sent for a provider batch that is not stored as submitting")
		return
	}
	stranger := n.provider.Stranger(n.api, size)
	time.AfterFunc(2*n.ackWait, stranger.Finish)
	n.mu.Lock()
	defer n.mu.Unlock()
	n.strangers = append(n.strangers, stranger)
}

// enqueueAndHurry has a provider batch hang, and then brings the deadline so near that it must be cancelled.
func (n *night) enqueueAndHurry(ctx context.Context, p part) error {
	hanging := awkward
	hanging.Takes = apis.Never
	n.provider.Set(hanging)
	defer n.provider.Set(awkward)
	before := len(n.provider.Batches())
	if err := n.enqueue(ctx, p); err != nil {
		return err
	}
	err := n.await(ctx, "the provider to have every request", func() bool {
		return n.count(ctx, `SELECT coalesce(sum(requests), 0) FROM winnow.provider_batches WHERE state = 'running'`) == n.partSize()
	})
	if err != nil {
		return err
	}
	within := "1 second" // Gemini would lose its replies, so its batches are cancelled only when their documents go live
	if n.api != llm.Gemini {
		within = "15 minutes" // less than is allowed for cancelling, and far more than the rest takes
		for _, b := range n.provider.Batches()[before:] {
			b.Answer(b.Len() / 2)
		}
	}
	// This is what --finish-within sets.
	return n.db.exec(ctx, fmt.Sprintf(`UPDATE winnow_private.batch SET finish_within = '%s' WHERE name = '%s'`, within, p.batch))
}
