package app

import (
	"context"
	"slices"

	"winnow/internal/cost"
	"winnow/internal/extract"
	"winnow/internal/source"
	"winnow/internal/store"
	"winnow/internal/store/report"
	"winnow/internal/task"
	"winnow/internal/worker"
)

// Stale is the outcomes that a run's input or task has put out of date.
type Stale struct {
	// Recovered came from another version of the task, and were given a record under
	// this one from their stored replies, for free.
	Recovered int64
	// Outdated came from another version or other models, and would have to be asked again, for about LikelyCost.
	Outdated   int64
	LikelyCost cost.Money
	// Replaced have ids for which the input has other content, which would cost about ReplacingCost.
	Replaced      int64
	ReplacingCost cost.Money
	// Unfinished were left by an earlier run under another version, and are not in this run's input.
	Unfinished int64
	// Redone says whether the outdated were asked again, and the replaced were replaced.
	Redone bool
}

// survey compares a run's input with the ledger, and lets nothing that is finished be
// bought again or replaced until a person has said so.
type survey struct {
	*rereading
	list   *manifest
	models []string
	// replacing holds the documents that would replace others, and replacingQuote their cost.
	replacing      *spool[source.Document]
	replacingQuote *quote
	// sameQuestion holds, for each other version, whether its replies answer this one.
	sameQuestion map[string]bool
	leftovers    *leftovers

	stale Stale
}

func (r *Run) newSurvey(list *manifest) (*survey, error) {
	reader, err := r.newRereading()
	if err != nil {
		return nil, err
	}
	replacing, err := newSpool[source.Document]()
	if err != nil {
		reader.close()
		return nil, err
	}
	return &survey{
		rereading: reader, list: list, models: r.setup().Models,
		replacing: replacing, replacingQuote: newQuote(r.task.Task), sameQuestion: map[string]bool{},
	}, nil
}

func (s *survey) close() {
	s.rereading.close()
	s.replacing.close()
}

// screen lists an input's documents, and yields those that may be submitted. Those
// that would replace others come last, and only if a person agrees.
func (s *survey) screen(ctx context.Context, input Input) chunks {
	return func(yield func([]source.Document, error) bool) {
		for docs, err := range inChunks(ctx, input) {
			if err == nil {
				docs, err = s.examine(ctx, docs)
			}
			if !yield(docs, err) || err != nil {
				return
			}
		}
		if err := s.decide(ctx); err != nil {
			yield(nil, err)
			return
		}
		if s.stale.Redone {
			for doc, err := range s.replacing.all() {
				if !yield([]source.Document{doc}, err) {
					return
				}
			}
		}
	}
}

// examine lists some documents, and returns those that replace nothing.
func (s *survey) examine(ctx context.Context, docs []source.Document) (added []source.Document, err error) {
	entries, contents := make([]entry, len(docs)), make([]store.Content, len(docs))
	for i, doc := range docs {
		m := message(doc, s.worker.MaxTextBytes)
		s.leftovers.excludeQueued(m)
		key := store.Key{ID: doc.ID, Digest: m.Digest()}
		entries[i], contents[i] = entry{Key: key, Path: doc.Path, Repeat: doc.Repeat}, store.Content{Key: key, Path: doc.Path, Meta: doc.Meta}
	}
	if len(docs) > 0 && s.list.batch.Ended+s.list.batch.Open > 0 {
		if err := s.compare(ctx, docs, contents, entries); err != nil {
			return nil, err
		}
	}
	for i, e := range entries {
		if err := s.list.add(e); err != nil {
			return nil, err
		}
		switch {
		case e.Repeat:
		case e.Replaces == nil:
			added = append(added, docs[i])
		default:
			if err := s.replacing.add(docs[i]); err != nil {
				return nil, err
			}
		}
	}
	return added, nil
}

// compare marks the entries that would replace a job, and sorts the outcomes that the others have.
func (s *survey) compare(ctx context.Context, docs []source.Document, contents []store.Content, entries []entry) error {
	batch := s.list.batch.ID
	keys, err := s.ledger.Keys(ctx, batch, contents)
	if err != nil {
		return err
	}
	for i, key := range keys {
		contents[i].Key = key
	}
	replacements, err := s.ledger.Replacements(ctx, batch, contents, worker.MetaUseOf(s.task.Task))
	if err != nil {
		return err
	}
	var bought, revived []int64
	sizes := map[int64]int{}
	for _, r := range replacements {
		entries[r.Index].Replaces = &r.Key
		switch doc := docs[r.Index]; {
		case doc.Repeat:
		case r.Earlier != 0:
			revived = append(revived, r.Earlier)
		case doc.Fault == nil:
			bought, sizes[r.Job] = append(bought, r.Job), len(doc.Body)
		}
	}
	if err := s.addToQuote(ctx, s.replacingQuote, bought, sizes); err != nil {
		return err
	}

	outcomes, err := s.ledger.Reports.Outcomes(ctx, batch, keys, s.list.started)
	if err != nil {
		return err
	}
	own, err := s.ledger.Reports.OutcomesOfJobs(ctx, batch, revived, s.list.started)
	if err != nil {
		return err
	}
	for i, o := range outcomes {
		if e := entries[i]; !e.Repeat && e.Replaces == nil {
			own = append(own, o)
		}
	}
	return s.sort(ctx, own)
}

