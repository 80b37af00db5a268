package app

import (
	"context"

	"winnow/internal/cost"
	"winnow/internal/extract"
	"winnow/internal/source"
	"winnow/internal/store"
	"winnow/internal/store/report"
	"winnow/internal/worker"
)

// Stale counts the outcomes that are out of date, because a run's input or task has changed.
type Stale struct {
	// Recovered came from another version of the task, and were given a record under
	// this one from their stored replies, for free.
	Recovered int64
	// Outdated came from another version or other models, and would have to be asked again, for about LikelyCost.
	Outdated   int64
	LikelyCost cost.Money
	// Changes divides up Outdated, and has the records that needed no model or are left as they are.
	Changes Changes
	// Replaced have other content in the input under the same id. Doing those would cost about ReplacingCost.
	Replaced      int64
	ReplacingCost cost.Money
	// Unfinished were left by an earlier run under another version, and are not in this run's input.
	Unfinished int64
	// Bought were sent in provider batches under another version, whose replies this run would discard.
	Bought int64
	// OutdatedText keep an outcome that was made from an earlier release's text of the same file.
	OutdatedText int64
	// Redone says whether the outdated were asked again, and the replaced were replaced.
	Redone bool
}

// inputCheck compares a run's input with the ledger, and lets nothing that is finished be
// paid for again or replaced until a person has said so.
type inputCheck struct {
	*redoPlan
	list *manifest
	// replacing holds the documents that would replace others, and replacingEstimate their cost.
	replacing         spool[source.Document]
	replacingEstimate *estimate
	leftovers         leftovers
	bought            int64
	outdatedText      int64

	stale Stale
}

func (r *Run) newInputCheck(list *manifest) *inputCheck {
	return &inputCheck{redoPlan: r.newRedoPlan(), list: list, replacingEstimate: r.newEstimate(r.task.Task)}
}

func (c *inputCheck) close() {
	c.redoPlan.close()
	c.replacing.close()
}

// filter lists an input's documents, and yields those that may be submitted. Those
// that would replace others come last, and only if a person agrees.
func (c *inputCheck) filter(ctx context.Context, input chunks) chunks {
	return func(yield func([]source.Document, error) bool) {
		for docs, err := range input {
			if err == nil {
				docs, err = c.examine(ctx, docs)
			}
			if !yield(docs, err) || err != nil {
				return
			}
		}
		if err := c.decide(ctx); err != nil {
			yield(nil, err)
			return
		}
		if c.stale.Redone {
			for doc, err := range c.replacing.all() {
				if !yield([]source.Document{doc}, err) {
					return
				}
			}
		}
	}
}

// examine lists some documents, and returns those that replace nothing.
func (c *inputCheck) examine(ctx context.Context, docs []source.Document) (added []source.Document, err error) {
	entries, contents := make([]entry, len(docs)), make([]store.Content, len(docs))
	for i, doc := range docs {
		m := message(doc, c.worker.MaxTextBytes)
		c.leftovers.excludeQueued(m)
		contents[i] = contentOf(doc, m)
		entries[i] = entry{Key: contents[i].Key, Path: doc.Path, Repeat: doc.Repeat}
	}
	if len(docs) > 0 && c.list.batch.Ended+c.list.batch.Open > 0 {
		if err := c.compare(ctx, docs, contents, entries); err != nil {
			return nil, err
		}
	}
	for i, e := range entries {
		if err := c.list.add(e); err != nil {
			return nil, err
		}
		if e.Digest == contents[i].Digest {
			docs[i].FormerBody = nil // its own content is to be done
		}
		switch {
		case e.Repeat:
		case e.Replaces == nil:
			added = append(added, docs[i])
		default:
			if err := c.replacing.add(docs[i]); err != nil {
				return nil, err
			}
		}
	}
	return added, nil
}

