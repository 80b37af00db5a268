package app

import (
	"cmp"
	"context"
	"slices"

	"winnow/internal/extract"
	"winnow/internal/lists"
	"winnow/internal/store"
	"winnow/internal/store/report"
	"winnow/internal/task"
)

// namedIDs is how many of a [Group]'s documents are named.
const namedIDs = 5

// Group counts the documents that have something in common, and names the first few.
type Group struct {
	What  string   `json:"what"`
	Count int64    `json:"count"`
	IDs   []string `json:"ids"`
}

// Groups has the largest group first.
type Groups []Group

func (g *Groups) add(what, id string) {
	i := slices.IndexFunc(*g, func(other Group) bool { return other.What == what })
	if i < 0 {
		i, *g = len(*g), append(*g, Group{What: what})
	}
	group := &(*g)[i]
	if group.Count++; len(group.IDs) < namedIDs {
		group.IDs = append(group.IDs, id)
	}
	slices.SortStableFunc(*g, func(a, b Group) int { return cmp.Compare(b.Count, a.Count) })
}

// Total counts the documents of all groups.
func (g Groups) Total() (n int64) {
	for _, group := range g {
		n += group.Count
	}
	return n
}

// Changes says how the outcomes of an earlier version get to the present one, beside those that stored replies give.
type Changes struct {
	// Asked are the records that keep their values, by the fields that they are asked for.
	Asked Groups `json:"asked,omitempty"`
	// Free are those that need no model, by what happens to them.
	Free Groups `json:"free,omitempty"`
	// Whole are the documents that are read again whole, and Left those that stay as they are, by the reason.
	Whole Groups `json:"whole,omitempty"`
	Left  Groups `json:"left,omitempty"`
	// Personal are the records, among the first two, in which a field that has changed stays as a person gave it.
	Personal Groups `json:"personal,omitempty"`
	// Dropped are those that lose a field which a person has corrected, as they do when it is renamed.
	Dropped Groups `json:"dropped,omitempty"`
	// Refused are those of Asked that have a value which the task now refuses. They become rejects if no answer passes.
	Refused Groups `json:"refused,omitempty"`
}

// The reasons for which a document is left as it is.
const (
	leftPruned  = "the document was pruned"
	leftWaiting = "a person has yet to answer; run this again after that"
	leftFailed  = "asking has failed before; `winnow show ID` says why, and `winnow replay --outdated` tries again"
)

// grow plans how some jobs keep their records. It stores those that need no worker, and lists for a whole reading those that cannot grow.
func (p *redoPlan) grow(ctx context.Context, jobs []*store.Job) error {
	if len(jobs) == 0 {
		return nil
	}
	numbers := lists.Map(jobs, func(job *store.Job) int64 { return job.Number })
	pasts, err := p.ledger.Reports.Pasts(ctx, numbers)
	if err != nil {
		return err
	}
	precedents, err := p.ledger.Reports.Precedents(ctx, numbers)
	if err != nil {
		return err
	}
	var (
		free  []store.Growth
		whole []int64
	)
	slices.SortFunc(precedents, func(a, b report.Precedent) int { return cmp.Compare(a.Job, b.Job) })
	for _, precedent := range precedents {
		job := jobs[slices.Index(numbers, precedent.Job)]
		past, hasRecord := pasts[job.Number]
		if !hasRecord {
			continue // another command has reopened it
		}
		growth, isWhole := p.planGrowth(job, past)
		switch {
		case isWhole:
			whole = append(whole, job.Number)
		case growth == nil:
		case growth.End != nil:
			free = append(free, *growth)
		case growth.Plan.Asked == nil:
			err = cmp.Or(err, p.toRecheck.add(*growth))
		default:
			p.estimate.addGrowth(precedent, past.Version, p.task.Version, job.Document)
			err = cmp.Or(err, p.toGrow.add(*growth))
		}
	}
	if p.shrunk += int64(len(free)); err == nil && !p.dryRun {
		err = p.ledger.Grow(ctx, free, p.task.Version.ID, "")
	}
	return cmp.Or(err, p.addToReopen(ctx, whole))
}

// planGrowth counts a job among the changes. It returns neither a growth nor true for one that is left as it is.
func (p *redoPlan) planGrowth(job *store.Job, past report.Past) (_ *store.Growth, isWhole bool) {
	id := job.Document.ID
	switch {
	case past.IsPruned:
		p.changes.Left.add(leftPruned, id)
		return nil, false
	case past.FailedUnder == p.task.Version.ID && !p.replay.Outdated:
		p.changes.Left.add(leftFailed, id)
		return nil, false
	}
	plan, personal, err := p.grower.Plan(job.Document, past.Past)
	switch {
	case err != nil && past.Corrected:
		p.changes.Left.add("a corrected record is never read again whole, and "+err.Error(), id)
		return nil, false
	case err != nil:
		p.changes.Whole.add(err.Error(), id)
		return nil, true
	case personal != nil:
		p.changes.Personal.add(task.FieldNames(personal), id)
	}
	if dropped := past.Personal(plan.Removed); len(dropped) > 0 {
		p.changes.Dropped.add(task.FieldNames(dropped), id)
	}
	growth := &store.Growth{Job: job.Number, Round: job.Round(), Plan: plan}
	if job.Document.Growth = plan; plan.Asked != nil {
		p.changes.Asked.add(describeAsked(plan), id)
		if plan.Invalid {
			p.changes.Refused.add("a value that the task now refuses", id)
		}
		return growth, false
	}
	p.changes.Free.add(describeFree(plan), id)
	if end, _ := extract.Next(p.task.Task, job.Document, extract.History{}, extract.Conditions{}).(extract.End); end.Status == extract.Succeeded {
		growth.End = &end
	}
	return growth, false
}

func describeAsked(plan *task.Growth) string {
	if plan.Removed != nil {
		return task.FieldNames(plan.Asked) + " and to lose " + task.FieldNames(plan.Removed)
	}
	return task.FieldNames(plan.Asked)
}

func describeFree(plan *task.Growth) string {
	removed, restored := task.FieldNames(plan.Removed)+" removed", task.FieldNames(plan.Restored)+" restored"
	switch {
	case plan.Removed != nil && plan.Restored != nil:
		return "with " + removed + " and " + restored
	case plan.Removed != nil:
		return "with " + removed
	case plan.Restored != nil:
		return "with " + restored
	default:
		return "needed nothing"
	}
}

// startGrowths makes some jobs due.
func (p *redoPlan) startGrowths(ctx context.Context, growths *spool[store.Growth]) error {
	return growths.eachChunk(func(some []store.Growth) error { return p.ledger.Grow(ctx, some, p.task.Version.ID, p.replay.Model) })
}
