// Speed measures Winnow, two baselines and two Python peers in one run, against
// one stand-in that answers at once, and prints their ratios beside the targets.
// It also compares the reading and drawing of PDFs with Poppler's.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"time"

	"winnow/bench/internal/rig"
)

// bench holds the settings, and what has been measured so far.
type bench struct {
	only                   string
	documents, concurrency int
	enqueued               int
	inFlight, waves        int
	peerTime               time.Duration
	pdfs                   string

	*rig.Rig
	endpoint *rig.Endpoint
	input    rig.Input
	results
}

type part struct {
	name    string
	measure func(context.Context) error
}

func (b *bench) parts() []part {
	return []part{
		{"call", b.measureCalls},
		{"baseline", b.measureBaseline},
		{"winnow", b.measureWinnow},
		{"instructor", func(ctx context.Context) error { return b.measurePeer(ctx, "instructor") }},
		{"langchain", func(ctx context.Context) error { return b.measurePeer(ctx, "langchain") }},
		{"enqueue", b.measureEnqueue},
		{"inflight", b.measureInFlight},
		{"workers", b.measureWorkers},
		{"run", b.measureSmallRun},
		{"pdf", b.measurePDFs},
	}
}

func main() {
	var b bench
	var names []string
	for _, p := range b.parts() {
		names = append(names, p.name)
	}
	flag.StringVar(&b.only, "only", strings.Join(names, ","), "the `parts` to measure")
	flag.IntVar(&b.documents, "documents", 60_000, "documents for call, baseline and winnow")
	flag.IntVar(&b.concurrency, "concurrency", 512, "calls in flight for call, baseline and winnow")
	flag.DurationVar(&b.peerTime, "peer-time", 8*time.Second, "how long a peer runs at its best concurrency; each that it tries gets a quarter of this")
	flag.IntVar(&b.enqueued, "enqueued", 200_000, "documents for enqueue")
	flag.IntVar(&b.inFlight, "inflight", 5000, "calls in flight for inflight")
	flag.IntVar(&b.waves, "waves", 20, "documents for inflight and workers, as a multiple of their calls")
	flag.StringVar(&b.pdfs, "pdfs", "../shared/data", "a `folder` of real files for pdf")
	rig.Main(func(ctx context.Context, r *rig.Rig) error {
		chosen := strings.Split(strings.ReplaceAll(b.only, " ", ""), ",")
		for _, name := range chosen {
			if !slices.Contains(names, name) {
				return fmt.Errorf("there is no part %q; choose from %s", name, strings.Join(names, ","))
			}
		}
		b.Rig = r
		return b.run(ctx, chosen)
	})
}

func (b *bench) run(ctx context.Context, chosen []string) (err error) {
	if b.concurrency < 1 {
		return errors.New("-concurrency must be above zero")
	}
	if b.endpoint, err = b.Simulate(ctx, ""); err != nil {
		return err
	}
	if b.input, err = b.WriteInput(b.documents); err != nil {
		return err
	}
	// One part's failure does not waste the others' figures.
	var failures []error
	for _, p := range b.parts() {
		if slices.Contains(chosen, p.name) && ctx.Err() == nil {
			rig.Progressf("Measuring %s.", p.name)
			if err := p.measure(ctx); err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", p.name, err))
			}
		}
	}
	return errors.Join(append(failures, b.report())...)
}
