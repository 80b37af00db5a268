// Chaos injects faults into real winnow processes and their services, and then
// checks the ledger against the model server's own log. See docs/chaos.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	"winnow/bench/internal/rig"
)

// plan is the size of a run.
type plan struct {
	seed                            uint64
	documents, workers, concurrency int
	// rounds is how often each fault is injected.
	rounds  int
	ackWait time.Duration
	// awaitIdle counts goroutines only once the workers have let go of the batches, which takes half a minute.
	awaitIdle bool
	// crowded allows for takeovers that no fault caused, since a busy machine can starve a worker for a short ack wait.
	crowded bool
}

func main() {
	maybeServeNATS()
	p := plan{workers: 3, concurrency: 16, awaitIdle: true}
	flag.Uint64Var(&p.seed, "seed", 1, "decides the bad replies, and the order, moment and victim of each fault")
	flag.IntVar(&p.documents, "documents", 20_000, "documents in each of the scenarios fleet, cluster, run and outages; a twentieth go to each step of batches")
	flag.IntVar(&p.rounds, "rounds", 2, "how often each fault is injected")
	flag.DurationVar(&p.ackWait, "ack-wait", 3*time.Second, "the workers' --ack-wait; an outage lasts half as long again")
	only := flag.String("only", "", "run one `scenario`: fleet, cluster, run, poison, outages, slow, batches, or one such as batches/gemini")
	pattern := flag.String("steps", "", "after gathering, take only the steps of batches whose names match this `regexp`")
	breakOrder := flag.Bool("break-order", false, "build a winnow that acknowledges before it commits, to see the checks fail")
	breakSearch := flag.Bool("break-search", false, "build a winnow that cannot find a provider batch after a crash, to see the checks fail")

	rig.MainBare(func(ctx context.Context, r *rig.Rig) error {
		wanted, err := regexp.Compile(*pattern)
		if err != nil {
			return err
		}
		taken := slices.DeleteFunc(steps(), func(s step) bool { return !wanted.MatchString(s.name) })
		if len(taken) == 0 {
			return fmt.Errorf("no step's name matches %q", *pattern)
		}
		chosen := slices.DeleteFunc(scenarios(taken), func(s scenario) bool { return *only != "" && s.name != *only && s.group() != *only })
		if len(chosen) == 0 {
			return fmt.Errorf("there is no scenario %q; see -help", *only)
		}
		if p.rounds < 1 || p.documents < 500*p.rounds {
			return errors.New("give at least 1 round, and 500 documents for each")
		}
		switch {
		case *breakOrder && *breakSearch:
			err = errors.New("break one thing at a time")
		case *breakOrder:
			err = earlyAck.build(ctx, r)
		case *breakSearch:
			err = blindSearch.build(ctx, r)
		}
		if err != nil {
			return err
		}
		return runAll(ctx, r, p, chosen)
	})
}

// result is how a scenario went.
type result struct {
	evidence evidence
	err      error
	took     time.Duration
}

func playAll(ctx context.Context, r *rig.Rig, p plan, chosen []scenario) []result {
	results := make([]result, len(chosen))
	var group sync.WaitGroup
	for i, s := range chosen {
		if i > 0 && s.group() != chosen[i-1].group() {
			group.Wait()
		}
		if ctx.Err() != nil {
			break
		}
		group.Go(func() {
			began := time.Now()
			e, err := s.run(ctx, r, p, rig.Progressf)
			if results[i] = (result{e, err, time.Since(began)}); err != nil && ctx.Err() == nil {
				rig.Progressf("%s: %v", s.name, err)
			}
		})
	}
	group.Wait()
	return results
}

func runAll(ctx context.Context, r *rig.Rig, p plan, chosen []scenario) error {
	table := rig.Table("SCENARIO", "DOCUMENTS", "FAULTS", "REJECTED", "CALLS", "BAD", "INTERRUPTED", "LATE", "REPEATED", "MAY REPEAT", "RESUMED", "TIME")
	var lines []string
	failed := 0
	results := playAll(ctx, r, p, chosen)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	for i, s := range chosen {
		e := results[i].evidence
		if results[i].err != nil {
			lines, failed = append(lines, s.name+": FAILED before its end; the cause is above"), failed+1
			continue
		}
		v := check(e)
		table.Add(s.name, rig.Whole(e.documents), rig.Whole(e.faults), rig.Whole(v.rejected), rig.Whole(len(e.calls)), rig.Whole(v.bad),
			rig.Whole(v.interrupted), rig.Whole(v.late), rig.Whole(v.repeated), rig.Whole(e.mayRepeat), rig.Whole(v.resumed), rig.Seconds(results[i].took))
		if v.doubted > 0 {
			e.notes = append(e.notes, fmt.Sprintf("bad replies in provider batches with no good one, which were asked for again live: %d", v.doubted))
		}
		if v.announcedAgain > 0 {
			e.notes = append(e.notes, fmt.Sprintf("results announced again, as after a late bill: %d", v.announcedAgain))
		}
		for _, line := range slices.Concat(e.notes, v.summary()) {
			lines = append(lines, s.name+": "+line)
		}
		if len(v.violations) > 0 {
			failed++
		}
	}
	if err := rig.Print(table); err != nil {
		return err
	}
	fmt.Println()
	for _, line := range lines {
		fmt.Println(line)
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d scenarios failed with seed %d", failed, len(chosen), p.seed)
	}
	fmt.Println("\nEvery check passed.")
	return nil
}
