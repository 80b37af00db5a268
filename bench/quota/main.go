// Quota measures how much of a provider's quota real workers use, and how many
// of their calls are answered 429. The scenarios need little CPU, so a few run
// side by side, each in its own namespace against its own stand-in.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"winnow/bench/internal/rig"
	"winnow/internal/llm/simulate"
)

// sideBySide leaves two cores some room. A worker that is starved of CPU misses its turns, and its heartbeats.
const sideBySide = 4

// headStart is the time between the starts of scenarios. One that had to share the CPU
// with the start of a dozen other processes would be slow to hear of its first 429.
const headStart = 4 * time.Second

type options struct {
	duration, latency, burst time.Duration
	rpm, tpm                 int
	only                     string
}

func main() {
	var o options
	flag.DurationVar(&o.duration, "duration", time.Minute, "how long to measure, from each scenario's first call")
	flag.DurationVar(&o.latency, "latency", 500*time.Millisecond, "how long a reply takes")
	flag.DurationVar(&o.burst, "burst", time.Second, "how much unused quota the endpoint lets a client save up")
	flag.IntVar(&o.rpm, "rpm", 1200, "the quota of the scenarios that are bound by requests")
	flag.IntVar(&o.tpm, "tpm", 600_000, "the quota of those that are bound by tokens")
	flag.StringVar(&o.only, "only", "", "run the scenarios whose names match this `regexp`")
	rig.Main(o.run)
}

// knowledge is how the workers can know of the quota.
type knowledge string

const (
	configured  knowledge = "configured"
	fromHeaders knowledge = "headers"
	from429s    knowledge = "no_headers"
)

type scenario struct {
	limit   string // rpm or tpm
	known   knowledge
	workers int

	space    *rig.Space
	endpoint *rig.Endpoint
	// half and end are the endpoint's counters at the middle and the end of the measurement.
	half, end reading
}

type reading struct {
	simulate.Counters
	at time.Time
}

func (s *scenario) name() string { return fmt.Sprintf("%s_%s_%d", s.limit, s.known, s.workers) }

func (o *options) scenarios() (chosen []*scenario, err error) {
	only, err := regexp.Compile(o.only)
	if err != nil {
		return nil, err
	}
	for _, known := range []knowledge{configured, fromHeaders, from429s} {
		for _, limit := range []string{"rpm", "tpm"} {
			for _, workers := range []int{1, 4} {
				if s := (&scenario{limit: limit, known: known, workers: workers}); only.MatchString(s.name()) {
					chosen = append(chosen, s)
				}
			}
		}
	}
	if len(chosen) == 0 {
		return nil, errors.New("-only matches no scenario; they have names such as rpm_configured_1, tpm_headers_4 and rpm_no_headers_4")
	}
	return chosen, nil
}

func (o *options) run(ctx context.Context, r *rig.Rig) error {
	scenarios, err := o.scenarios()
	if err != nil {
		return err
	}
	if min(o.rpm, o.tpm) < 1 || o.duration <= 0 {
		return errors.New("-rpm, -tpm and -duration must be above zero")
	}
	// A pool grows with the machine's cores, and ten of them share one Postgres here.
	r.Services.DatabaseURL += "&pool_max_conns=4"

	// Documents vary in size, so that a call's tokens have to be estimated. There
	// are more than either quota allows, also while the workers hold some.
	const smallest, fewestTokens, inHand = 512, 250, 1000
	perMinute := float64(max(o.rpm, o.tpm/fewestTokens))
	count := int(perMinute*(o.duration+o.burst).Minutes()) + inHand
	input, err := r.WriteSizedInput(count, func(n int) int { return smallest + n*613%(3*smallest) })
	if err != nil {
		return err
	}

	for group := range slices.Chunk(scenarios, sideBySide) {
		if err := o.runGroup(ctx, r, group, input); err != nil {
			return err
		}
	}
	return o.report(scenarios)
}

func (o *options) runGroup(ctx context.Context, r *rig.Rig, group []*scenario, input rig.Input) error {
	rig.Progressf("Running %d scenarios side by side for %s.", len(group), o.duration)
	if err := together(ctx, group, func(s *scenario) error { return o.prepare(ctx, r, s, input) }); err != nil {
		return err
	}
	err := together(ctx, group, func(s *scenario) error {
		time.Sleep(headStart * time.Duration(slices.Index(group, s)))
		return o.measure(ctx, s)
	})
	if err != nil {
		return err
	}
	return together(ctx, group, func(s *scenario) error { return s.space.Remove(ctx) })
}

