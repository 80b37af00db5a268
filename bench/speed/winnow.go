package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"winnow/bench/internal/rig"
)

// slowReply is the latency of the part with many calls in flight.
const slowReply = time.Second

// fleet is a number of workers, and the calls that each has in flight.
type fleet struct{ workers, calls int }

// work has workers empty a queue that was filled beforehand. The clock runs
// from the first call until the last result is announced.
func (b *bench) work(ctx context.Context, name string, endpoint *rig.Endpoint, f fleet, input rig.Input) (w workerRun, err error) {
	space, err := b.Space(ctx, "speed", rig.Setup{URL: endpoint.URL, Concurrency: f.calls})
	if err != nil {
		return w, err
	}
	defer func() { err = errors.Join(err, space.Remove(ctx)) }()
	if _, err := space.Enqueue(ctx, input); err != nil {
		return w, err
	}
	if err := b.Flush(ctx); err != nil {
		return w, err
	}

	before := b.CPU(0, endpoint.PID)
	workers := make([]*rig.Process, f.workers)
	for i := range workers {
		if workers[i], err = space.StartWorker(ctx); err != nil {
			return w, err
		}
	}
	end, err := space.AwaitAnnounced(ctx, input.Count)
	if err != nil {
		return w, err
	}
	w.cpu = b.CPU(0, endpoint.PID).Since(before)

	w.redeliveries, err = space.Redeliveries(ctx)
	for _, worker := range workers {
		w.cpu.Worker += b.CPU(worker.PID, 0).Worker
		usage, stopErr := worker.Stop()
		w.peakRSS, err = max(w.peakRSS, usage.PeakRSS), errors.Join(err, stopErr)
	}
	_, announcedErr := space.AwaitAnnounced(ctx, input.Count) // no more have come since
	first, firstErr := space.FirstCall(ctx)
	if err := errors.Join(err, announcedErr, firstErr, space.CheckResults(ctx, input.Count)); err != nil {
		return workerRun{}, err
	}
	w.name, w.documents, w.elapsed = name, input.Count, end.Sub(first)
	return w, nil
}

func (b *bench) measureWinnow(ctx context.Context) (err error) {
	b.winnow, err = b.work(ctx, "Winnow, full ledger, fsync on", b.endpoint, fleet{1, b.concurrency}, b.input)
	return err
}

func (b *bench) measureInFlight(ctx context.Context) error {
	input, err := b.WriteInput(b.inFlight * b.waves)
	if err != nil {
		return err
	}
	endpoint, err := b.Simulate(ctx, "", "--latency", slowReply.String())
	if err != nil {
		return err
	}
	name := fmt.Sprintf("Winnow, %d calls of %s in flight", b.inFlight, slowReply)
	if b.slow, err = b.work(ctx, name, endpoint, fleet{1, b.inFlight}, input); err != nil {
		return err
	}
	counters, err := endpoint.Counters(ctx)
	b.slowGoal, b.mostInFlight = rig.Rate(b.inFlight, slowReply), counters.MostInFlight
	_, stopErr := endpoint.Stop()
	return errors.Join(err, stopErr)
}

// measureWorkers adds workers while the model is the limit: each has too few slow calls in flight to use a core.
func (b *bench) measureWorkers(ctx context.Context) error {
	const calls = 250
	endpoint, err := b.Simulate(ctx, "", "--latency", slowReply.String())
	if err != nil {
		return err
	}
	for _, workers := range []int{1, 2, 4} {
		input, err := b.WriteInput(workers * calls * b.waves)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("Winnow, %d × %d calls of %s in flight", workers, calls, slowReply)
		run, err := b.work(ctx, name, endpoint, fleet{workers, calls}, input)
		if err != nil {
			return err
		}
		b.fleets = append(b.fleets, run.pipeline)
	}
	_, err = endpoint.Stop()
	return err
}

// measureEnqueue times the whole command, and then bare publishing to the same stream, emptied.
func (b *bench) measureEnqueue(ctx context.Context) (err error) {
	input, err := b.WriteInput(b.enqueued)
	if err != nil {
		return err
	}
	space, err := b.Space(ctx, "enqueue", rig.Setup{URL: b.endpoint.URL})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, space.Remove(ctx)) }()
	if err := b.Flush(ctx); err != nil {
		return err
	}

	before := b.CPU(0, 0)
	usage, err := space.Enqueue(ctx, input)
	if err != nil {
		return err
	}
	cpu := b.CPU(0, 0).Since(before)
	cpu.Worker = usage.CPU
	if err := b.checkAndEmpty(ctx, space); err != nil {
		return err
	}
	b.enqueue = pipeline{"winnow enqueue", input.Count, usage.Elapsed, cpu}

	published, err := b.timeOwn(ctx, "Raw publishing", b.enqueued, func(ctx context.Context) error { return b.publish(ctx, space.Subject()) })
	if err = errors.Join(err, b.checkAndEmpty(ctx, space)); err == nil {
		b.published = published
	}
	return err
}

// publish sends one document many times, and waits until each is confirmed.
func (b *bench) publish(ctx context.Context, subject string) error {
	body := []byte(rig.Document(0, rig.DocumentBytes))
	for range b.enqueued {
		if _, err := b.JS.PublishMsgAsync(&nats.Msg{Subject: subject, Data: body}, jetstream.WithStallWait(time.Minute)); err != nil {
			return err
		}
	}
	select {
	case <-b.JS.PublishAsyncComplete():
		return nil
	case <-time.After(time.Minute):
		return errors.New("some messages were never confirmed")
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (b *bench) checkAndEmpty(ctx context.Context, space *rig.Space) error {
	stream, err := b.JS.Stream(ctx, space.Stream())
	if err != nil {
		return err
	}
	if held := stream.CachedInfo().State.Msgs; held != uint64(b.enqueued) {
		return fmt.Errorf("%d documents gave %d messages", b.enqueued, held)
	}
	return stream.Purge(ctx)
}

// measureSmallRun times `winnow run` as it starts and stops services of its own.
// The first run makes the data directory; the figure is the median of the rest.
func (b *bench) measureSmallRun(ctx context.Context) (err error) {
	const documents, runs = 3, 3
	input, err := b.WriteInput(documents)
	if err != nil {
		return err
	}
	space, err := b.Space(ctx, "small", rig.Setup{URL: b.endpoint.URL})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, space.Remove(ctx)) }()

	var times []time.Duration
	for n := range 1 + runs {
		command := space.Command("run", rig.Task, input.Path, "--max-reject-rate", "0",
			"--batch", strconv.Itoa(n), "--data-dir", filepath.Join(b.Dir, "small"))
		command.Env = append(command.Env, "WINNOW_NATS_URL=", "WINNOW_DATABASE_URL=")
		usage, err := b.Run(ctx, command)
		if err != nil {
			return err
		}
		times = append(times, usage.Elapsed)
	}
	slices.Sort(times[1:])
	b.firstRun, b.smallRun = times[0], times[1+runs/2]
	return nil
}
