package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"winnow/internal/llm"
	"winnow/internal/llm/simulate/apis"
	"winnow/internal/wait"
)

// callerHeader names the worker. All share one account, as they must to take over each other's provider batches.
const callerHeader = "Chaos-Caller"

// awkward has a new batch missing from the list for longer than it takes to run.
var awkward = apis.Options{Takes: 200 * time.Millisecond, CancelTakes: time.Second, ListingLag: 2 * time.Second, PageSize: 3}

// night is a world whose model is used through provider batches.
type night struct {
	*world
	api llm.API
	// liveAtKills is how many live calls can have been in flight when their workers were killed.
	liveAtKills int

	mu        sync.Mutex
	strangers []*apis.Batch
}

// batches sends one part of the documents for each step, and lets it end before the next.
func batches(provider string, api llm.API, steps []step) scenario {
	return scenario{"batches/" + provider, func(w *world, ctx context.Context) error {
		n := &night{world: w, api: api}
		if err := n.begin(ctx, provider); err != nil {
			return err
		}
		if err := n.killWhileGathering(ctx); err != nil {
			return fmt.Errorf("while gathering: %w", err)
		}
		for _, s := range steps {
			if s.op == apis.Upload && api == llm.Anthropic { // it takes the requests with the create
				continue
			}
			if err := n.take(ctx, s); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
		n.judge()
		return nil
	}}
}

func (n *night) begin(ctx context.Context, provider string) error {
	n.model.allow(math.MaxInt)
	n.provider.Set(awkward)
	err := n.configureModel(func(m map[string]any) {
		delete(m, "api_key_env")
		m["provider"], m["headers"] = provider, map[string]string{callerHeader: "${" + keyVariable + "}"}
		m["batch"] = map[string]any{"poll": "200ms", "sample": 0}
		if n.api == llm.Gemini {
			m["base_url"] = n.server.URL
		}
	})
	if err != nil {
		return err
	}
	return n.startFleet(ctx, 1)
}

func (n *night) partSize() int { return n.documents / 20 }

// killWhileGathering kills every worker, since any may be the one that gathers.
func (n *night) killWhileGathering(ctx context.Context) error {
	const waiting = `SELECT count(*) FROM winnow_private.batched_request WHERE provider_batch IS NULL`
	enqueued := make(chan error, 1)
	p := n.nextPart(n.partSize(), false)
	go func() { enqueued <- n.enqueue(ctx, p) }()
	if err := n.await(ctx, "a request to wait", func() bool { return n.count(ctx, waiting) > 0 }); err != nil {
		return errors.Join(err, <-enqueued)
	}
	for _, s := range n.slots {
		n.kill(s.key)
	}
	if left := n.count(ctx, waiting); left > 0 {
		n.hit(fmt.Sprintf("while gathering, with %d requests waiting", left))
	} else {
		n.violatef(everyStep, "the requests had been gathered before the kill")
	}
	return errors.Join(<-enqueued, n.settle(ctx))
}

// settle replaces the workers that were killed, and waits until nothing is left to do.
func (n *night) settle(ctx context.Context) error {
	for _, s := range n.slots {
		if s.process.Exited() {
			if err := n.replace(ctx, s); err != nil {
				return err
			}
		}
	}
	return n.await(ctx, "the work to end", func() bool {
		return wait.For(ctx, 5*pollEvery) == nil && n.drained(ctx) && n.count(ctx, `SELECT
			(SELECT count(*) FROM winnow_private.job WHERE status NOT IN ('succeeded', 'rejected')) +
			(SELECT count(*) FROM winnow.provider_batches WHERE NOT cleaned)`) == 0
	})
}

// count returns a query's one number, or -1 if the query fails.
func (n *night) count(ctx context.Context, sql string) int {
	rows, err := query[struct{ N int }](ctx, n.db, sql)
	if err != nil || len(rows) != 1 {
		return -1
	}
	return rows[0].N
}

// judge adds what only the provider knows to the evidence.
func (n *night) judge() {
	c := n.provider.Counters()
	n.note(func(e *evidence) {
		e.mayRepeat, e.mayEstimate, e.boughtTwice = n.liveAtKills, n.api == llm.Gemini, int(c.BoughtTwice)
	})
	if c.FilesLeft > 0 {
		n.violatef(nothingLeft, "the provider still has %d files and batches", c.FilesLeft)
	}
	for _, b := range n.provider.Batches() {
		if !b.State().HasEnded() {
			n.violatef(nothingLeft, "the provider batch %s is %s", b.ID, b.State())
		}
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, b := range n.strangers {
		if b.Touched() {
			n.violatef(strangersKept, "%s was cancelled or deleted", b.ID)
		}
	}
	n.notef("%d provider batches, of which %d were cancelled, beside %d of strangers", c.Batches, c.Cancelled, len(n.strangers))
}
