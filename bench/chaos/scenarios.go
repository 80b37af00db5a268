package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"winnow/bench/internal/rig"
	"winnow/internal/llm"
	"winnow/internal/local"
	"winnow/internal/wait"
)

// rerunTarget is how soon a run that was killed must be calling the model again.
const rerunTarget = 5 * time.Second

// scenario takes some documents to their end, whatever it does to the processes on the way.
type scenario struct {
	name string
	play func(*world, context.Context) error
}

func scenarios(steps []step) []scenario {
	return []scenario{
		storm("fleet", 1, allFaults()),
		storm("cluster", 3, allFaults()),
		{"run", (*world).killRuns},
		{"poison", (*world).poison},
		{"outages", (*world).outages},
		{"slow", (*world).slowCalls},
		batches("openai", llm.ChatCompletions, steps),
		batches("anthropic", llm.Anthropic, steps),
		batches("gemini", llm.Gemini, steps),
	}
}

// group is the name before any slash. The scenarios of one group mostly wait, so they run side by side.
func (s scenario) group() string {
	group, _, _ := strings.Cut(s.name, "/")
	return group
}

// run plays the scenario in a new world. An error means that it could not be played to its end.
func (s scenario) run(ctx context.Context, r *rig.Rig, p plan, logf func(string, ...any)) (e evidence, err error) {
	began := time.Now()
	w := &world{plan: p, rig: r, logf: func(format string, args ...any) {
		logf("%s at %s: %s", s.name, rig.Seconds(time.Since(began)), fmt.Sprintf(format, args...))
	}}
	defer func() { err = errors.Join(err, w.close()) }()
	if err := w.open(); err != nil {
		return e, err
	}
	if err := s.play(w, ctx); err != nil {
		return e, fmt.Errorf("%w%s", err, w.lastWords())
	}
	return w.gather(ctx)
}

// storm injects faults in an order that the seed decides, spread over the work.
func storm(name string, nodes int, faults []fault) scenario {
	return scenario{name, func(w *world, ctx context.Context) error {
		schedule := slices.Repeat(faults, w.rounds)
		w.random.Shuffle(len(schedule), func(i, j int) { schedule[i], schedule[j] = schedule[j], schedule[i] })
		first := w.documents
		for _, f := range schedule {
			if f.enqueues {
				first -= w.sidePart()
			}
		}
		if err := w.startFleet(ctx, nodes); err != nil {
			return err
		}
		if err := w.enqueue(ctx, w.nextPart(first, true)); err != nil {
			return err
		}
		for _, f := range schedule {
			if err := w.strike(ctx, f, first/len(schedule)); err != nil {
				return err
			}
		}
		if err := w.drain(ctx); err != nil {
			return err
		}
		return w.checkGoroutines(ctx)
	}}
}

// strike lets the model give a share of its answers, and injects a fault while they flow.
func (w *world) strike(ctx context.Context, f fault, share int) error {
	start := w.model.answers()
	w.model.allow(start + share)
	if err := w.awaitAnswers(ctx, start+share/4+w.random.IntN(share/4+1)); err != nil {
		return err
	}
	w.logf("%s, after %s answers", f.name, rig.Whole(w.model.answers()))
	w.note(func(e *evidence) { e.faults++ })
	if err := f.inject(w, ctx); err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	// Else the next fault could cure a worker that this one has left stuck.
	for _, s := range w.slots {
		if err := w.awaitReady(ctx, s); err != nil {
			return fmt.Errorf("after %s: %w", f.name, err)
		}
	}
	return nil
}

// drain lets the work end. A stream that never empties is for the checks to report.
func (w *world) drain(ctx context.Context) error {
	w.logf("letting the work end")
	err := w.awaitAnswers(ctx, math.MaxInt)
	if errors.Is(err, errStuck) {
		w.logf("%v%s", err, w.lastWords())
		return nil
	}
	return err
}

