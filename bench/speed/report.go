package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"winnow/bench/internal/rig"
)

// pipeline is one measurement. It is zero for a part that did not run.
type pipeline struct {
	name      string
	documents int
	elapsed   time.Duration
	cpu       rig.CPU
}

func (p pipeline) ran() bool     { return p.documents > 0 }
func (p pipeline) rate() float64 { return rig.Rate(p.documents, p.elapsed) }

type workerRun struct {
	pipeline
	peakRSS      uint64
	redeliveries int
}

type results struct {
	calls, baseline    pipeline
	winnow, slow       workerRun
	peers, fleets      []pipeline
	enqueue, published pipeline
	// slowGoal is the rate that the latency allows.
	slowGoal           float64
	mostInFlight       int64
	firstRun, smallRun time.Duration
	races              []race
}

func (r results) report() error { return errors.Join(r.printRates(), r.printTargets(), r.printRaces()) }

func (r results) printRates() error {
	cpu := func(d time.Duration) string {
		if d == 0 {
			return "-"
		}
		return rig.Seconds(d)
	}
	table := rig.Table("Pipeline", "documents", "time", "a second", "CPU: itself", "Postgres", "NATS", "endpoint")
	for _, p := range slices.Concat([]pipeline{r.calls, r.baseline, r.winnow.pipeline}, r.peers, r.fleets, []pipeline{r.slow.pipeline, r.published, r.enqueue}) {
		if p.ran() {
			table.Add(p.name, rig.Whole(p.documents), rig.Seconds(p.elapsed), rig.Whole(p.rate()),
				cpu(p.cpu.Worker), cpu(p.cpu.Postgres), cpu(p.cpu.NATS), cpu(p.cpu.Endpoint))
		}
	}
	return rig.Print(table)
}

func (r results) printTargets() error {
	table := rig.Table("Figure", "measured", "target", "")
	note := func(name, figure string) { table.Add(name, figure, "", "") }
	atLeast := func(name string, ratio, target float64) {
		table.Add(name, fmt.Sprintf("%.2f", ratio), fmt.Sprintf(">= %g", target), rig.Verdict(ratio >= target))
	}

	if r.winnow.ran() {
		var fasterPeer float64
		for _, p := range r.peers {
			fasterPeer = max(fasterPeer, p.rate())
		}
		if fasterPeer > 0 {
			atLeast("Winnow / the faster peer (aim: 15)", r.winnow.rate()/fasterPeer, 10)
		}
		if r.baseline.ran() {
			atLeast("Winnow / the least durable pipeline (aim: 0.65)", r.winnow.rate()/r.baseline.rate(), 0.5)
		}
		if used := r.winnow.cpu.Postgres; used > 0 {
			note("Documents a second that fill one core of Postgres", rig.Whole(rig.Rate(r.winnow.documents, used)))
		}
		note("Winnow: peak RSS", rig.Memory(r.winnow.peakRSS))
	}
	if r.slow.ran() {
		goal := r.slowGoal
		if r.winnow.ran() {
			goal = min(goal, r.winnow.rate())
		}
		atLeast(fmt.Sprintf("In flight: rate / %s a second", rig.Whole(goal)), r.slow.rate()/goal, 0.9)
		note("In flight: most calls at the endpoint", rig.Whole(r.mostInFlight))
		if rss := r.slow.peakRSS; rss > 0 {
			table.Add("In flight: peak RSS", rig.Memory(rss), "<= 1,024 MiB", rig.Verdict(rss <= 1<<30))
		}
		table.Add("In flight: redeliveries", strconv.Itoa(r.slow.redeliveries), "0", rig.Verdict(r.slow.redeliveries == 0))
	}
	if n := len(r.fleets); n > 1 {
		note("The most workers / one worker", fmt.Sprintf("%.2f", r.fleets[n-1].rate()/r.fleets[0].rate()))
	}
	if r.published.ran() {
		table.Add("enqueue: documents a second", rig.Whole(r.enqueue.rate()), ">= 30,000", rig.Verdict(r.enqueue.rate() >= 30_000))
		note("enqueue / raw publishing", fmt.Sprintf("%.2f", r.enqueue.rate()/r.published.rate()))
	}
	if r.smallRun > 0 {
		table.Add("run on three documents", rig.Seconds(r.smallRun), "< 2 s", rig.Verdict(r.smallRun < 2*time.Second))
		note("run on three documents, making the data directory", rig.Seconds(r.firstRun))
	}
	return rig.Print(table)
}

func (r results) printRaces() error {
	if r.races == nil {
		return nil
	}
	table := rig.Table("PDFs", "files", "Winnow: a second", "Poppler: a second", "Winnow's time / Poppler's", "target", "")
	for _, race := range r.races {
		ratio, target, verdict := race.winnow.Seconds()/race.poppler.Seconds(), "", ""
		if race.target > 0 {
			target, verdict = fmt.Sprintf("<= %g", race.target), rig.Verdict(ratio <= race.target)
		}
		table.Add(race.name, rig.Whole(race.files), fmt.Sprintf("%.1f", rig.Rate(race.files, race.winnow)),
			fmt.Sprintf("%.1f", rig.Rate(race.files, race.poppler)), fmt.Sprintf("%.2f", ratio), target, verdict)
	}
	if err := rig.Print(table); err != nil {
		return err
	}
	_, err := fmt.Println(pdfCaveats)
	return err
}