// compare marks the entries that would replace a job, and classifies the outcomes that the others have.
func (c *inputCheck) compare(ctx context.Context, docs []source.Document, contents []store.Content, entries []entry) error {
	batch := c.list.batch.ID
	if err := c.adoptFiles(ctx, docs, contents); err != nil {
		return err
	}
	keys, err := c.ledger.Keys(ctx, batch, contents)
	if err != nil {
		return err
	}
	for i, key := range keys {
		contents[i].Key = key
	}
	replacements, err := c.ledger.Replacements(ctx, batch, contents, worker.MetaUseOf(c.task.Task))
	if err != nil {
		return err
	}
	// A document that goes back to the content of an earlier revision gets that revision's outcome again.
	var toPayFor, reverted []int64
	sizes := map[int64]int{}
	for _, r := range replacements {
		if c.keepsRow(docs[r.Index], r) {
			entries[r.Index].Key, keys[r.Index] = r.Key, r.Key
			c.outdatedText++
			continue
		}
		entries[r.Index].Replaces = &r.Key
		switch doc := docs[r.Index]; {
		case doc.Repeat:
		case r.Earlier != 0:
			reverted = append(reverted, r.Earlier)
		case doc.Fault == nil:
			toPayFor, sizes[r.Job] = append(toPayFor, r.Job), textBytes(doc)
		}
	}
	if err := c.addToEstimate(ctx, c.replacingEstimate, toPayFor, sizes); err != nil {
		return err
	}

	outcomes, err := c.ledger.Reports.Outcomes(ctx, batch, keys, c.list.started)
	if err != nil {
		return err
	}
	current, err := c.ledger.Reports.OutcomesOfJobs(ctx, batch, reverted, c.list.started)
	if err != nil {
		return err
	}
	for i, o := range outcomes {
		if e := entries[i]; !e.Repeat && e.Replaces == nil {
			current = append(current, o)
		}
	}
	return c.classify(ctx, current)
}

// classify counts the outcomes that the input's documents have, and plans for those that are out of date.
func (c *inputCheck) classify(ctx context.Context, outcomes []Outcome) error {
	for _, o := range outcomes {
		if c.list.hadEnded(o) {
			c.list.endedBefore.Add(1)
		}
		if o.OutdatedText && report.ModelsOf(o) != nil && !c.RedoOutdatedText {
			c.outdatedText++
		}
		if o.Status == extract.Pending {
			c.leftovers.pending--
		}
	}
	return c.classifyOutcomes(ctx, outcomes)
}

// decide asks what to do about all that was found, once the whole input has been read.
func (c *inputCheck) decide(ctx context.Context) error {
	if err := c.ask(ctx); err != nil {
		return err
	}
	c.list.endedBefore.Add(-int64(c.toRecheck.length))
	return c.startGrowths(ctx, &c.toRecheck) // they call no model, so they need no consent
}

func (c *inputCheck) ask(ctx context.Context) error {
	if err := c.scoreRecovered(ctx, c.list); err != nil {
		return err
	}
	prices := c.worker.Config.Models
	c.stale = Stale{
		Recovered: c.free, Outdated: int64(c.toReopen.length + c.toResume.length + c.toGrow.length), Changes: c.changes,
		LikelyCost: c.estimate.total(prices),
		Replaced:   int64(c.replacing.length), ReplacingCost: c.replacingEstimate.total(prices), Unfinished: c.leftovers.count(),
		Bought: c.bought, OutdatedText: c.outdatedText,
	}
	if c.stale.Outdated+c.stale.Replaced+c.stale.Unfinished+c.stale.Bought == 0 {
		return nil
	}
	redo, err := c.Confirm(c.stale)
	if err == nil && !redo && c.stale.Unfinished+c.stale.Bought > 0 {
		return errLeftovers
	}
	if err != nil || !redo {
		c.list.endedBefore.Add(c.stale.Replaced)
		return err
	}
	if err := c.checkCanRun(ctx, c.stale.LikelyCost.Add(c.stale.ReplacingCost)); err != nil {
		return err
	}
	c.stale.Redone, c.list.replaces = true, true
	c.list.endedBefore.Add(-c.stale.Outdated)
	return c.reopen(ctx)
}

// textBytes is the length of a document's text, or -1 for a file that has yet to be converted.
func textBytes(doc source.Document) int {
	if doc.MediaType != "" {
		return -1
	}
	return len(doc.Body)
}