// killRuns kills `winnow run`, with its local services, again and again. No ack timer can come to its help.
func (w *world) killRuns(ctx context.Context) error {
	input := filepath.Join(w.dir, "input.jsonl")
	if err := os.WriteFile(input, w.nextPart(w.documents, false).rows, 0o644); err != nil {
		return err
	}
	var (
		key     string
		process *rig.Process
		printed *bytes.Buffer
		slowest time.Duration
	)
	start := func() (err error) {
		c := w.rig.Winnow([]string{"TMPDIR=" + w.dir}, "run", rig.Task, input, "--data-dir", w.db.dir, "--ack-wait", "1h")
		printed = new(bytes.Buffer) // a run that is killed has printed some lines too
		c.Stdout = printed
		key, process, err = w.start(ctx, c)
		return err
	}
	rerun := fault{name: "kill -9 of run", inject: func(w *world, ctx context.Context) error {
		w.kill(key)
		began := time.Now()
		if err := start(); err != nil {
			return err
		}
		return w.await(ctx, "the rerun's first call", func() bool {
			calls := w.model.calls()
			i := slices.IndexFunc(calls, func(c call) bool { return c.caller == key })
			if i >= 0 {
				slowest = max(slowest, calls[i].at.Sub(began))
			}
			return i >= 0 || process.Exited()
		})
	}}

	err := start()
	for kills := 4 * w.rounds; err == nil && w.seen.faults < kills; {
		err = w.strike(ctx, rerun, 2*w.documents/kills)
	}
	if err != nil {
		return fmt.Errorf("%w\n%s", err, process.Log())
	}
	w.logf("letting the work end")
	w.model.allow(math.MaxInt)
	if err := w.await(ctx, "the run to end", process.Exited); err != nil {
		return fmt.Errorf("%w\n%s", err, process.Log())
	}
	if _, err := process.Wait(); err != nil {
		return err
	}
	if lines := bytes.Count(printed.Bytes(), []byte("\n")); lines != w.documents {
		w.violatef(oneOutcome, "the run printed %d lines", lines)
	}
	w.notef("the slowest rerun made its first call after %s", rig.Seconds(slowest))
	if slowest > rerunTarget {
		w.violatef(quickRerun, "one took %s", rig.Seconds(slowest))
	}
	w.db.services, err = local.Open(ctx, w.db.dir, local.Need{NATS: true, Postgres: true}, nil)
	return err
}

// poison has the model server kill every worker that asks about one document.
func (w *world) poison(ctx context.Context) error {
	documents := w.documents / 10
	poisoned := 1 + w.random.IntN(documents/2)
	w.seen.poisoned = poisoned
	w.model.delay = func(_ context.Context, c call) {
		if c.document == poisoned {
			w.note(func(e *evidence) { e.faults++ })
			w.kill(c.caller)
		}
	}
	w.model.allow(math.MaxInt)
	if err := w.startFleet(ctx, 1); err != nil {
		return err
	}
	err := w.enqueue(ctx, w.nextPart(documents, true))
	waitErr := w.await(ctx, "the work to end", func() bool {
		for _, s := range w.slots {
			if err == nil && s.process.Exited() && w.checkWorkers() == nil {
				w.logf("the document has killed a worker")
				err = w.startWorker(ctx, s)
			}
		}
		return err != nil || w.drained(ctx)
	})
	for _, s := range w.slots {
		err = errors.Join(err, w.awaitReady(ctx, s))
	}
	return errors.Join(err, waitErr)
}

// slowCalls has each first call take three ack waits.
func (w *world) slowCalls(ctx context.Context) error {
	w.model.delay = func(ctx context.Context, c call) {
		if c.depth == 0 {
			_ = wait.For(ctx, 3*w.ackWait) // the model sees for itself that a caller has gone
		}
	}
	if err := w.startFleet(ctx, 1); err != nil {
		return err
	}
	documents := 2 * w.workers * w.concurrency
	if err := errors.Join(w.enqueue(ctx, w.nextPart(documents, false)), w.drain(ctx)); err != nil {
		return err
	}
	deliveries, err := w.deliveries(ctx)
	w.notef("%d messages were delivered %d times", documents, deliveries)
	if deliveries != documents {
		w.violatef(oneDelivery, "there were %d deliveries too many", deliveries-documents)
	}
	return err
}
