package app

import (
	"context"
	"slices"
	"sync"
	"time"

	"winnow/internal/cost"
	"winnow/internal/extract"
)

// fewestLookups is how many outcomes are looked up at once while the next one is awaited.
const fewestLookups = 16

// printer prints the outcomes of a manifest's documents once each, in order, and adds them up.
type printer struct {
	list  *manifest
	print func([]Outcome) error

	// unprinted are the entries that have been taken from the list and not yet printed.
	unprinted []entry
	summary   RunSummary
}

func (r *Run) newPrinter(list *manifest) *printer {
	return &printer{
		list: list, summary: RunSummary{version: r.task.Version.ID, Reasons: map[extract.Reason]int64{}, Cost: cost.Zero, CostNow: cost.Zero},
		print: func(outcomes []Outcome) error {
			if r.trial != nil {
				r.trial.outcomes = append(r.trial.outcomes, outcomes...)
			}
			return r.Print(outcomes)
		},
	}
}

// during prints outcomes as they become final, beside some work that a slow reader must not hold up.
// It returns the work's error, and its own. If it cannot print, it stops the work.
func (p *printer) during(stop context.Context, work func(stop context.Context) error) (whyStopped, err error) {
	stop, halt := context.WithCancelCause(stop)
	var printing sync.WaitGroup
	printing.Go(func() {
		for err == nil {
			select {
			case <-stop.Done():
				return
			case <-time.After(slowestPoll):
				err = p.printFinal(stop)
			}
		}
		halt(err)
	})
	whyStopped = work(stop)
	halt(nil)
	printing.Wait()
	return whyStopped, err
}

// printFinal prints up to the first outcome that may still change.
func (p *printer) printFinal(ctx context.Context) error {
	for n := fewestLookups; p.list.isDecided(); n = min(2*n, chunkSize) {
		entries, err := p.next(n)
		if err != nil || len(entries) == 0 {
			return err
		}
		outcomes, err := p.list.outcomes(ctx, entries)
		if err != nil {
			return nil //nolint:nilerr // an outage is waited out, and the follower reports it
		}
		if open := slices.IndexFunc(outcomes, p.list.mayChange); open >= 0 {
			return p.emit(outcomes[:open])
		}
		if err := p.emit(outcomes); err != nil {
			return err
		}
	}
	return nil
}

// printRest prints the remaining outcomes as they stand.
func (p *printer) printRest(ctx context.Context) error {
	for {
		entries, err := p.next(chunkSize)
		if err != nil || len(entries) == 0 {
			return err
		}
		outcomes, err := p.list.outcomes(ctx, entries)
		if err != nil {
			return err
		}
		if err := p.emit(outcomes); err != nil {
			return err
		}
	}
}

// next returns the first n entries that are not printed, or as many as the list has so far.
func (p *printer) next(n int) ([]entry, error) {
	more, err := p.list.take(n - len(p.unprinted))
	p.unprinted = append(p.unprinted, more...)
	return p.unprinted[:min(n, len(p.unprinted))], err
}

// emit prints the outcomes of the first unprinted entries.
func (p *printer) emit(outcomes []Outcome) error {
	if len(outcomes) == 0 {
		return nil
	}
	for i, o := range outcomes {
		if p.unprinted[i].Repeat {
			p.summary.Repeats++
		} else {
			p.summary.add(o, p.list.hadEnded(o))
		}
	}
	p.unprinted = p.unprinted[len(outcomes):]
	return p.print(outcomes)
}
