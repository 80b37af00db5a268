package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"winnow/internal/config"
	"winnow/internal/cost"
	"winnow/internal/display"
	"winnow/internal/jobs"
	"winnow/internal/store"
	"winnow/internal/worker"
)

// Status lists the batches that match an address, in which an empty part matches all, and says how
// each stands. It includes those that no worker has seen yet. Before anything has run, there are none.
func (p *Project) Status(ctx context.Context, match Address) ([]BatchSummary, error) {
	batches, _, err := p.statusAndFleet(ctx, match)
	return batches, err
}

// statusAndFleet also gives the workers that the explanations go by.
func (p *Project) statusAndFleet(ctx context.Context, match Address) ([]BatchSummary, worker.Fleet, error) {
	if !p.HasRun() {
		return []BatchSummary{}, nil, nil
	}
	if err := p.Connect(ctx); err != nil {
		return nil, nil, err
	}
	p.updateRecordViews(ctx)
	batches, err := p.ledger.Reports.Batches(ctx, match.Task, match.Batch)
	if err != nil {
		return nil, nil, err
	}
	if err := p.ledger.Reports.AddStandings(ctx, batches); err != nil {
		return nil, nil, err
	}
	if p.queue != nil {
		backlog, err := p.queue.Backlog(ctx)
		if err != nil {
			return nil, nil, err
		}
		batches = withBacklog(batches, backlog, match)
	}
	fleet, err := worker.Running(ctx, p.ledger)
	if err != nil {
		return nil, nil, err
	}
	loadConfig := sync.OnceValues(p.loadConfig)
	for i, b := range batches {
		c := circumstances{unserved: !fleet.Serves(AddressOf(b)), flags: p.Flags()}
		if c.unserved && b.Queued+b.Open > 0 {
			if cfg, err := loadConfig(); err == nil { // status works without a config too
				c.missingKey = missingKey(cfg, b.Task)
			}
		}
		if c.awaitedFailure, err = p.awaitedFailure(ctx, b); err != nil {
			return nil, nil, err
		}
		batches[i].Explanation = explain(b, c)
	}
	return batches, fleet, nil
}

// awaitedFailure is the latest error of the model that a batch's shelved jobs wait for, or empty.
func (p *Project) awaitedFailure(ctx context.Context, b BatchSummary) (string, error) {
	if b.Awaited == "" {
		return "", nil
	}
	models, err := p.ledger.Reports.ModelActivity(ctx, b.ID)
	for _, m := range models {
		if m.Model == b.Awaited {
			return m.Failure, nil
		}
	}
	return "", err
}

// withBacklog gives batches the stream's own count of what is queued, and adds those that match and that only the stream has.
func withBacklog(batches []BatchSummary, backlog map[Address]int64, match Address) []BatchSummary {
	for i := range batches {
		address := AddressOf(batches[i])
		batches[i].UpdateQueued(backlog[address])
		delete(backlog, address)
	}
	for _, address := range slices.SortedFunc(maps.Keys(backlog), func(a, b Address) int { return strings.Compare(a.String(), b.String()) }) {
		if cmp.Or(match.Task, address.Task) == address.Task && cmp.Or(match.Batch, address.Batch) == address.Batch {
			batches = append(batches, BatchSummary{
				Task: address.Task, Batch: address.Batch, State: store.Active, Queued: backlog[address], Cost: cost.Zero, MaxCost: cost.Zero,
			})
		}
	}
	return batches
}

// missingKey says which key of a task this environment lacks, or is empty.
func missingKey(cfg *config.Config, taskName string) string {
	if t, ok := cfg.Tasks[taskName]; ok {
		for _, model := range t.Policy.AllModelNames() {
			if err := cfg.Models[model].MissingKey; err != nil {
				return err.Error()
			}
		}
	}
	return ""
}

// Notes says why a batch from [Project.Status] is not moving, and what else deserves a look.
func (p *Project) Notes(b BatchSummary) (notes []string) {
	if note := b.Note(); note != "" {
		notes = append(notes, note)
	}
	if b.WithProvider != nil {
		notes = append(notes, providerNote(b, p.Flags(), time.Now()))
	}
	if b.Reserved.Valid && (b.WithProvider != nil || b.Gathering) {
		notes = append(notes, fmt.Sprintf("the cost so far is %s, and the calls that have no result yet reserve their worst case, %s", b.Cost, b.Reserved))
	}
	if b.OutOfReach != nil {
		notes = append(notes, outOfReachNote(b, time.Now()))
	}
	if b.Replaced > 0 {
		notes = append(notes, fmt.Sprintf("later submissions have replaced %s. `%s --replaced` gives the earlier revisions",
			display.Count(b.Replaced, "finished document"), Command("export", AddressOf(b))+p.Flags()))
	}
	if b.Certificate != nil {
		notes = append(notes, p.certificateNote(b))
	}
	if b.HasLostAnswers() {
		notes = append(notes, fmt.Sprintf("the cost is %s, at most %s, since some calls lost their answers, or have no reliable usage or rates",
			b.Cost, b.Cost.UpperBound(b.Unsure)))
	}
	if warning := FallbackWarning(b.Fallbacks, b.Succeeded); warning != "" {
		notes = append(notes, warning)
	}
	return notes
}

// FallbackWarning is empty unless so many records came from fallback models that the first model needs a look.
func FallbackWarning(fallbacks, succeeded int64) string {
	if !worker.FallbackRateIsHigh(fallbacks, succeeded) {
		return ""
	}
	return fmt.Sprintf("warning: the fallback rate is high: %s of the records did not come from the first model.",
		display.Percent(float64(fallbacks)/float64(succeeded)))
}

// StreamWarnings says what is wrong with the stream as a whole, if it is open.
func (p *Project) StreamWarnings(ctx context.Context) (warnings []string) {
	if p.queue == nil {
		return nil
	}
	if survey, _ := p.queue.Survey(ctx); len(survey.InvalidSubjects) > 0 {
		warnings = append(warnings, p.queue.ExplainInvalidSubjects(survey.InvalidSubjects))
	}
	if unsafe, ok := errors.AsType[jobs.UnsafeError](p.queue.Check(ctx)); ok {
		warnings = append(warnings, unsafe.Error())
	}
	if warning := p.announcingWarning(ctx); warning != "" {
		warnings = append(warnings, warning)
	}
	return warnings
}
