// Scale runs enqueue, worker, run and export on a small input and on a large one, and
// shows whether their rate and their memory hold.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"time"

	"winnow/bench/internal/rig"
)

type options struct{ small, large, concurrency int }

func main() {
	var o options
	flag.IntVar(&o.small, "small", 100_000, "documents in the small input")
	flag.IntVar(&o.large, "large", 1_000_000, "documents in the large input; allow 6 KB of disk for each")
	flag.IntVar(&o.concurrency, "concurrency", 512, "calls in flight")
	rig.Main(o.run)
}

// figures are the measurements at one size. The commands are timed whole,
// but for the worker, which is timed from its first call to its last outcome.
type figures struct {
	documents            int
	enqueue, worker, run rig.Usage
	exports              map[string]rig.Usage // by format
	status               time.Duration
	databaseBytes        int64
}

func (o *options) run(ctx context.Context, r *rig.Rig) error {
	endpoint, err := r.Simulate(ctx, "")
	if err != nil {
		return err
	}
	setup := rig.Setup{URL: endpoint.URL, Concurrency: o.concurrency}
	small, large := &figures{documents: o.small}, &figures{documents: o.large}
	for _, f := range []*figures{small, large} {
		input, err := r.WriteInput(f.documents)
		if err != nil {
			return err
		}
		for _, measure := range []func(context.Context, *rig.Rig, *rig.Space, rig.Input) error{f.measureQueue, f.measureRun} {
			// New services each time, so that none starts with another's tables or warm caches.
			err := r.Fresh(ctx, func(fresh *rig.Rig) error {
				space, err := fresh.Space(ctx, "scale", setup)
				if err = errors.Join(err, fresh.Flush(ctx)); err != nil {
					return err
				}
				return measure(ctx, fresh, space, input)
			})
			if err != nil {
				return err
			}
		}
	}
	return report(small, large)
}

func (f *figures) measureQueue(ctx context.Context, r *rig.Rig, space *rig.Space, input rig.Input) error {
	rig.Progressf("Measuring enqueue, worker and status on %d documents.", f.documents)
	empty, err := databaseBytes(ctx, r)
	if err != nil {
		return err
	}
	if f.enqueue, err = space.Enqueue(ctx, input); err != nil {
		return err
	}
	if err := r.Flush(ctx); err != nil {
		return err
	}
	if f.worker, err = work(ctx, space, input.Count); err != nil {
		return err
	}
	status, err := r.Run(ctx, space.Command("status", rig.Task))
	if err != nil {
		return err
	}
	full, err := databaseBytes(ctx, r)
	f.status, f.databaseBytes = status.Elapsed, full-empty
	return errors.Join(err, space.CheckResults(ctx, input.Count))
}

func work(ctx context.Context, space *rig.Space, documents int) (rig.Usage, error) {
	worker, err := space.StartWorker(ctx)
	if err != nil {
		return rig.Usage{}, err
	}
	end, err := space.AwaitOutcomes(ctx, documents)
	if err != nil {
		return rig.Usage{}, err
	}
	usage, stopErr := worker.Stop()
	first, err := space.FirstCall(ctx)
	usage.Elapsed = end.Sub(first)
	return usage, errors.Join(stopErr, err)
}

func databaseBytes(ctx context.Context, r *rig.Rig) (size int64, err error) {
	err = r.DB.QueryRow(ctx, "SELECT pg_database_size(current_database())").Scan(&size)
	return size, err
}

type lineCounter int

func (c *lineCounter) Write(p []byte) (int, error) {
	*c += lineCounter(bytes.Count(p, []byte("\n")))
	return len(p), nil
}

func (f *figures) measureRun(ctx context.Context, r *rig.Rig, space *rig.Space, input rig.Input) (err error) {
	rig.Progressf("Measuring run on %d documents.", f.documents)
	// A run that manages fewer than a hundred documents a second has hung.
	deadline := time.Minute + time.Duration(input.Count)*10*time.Millisecond
	var lines lineCounter
	command := space.Command("run", rig.Task, input.Path, "--deadline", deadline.String())
	command.Stdout = &lines
	if f.run, err = r.Run(ctx, command); err != nil {
		return err
	}
	if int(lines) != input.Count {
		return fmt.Errorf("run printed %d lines for %d documents", lines, input.Count)
	}
	if err := space.CheckResults(ctx, input.Count); err != nil {
		return err
	}
	return f.measureExports(ctx, r, space)
}

var exportFormats = []string{"jsonl", "csv", "xlsx", "parquet"}

func (f *figures) measureExports(ctx context.Context, r *rig.Rig, space *rig.Space) (err error) {
	rig.Progressf("Measuring export on %d documents.", f.documents)
	if err := r.Flush(ctx); err != nil {
		return err
	}
	f.exports = map[string]rig.Usage{}
	for _, format := range exportFormats {
		var lines lineCounter
		command := space.Command("export", rig.Task, "--format", format)
		command.Stdout = &lines
		if f.exports[format], err = r.Run(ctx, command); err != nil {
			return err
		}
		if (format == "jsonl" || format == "csv") && int(lines) < f.documents {
			return fmt.Errorf("export wrote %d lines of %s for %d documents", lines, format, f.documents)
		}
	}
	return nil
}

func report(small, large *figures) error {
	table := rig.Table("Documents", rig.Whole(small.documents), rig.Whole(large.documents), "ratio", "target", "")
	compare := func(command string, s, l rig.Usage) {
		from, to := rig.Rate(small.documents, s.Elapsed), rig.Rate(large.documents, l.Elapsed)
		table.Add(command+": a second", rig.Whole(from), rig.Whole(to), fmt.Sprintf("%.2f", to/from), ">= 0.8", rig.Verdict(to/from >= 0.8))
		if s.PeakRSS > 0 && l.PeakRSS > 0 {
			growth := float64(l.PeakRSS) / float64(s.PeakRSS)
			table.Add(command+": peak RSS", rig.Memory(s.PeakRSS), rig.Memory(l.PeakRSS), fmt.Sprintf("%.2f", growth), "<= 1.5", rig.Verdict(growth <= 1.5))
		}
	}
	compare("enqueue", small.enqueue, large.enqueue)
	compare("worker", small.worker, large.worker)
	compare("run", small.run, large.run)
	for _, format := range exportFormats {
		compare("export "+format, small.exports[format], large.exports[format])
	}
	table.Add("status", rig.Seconds(small.status), rig.Seconds(large.status), "", "<= 1 s", rig.Verdict(large.status <= time.Second))
	each := func(f *figures) string { return rig.Whole(float64(f.databaseBytes) / float64(f.documents)) }
	table.Add(fmt.Sprintf("database bytes for each document of %d", rig.DocumentBytes), each(small), each(large), "", "", "")
	return rig.Print(table)
}