func together(ctx context.Context, scenarios []*scenario, do func(*scenario) error) error {
	var group errgroup.Group
	for _, s := range scenarios {
		group.Go(func() error {
			if err := do(s); err != nil {
				return fmt.Errorf("%s: %w", s.name(), errors.Join(context.Cause(ctx), err))
			}
			return nil
		})
	}
	return group.Wait()
}

func (o *options) quotaOf(s *scenario) int {
	if s.limit == "tpm" {
		return o.tpm
	}
	return o.rpm
}

func (o *options) prepare(ctx context.Context, r *rig.Rig, s *scenario, input rig.Input) (err error) {
	s.endpoint, err = r.Simulate(ctx, "", "--"+s.limit, strconv.Itoa(o.quotaOf(s)), "--latency", o.latency.String(),
		"--burst", o.burst.String(), "--rate-limit-headers="+strconv.FormatBool(s.known == fromHeaders))
	if err != nil {
		return err
	}
	setup := rig.Setup{URL: s.endpoint.URL}
	switch {
	case s.known == configured && s.limit == "rpm":
		setup.RPM = o.rpm
	case s.known == configured:
		setup.TPM = o.tpm
	}
	if s.space, err = r.Space(ctx, s.name(), setup); err != nil {
		return err
	}
	_, err = s.space.Enqueue(ctx, input)
	return err
}

func (o *options) measure(ctx context.Context, s *scenario) error {
	for range s.workers {
		if _, err := s.space.StartWorker(ctx); err != nil {
			return err
		}
	}
	var first time.Time
	err := s.space.Await(ctx, 1, func() (int64, error) {
		counters, err := s.endpoint.Counters(ctx)
		first = counters.FirstCall
		return counters.Calls, err
	})
	if err != nil {
		return err
	}
	if s.half, err = s.readAt(ctx, first.Add(o.duration/2)); err != nil {
		return err
	}
	s.end, err = s.readAt(ctx, first.Add(o.duration))
	return errors.Join(err, s.space.CheckWorkers())
}

func (s *scenario) readAt(ctx context.Context, when time.Time) (reading, error) {
	select {
	case <-time.After(time.Until(when)):
	case <-ctx.Done():
	}
	counters, err := s.endpoint.Counters(ctx)
	return reading{counters, time.Now()}, err
}

// shares gives, between two readings, the share of the quota used and of calls refused.
func (o *options) shares(s *scenario, from, to reading) (used, refused float64) {
	spent := to.Answered - from.Answered
	if s.limit == "tpm" {
		spent = to.InputTokens + to.OutputTokens - from.InputTokens - from.OutputTokens
	}
	return float64(spent) / (float64(o.quotaOf(s)) * to.at.Sub(from.at).Minutes()),
		float64(to.RateLimited-from.RateLimited) / float64(max(1, to.Calls-from.Calls))
}

func (o *options) report(scenarios []*scenario) error {
	table := rig.Table("limit_known_workers", "calls", "quota used", "429", "target", "", "2nd half: used", "429")
	for _, s := range scenarios {
		leastUsed, mostRefused := 0.85, 0.03
		if s.known == configured {
			leastUsed, mostRefused = 0.95, 0.005
		}
		used, refused := o.shares(s, reading{at: s.end.FirstCall}, s.end)
		lateUsed, lateRefused := o.shares(s, s.half, s.end)
		table.Add(s.name(), rig.Whole(s.end.Calls), rig.Percent(used), rig.Percent(refused),
			fmt.Sprintf(">= %g%%, < %g%%", 100*leastUsed, 100*mostRefused), rig.Verdict(used >= leastUsed && refused < mostRefused),
			rig.Percent(lateUsed), rig.Percent(lateRefused))
	}
	fmt.Printf("%d rpm or %d tpm, of which %s can be saved up; replies take %s; %s from the first call, learning included.\n",
		o.rpm, o.tpm, o.burst, o.latency, o.duration)
	return rig.Print(table)
}