// sort leaves current outcomes alone, reads again those whose replies may still do, and adds the others to the rest.
func (s *survey) sort(ctx context.Context, outcomes []Outcome) error {
	var readable, rest []int64
	for _, o := range outcomes {
		if s.list.hadEnded(o) {
			s.list.endedBefore.Add(1)
		}
		switch {
		case o.Status == extract.Pending:
			s.leftovers.excludePending()
		case report.ModelsOf(o) == nil:
		case !cameFrom(o, s.task.Policy, s.models):
			rest = append(rest, o.Job)
		case o.Version == s.task.Version.ID:
		default:
			if same, err := s.isSameQuestion(ctx, o.Version); err != nil {
				return err
			} else if same {
				readable = append(readable, o.Job)
			} else {
				rest = append(rest, o.Job)
			}
		}
	}
	if err := s.reread(ctx, readable); err != nil {
		return err
	}
	return s.addToRest(ctx, rest)
}

func (s *survey) isSameQuestion(ctx context.Context, id string) (bool, error) {
	same, known := s.sameQuestion[id]
	if !known {
		other, err := s.version(ctx, id)
		if err != nil {
			return false, err
		}
		same = task.SameQuestion(other, s.task.Version)
		s.sameQuestion[id] = same
	}
	return same, nil
}

// decide asks what to do about all that was found, once the whole input has been read.
func (s *survey) decide(ctx context.Context) error {
	prices := s.worker.Config.Models
	s.stale = Stale{
		Recovered: s.free, Outdated: int64(s.rest.length), LikelyCost: s.quote.total(prices),
		Replaced: int64(s.replacing.length), ReplacingCost: s.replacingQuote.total(prices), Unfinished: s.leftovers.count(),
	}
	if s.stale.Outdated+s.stale.Replaced+s.stale.Unfinished == 0 {
		return nil
	}
	redo, err := s.Confirm(s.stale)
	if err == nil && !redo && s.stale.Unfinished > 0 {
		return errLeftovers
	}
	if err != nil || !redo {
		s.list.endedBefore.Add(s.stale.Replaced)
		return err
	}
	if err := s.checkCanRun(ctx, s.stale.LikelyCost.Add(s.stale.ReplacingCost)); err != nil {
		return err
	}
	s.stale.Redone, s.list.replaces = true, true
	s.list.endedBefore.Add(-s.stale.Outdated)
	return s.reopenRest(ctx)
}

// hasOtherSetups reports whether any of a batch's outcomes came from another version or other models.
func (r *Run) hasOtherSetups(ctx context.Context, batch store.BatchID) (bool, error) {
	setups, err := r.ledger.Reports.Setups(ctx, batch)
	own := r.setup()
	return slices.ContainsFunc(setups, func(s report.Setup) bool { return s.Version != own.Version || !sameModels(s.Models, own.Models) }), err
}

// pinVersion makes the run's version that of all the batch's unfinished work, so
// that a prompt mended halfway applies to what an earlier run left in the stream.
// It returns the batch as it then stands.
func (r *Run) pinVersion(ctx context.Context, batch BatchSummary) (BatchSummary, error) {
	version := r.task.Version
	if err := r.ledger.PinVersion(ctx, batch.ID, version.ID); err != nil {
		return batch, err
	}
	var (
		pending []string
		err     error
	)
	if batch.Open > 0 {
		if pending, err = r.ledger.Reports.PendingVersions(ctx, batch.ID); err != nil {
			return batch, err
		}
	}
	for _, id := range slices.DeleteFunc(pending, func(id string) bool { return id == version.ID }) {
		other, err := r.ledger.Version(ctx, id)
		if err == nil {
			keepReplies := task.SameQuestion(other, version) && !(task.Change{Old: other, New: version}).LoosensSchema()
			err = r.ledger.MovePending(ctx, batch.ID, id, version.ID, keepReplies)
		}
		if err != nil {
			return batch, err
		}
	}
	return r.batchNow(ctx)
}
